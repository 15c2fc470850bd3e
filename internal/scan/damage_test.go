package scan

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

// countRowsOf reads every column without looking at its values, which may be damaged.
func countRowsOf(t *testing.T, path string, content []byte) (file *File, rows int64, err error) {
	must(t, os.WriteFile(path, content, 0o600))
	if file, err = Open(path, nil); err != nil {
		return file, 0, err
	}
	reader, err := NewReader(t.Context(), []*File{file}, allColumns(file), 2)
	if err != nil {
		return file, 0, err
	}
	defer reader.Release()
	for reader.Next() {
		rows += reader.RecordBatch().NumRows()
	}
	return file, rows, reader.Err()
}

func TestNoTruncationGoesUnnoticed(t *testing.T) {
	path := save(t, nil)
	batches, _ := numberedBatches(t, 2)
	for _, as := range formats {
		content, doubtful := encode(t, as, batches...), 0
		for length := len(arrowFileMagic); length < len(content); length++ {
			switch file, _, err := countRowsOf(t, path, content[:length]); {
			case err == nil && file.MayBeCut():
				doubtful++
			case err == nil || !strings.Contains(err.Error(), "truncated, corrupt or unsupported "+string(as)):
				t.Fatalf("%s cut to %d of %d bytes: got %v", as, length, len(content), err)
			}
		}
		// A stream may legally stop after its schema or after any batch.
		if want := map[format]int{formatArrowStream: 1 + len(batches)}[as]; doubtful != want {
			t.Errorf("%s: %d cuts were accepted, want %d", as, doubtful, want)
		}
	}
}

func TestDamagedBytesNeverCrash(t *testing.T) {
	path := save(t, nil)
	batch := batchOf(t, `[{"k": "a", "v": 1, "coded": "x", "list": [1, 2]}, {"v": 2, "coded": "y"}]`, textKey, number,
		arrow.Field{Name: "coded", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}},
		arrow.Field{Name: "list", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true, Metadata: arrow.MetadataFrom(map[string]string{"a": "b"})},
	)
	views := batchOf(t, `[{"k": "longer than twelve bytes"}]`, arrow.Field{Name: "k", Type: arrow.BinaryTypes.StringView})
	for name, content := range map[string][]byte{
		"Parquet":         encode(t, formatParquet, batch),
		"file":            encode(t, formatArrowFile, batch),
		"stream":          encode(t, formatArrowStream, batch),
		"stream of views": encode(t, formatArrowStream, views),
	} {
		refused := 0
		for at := range content {
			for _, value := range []byte{0, 'z'} {
				damaged := bytes.Clone(content)
				damaged[at] = value
				if _, _, err := countRowsOf(t, path, damaged); err != nil {
					refused++
				}
			}
		}
		if refused < len(content)/4 {
			t.Errorf("%s: only %d damaged copies of %d bytes were refused", name, refused, len(content))
		}
	}
}

func TestJoinedStreamsAreRefused(t *testing.T) {
	path := save(t, nil)
	batches, _ := numberedBatches(t, 1)
	_, _, err := countRowsOf(t, path, slices.Repeat(encode(t, formatArrowStream, batches...), 2))
	if err == nil || !strings.Contains(err.Error(), "data follows its end marker") {
		t.Errorf("got %v", err)
	}
}
