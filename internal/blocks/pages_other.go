//go:build !unix && !windows

package blocks

import "errors"

// canMap is false where there are no pages to map: all blocks are on the Go heap.
const canMap = false

func mapPages(int) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmapPages([]byte) {}
