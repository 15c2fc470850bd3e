package main

import (
	"errors"
	"os"

	"golang.org/x/term"

	"github.com/blockagg/blockagg/internal/sink"
)

func checkOutput(path string, stdout *os.File) error {
	if path == sink.Stream && term.IsTerminal(int(stdout.Fd())) {
		return errors.New("-o - writes binary Arrow data, but standard output is a terminal; pipe or redirect it")
	}
	return sink.CheckPath(path)
}
