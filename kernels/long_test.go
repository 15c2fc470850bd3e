package kernels_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// hugeKeys describes distinct Utf8 keys that add up to gigabytes.
type hugeKeys struct {
	count, length int
	filler        string
}

const serialDigits = 10

func newHugeKeys(count, length int) hugeKeys {
	return hugeKeys{count, length, strings.Repeat("é", (length-2*serialDigits)/2)}
}

// key has its number at both ends, so that a key pieced together wrongly shows.
func (h hugeKeys) key(n int) string {
	serial := paddedNumber(n, serialDigits)
	return serial + h.filler + serial
}

func (h hugeKeys) batch(first, rows int) arrow.RecordBatch {
	return batchOf("k", textColumn(min(rows, h.count-first), func(row int) string { return h.key(first + row) }))
}

func throughIPC(t tester, batch arrow.RecordBatch) arrow.RecordBatch {
	t.Helper()
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(batch.Schema()))
	must(t, writer.Write(batch))
	must(t, writer.Close())
	reader, err := ipc.NewReader(&stream)
	must(t, err)
	return readAll(t, reader).batches[0]
}

func skipUnlessLong(t *testing.T, cost string) {
	if os.Getenv("BLOCKAGG_LONG") != "1" {
		t.Skipf("needs %s; set BLOCKAGG_LONG=1", cost)
	}
}

// Past 2^31 rows, a sum of 32-bit values no longer fits an int64.
func TestBillionsOfNarrowIntegersSumExactly(t *testing.T) {
	skipUnlessLong(t, "two billion rows")
	const rows, batches = 1 << 16, 1<<15 + 64
	batch := batchOf("k v", columnOf(uint8s, make([]uint8, rows)...),
		columnOf(arrow.PrimitiveTypes.Uint32, slices.Repeat([]uint32{math.MaxUint32}, rows)...))
	agg := open(t, batch.Schema(), configFor(sumByKey))
	for range batches {
		add(t, agg, batch)
	}
	wantText(t, drain(t, agg), fmt.Sprintf("[0 %d %d]", uint64(rows*batches), uint64(rows*batches*math.MaxUint32)))
}

func TestGigabytesOfDistinctKeys(t *testing.T) {
	skipUnlessLong(t, "about 6 GiB of memory")
	if strconv.IntSize < 64 {
		t.Skip("needs a 64-bit address space")
	}
	for name, keys := range map[string]hugeKeys{
		"2.2 GiB in 256 KiB keys":  newHugeKeys(9000, 256<<10),
		"2.2 GiB in 200-byte keys": newHugeKeys(11_900_000, 200),
		"4.3 GiB in 1 KiB keys":    newHugeKeys(4_500_000, 1<<10),
	} {
		t.Run(name, keys.comeBackWhole)
	}
}

func (h hugeKeys) comeBackWhole(t *testing.T) {
	const inputBytes = 8 << 20
	rows := inputBytes / h.length
	agg := open(t, h.batch(0, 0).Schema(), configFor(countByKey))
	for first := 0; first < h.count; first += rows {
		add(t, agg, h.batch(first, rows))
	}
	// The oldest and the newest keys must both be found again.
	add(t, agg, h.batch(0, 1), h.batch(h.count-1, 1))
	if stats := agg.Stats(); stats.KeyMode != "arena" || stats.Bytes < int64(h.count)*int64(h.length) {
		t.Fatalf("%+v", stats)
	}

	seen := make([]bool, h.count)
	for {
		batch, err := agg.Next(t.Context())
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		h.tick(t, throughIPC(t, batch), seen)
		if held := heldBytes(batch.Column(0).Data()); held > 17<<20 {
			t.Fatalf("a batch of %d rows holds %d bytes of keys", batch.NumRows(), held)
		}
		batch.Release()
	}
	if missing := slices.Index(seen, false); missing >= 0 {
		t.Errorf("key %d is missing", missing)
	}
}

// tick checks a batch of results and marks its keys as seen.
func (h hugeKeys) tick(t *testing.T, batch arrow.RecordBatch, seen []bool) {
	must(t, array.ValidateRecordFull(batch))
	keys, counts := batch.Column(0).(*array.String), batch.Column(1).(*array.Int64)
	for row := range keys.Len() {
		n, err := strconv.Atoi(keys.Value(row)[:serialDigits])
		must(t, err)
		want := int64(1)
		if n == 0 || n == h.count-1 {
			want = 2
		}
		if keys.Value(row) != h.key(n) || seen[n] || counts.Value(row) != want {
			t.Fatalf("key %d is damaged or repeated, or its count of %d is wrong", n, counts.Value(row))
		}
		seen[n] = true
	}
}
