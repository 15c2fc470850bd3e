package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

func nsPerRow(elapsed time.Duration, rows int) float64 {
	return float64(elapsed.Nanoseconds()) / float64(rows)
}

func size(bytes int64) string {
	if bytes < 0 {
		return "-" + size(-bytes)
	}
	return humanize.IBytes(uint64(bytes))
}

func quotient[T ~int64](a, b T) float64 { return float64(a) / float64(b) }

func percent[T ~int64](part, whole T) string { return fmt.Sprintf("%.2f%%", 100*quotient(part, whole)) }

// median sorts its argument.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
