// Package profiler records one CPU profile over several separate stretches of a run.
package profiler

import (
	"bytes"
	"errors"
	"os"
	"runtime/pprof"

	"github.com/google/pprof/profile"
)

// CPU collects the stretches between Resume and Pause. On a nil *CPU those two do nothing.
type CPU struct {
	current   bytes.Buffer
	stretches []*profile.Profile
}

// Resume starts sampling.
func (c *CPU) Resume() error {
	if c == nil {
		return nil
	}
	c.current.Reset()
	return pprof.StartCPUProfile(&c.current)
}

// Pause stops sampling.
func (c *CPU) Pause() error {
	if c == nil {
		return nil
	}
	pprof.StopCPUProfile()
	stretch, err := profile.Parse(&c.current)
	if err == nil {
		c.stretches = append(c.stretches, stretch)
	}
	return err
}

// WriteFile merges the stretches into one profile.
func (c *CPU) WriteFile(path string) error {
	merged, err := profile.Merge(c.stretches)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(merged.Write(file), file.Close())
}
