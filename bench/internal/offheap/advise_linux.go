package offheap

import "golang.org/x/sys/unix"

// adviseHugePages only shortens the benchmark's set-up, so a refusal is harmless.
func adviseHugePages(slab []byte) { _ = unix.Madvise(slab, unix.MADV_HUGEPAGE) }
