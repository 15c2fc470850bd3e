package blocks

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

const canMap = true

func mapPages(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	// The address is outside the Go heap, so it is a valid pointer for as long as it is mapped.
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), nil
}

// unmapPages ignores the error, which for a whole mapping could only leave it mapped.
func unmapPages(mapping []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&mapping[0])), 0, windows.MEM_RELEASE)
}
