package stablehash

import (
	"math/rand/v2"
	"testing"

	"github.com/cespare/xxhash/v2"
)

func TestXXH64AgreesWithAnotherImplementation(t *testing.T) {
	data := make([]byte, 300)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for n := range data {
		if got, want := xxh64(data[:n]), xxhash.Sum64(data[:n]); got != want {
			t.Errorf("%d bytes: got %x, want %x", n, got, want)
		}
	}
}
