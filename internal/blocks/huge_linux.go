package blocks

import "golang.org/x/sys/unix"

// adviseHugePages is only advice: a kernel without huge pages refuses it, and the memory still works.
func adviseHugePages(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }
