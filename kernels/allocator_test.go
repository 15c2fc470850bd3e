package kernels_test

import "github.com/apache/arrow-go/v18/arrow/memory"

// A strictAllocator fails the test if anything is still allocated at its end.
// Its memory is dirty when new and when freed, so code that counts on zeros or
// reads after a free gives wrong answers.
type strictAllocator struct{ *memory.CheckedAllocator }

func newStrictAllocator(t tester) *strictAllocator {
	a := &strictAllocator{CheckedAllocator: memory.NewCheckedAllocator(memory.NewGoAllocator())}
	t.Cleanup(func() {
		if left := a.CurrentAlloc(); left != 0 {
			t.Fatalf("%d bytes were never freed", left)
		}
	})
	return a
}

func (a *strictAllocator) Allocate(size int) []byte {
	return soil(a.CheckedAllocator.Allocate(size))
}

func (a *strictAllocator) Reallocate(size int, old []byte) []byte {
	grown := a.Allocate(size)
	copy(grown, old)
	a.Free(old)
	return grown
}

func (a *strictAllocator) Free(b []byte) { a.CheckedAllocator.Free(soil(b)) }

func soil(b []byte) []byte {
	if len(b) > 0 {
		b[0] = 0xa5
	}
	for done := 1; done < len(b); done *= 2 {
		copy(b[done:], b[:done])
	}
	return b
}
