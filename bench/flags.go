package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

// count is a positive flag value that may have an SI suffix, as in 200k or 10M.
type count int

func (c *count) UnmarshalText(text []byte) error {
	value, unit, err := humanize.ParseSI(string(text))
	if err != nil || unit != "" || value < 1 {
		return fmt.Errorf("%q is not a count such as 3, 200k or 10M", text)
	}
	*c = count(math.Round(value))
	return nil
}

func (c count) String() string { return humanize.Comma(int64(c)) }

func (c count) flag() string { return strconv.Itoa(int(c)) }

func distinct[T comparable](values []T) (kept []T) {
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
