package main

import (
	"fmt"
	"io"
	"os"
	"strings"
)

const tokenVariable = "BLOCKAGG_TOKEN"

// readToken never takes the token from an argument, which other users of the machine could see.
func readToken(path string) (string, error) {
	if path == "" {
		if token := strings.TrimSpace(os.Getenv(tokenVariable)); token != "" {
			return token, nil
		}
		return "", fmt.Errorf("a token is needed: set %s, or give --token-file", tokenVariable)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	defer file.Close()
	const pastAnyToken = 4 << 10
	content, err := io.ReadAll(io.LimitReader(file, pastAnyToken))
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	return strings.TrimSpace(string(content)), nil
}
