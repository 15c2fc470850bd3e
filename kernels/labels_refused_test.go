package kernels_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/kernels"
)

func TestRefusedBatchDoesNotFixALabelsWidth(t *testing.T) {
	keys := intColumn(2, func(int) int64 { return 1 })
	a, err := kernels.New(batchOf("k", keys).Schema(), kernels.Config{Keys: []string{"k"}, IsKey: isLabel})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	narrow := parse(t, &arrow.FixedSizeBinaryType{ByteWidth: 3}, `["AAAA", "AAAB"]`)
	if a.Add(t.Context(), batchOf("label.a", narrow)) == nil {
		t.Fatal("a batch without its key column was taken")
	}
	wide := parse(t, &arrow.FixedSizeBinaryType{ByteWidth: 6}, `["AAAAAAAB", "AAAAAAAB"]`)
	if err := a.Add(t.Context(), batchOf("k label.a", keys, wide)); err != nil {
		t.Fatal(err)
	}
	out, err := a.Next(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer out.Release()
	if !array.SliceEqual(out.Column(1), 0, out.NumRows(), wide, 0, 1) {
		t.Errorf("got %v, want the one value of %v", out.Column(1), wide)
	}
}
