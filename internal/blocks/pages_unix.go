//go:build unix

package blocks

import "golang.org/x/sys/unix"

const canMap = true

func mapPages(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// unmapPages ignores the error, which for a whole mapping could only leave it mapped.
func unmapPages(mapping []byte) { _ = unix.Munmap(mapping) }
