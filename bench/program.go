package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// program is the blockagg command, for the benchmarks that run it as users do.
type program struct {
	Binary string `type:"existingfile" placeholder:"FILE" help:"The blockagg to time. The default is to build this checkout's."`

	startup time.Duration
}

// build puts the command in dir, unless one was given.
func (p *program) build(ctx context.Context, dir string) error {
	if p.Binary != "" {
		return nil
	}
	p.Binary = filepath.Join(dir, "blockagg.exe") // Windows needs the suffix, and the others do not mind it
	_, err := execute(ctx, "go", "build", "-C", "..", "-o", p.Binary, "./cmd/blockagg")
	return err
}

func (p *program) time(ctx context.Context, args ...string) (time.Duration, error) {
	start := time.Now()
	_, err := execute(ctx, p.Binary, args...)
	return time.Since(start), err
}

// timeStart keeps the shortest start so far. Call it before each query, so that no slow spell can flatter them all.
func (p *program) timeStart(ctx context.Context) error {
	const starts = 5
	for range starts {
		elapsed, err := p.time(ctx, "--version")
		if err != nil {
			return err
		}
		p.startup = min(cmp.Or(p.startup, elapsed), elapsed)
	}
	return nil
}

// afterStart takes the start off a run's time. Starts differ by more than a millisecond, so no run counts as shorter.
func (p *program) afterStart(elapsed time.Duration) time.Duration {
	return max(elapsed-p.startup, time.Millisecond)
}

// execute returns all that a program prints.
func execute(ctx context.Context, name string, args ...string) ([]byte, error) {
	output, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", shellLine(name, args), err, output)
	}
	return output, nil
}

func shellLine(name string, args []string) string {
	words := append([]string{name}, args...)
	for i, word := range words {
		if strings.ContainsAny(word, " '()*") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
