package scan

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// Arrow's IPC readers allocate by the counts in a file's metadata and follow a
// schema's children unchecked. One damaged byte can then exhaust memory or the
// stack, and neither can be recovered from. So metadata is checked before they see it.

// readMessage reads and checks a message up to its body. It returns io.EOF only if there was nothing to read.
func (w *metadataWalk) readMessage(from io.Reader) (consumed []byte, bodyBytes int64, err error) {
	var seen bytes.Buffer
	from = io.TeeReader(from, &seen)
	var length int32
	err = binary.Read(from, binary.LittleEndian, &length)
	if err == nil && seen.String() == messageMarker {
		err = binary.Read(from, binary.LittleEndian, &length)
	}
	start := seen.Len()
	if err == nil {
		_, err = io.CopyN(io.Discard, from, int64(length))
	}
	if errors.Is(err, io.EOF) && seen.Len() > 0 {
		err = io.ErrUnexpectedEOF
	}
	if isEndMarker := length == 0; err == nil && !isEndMarker {
		err = w.visit(seen.Bytes()[start:], func(root table) { bodyBytes = w.message(root) })
	}
	return seen.Bytes(), bodyBytes, err
}

// A checkedStream passes an Arrow stream on, each message once it is checked.
type checkedStream struct {
	from     io.Reader
	walk     metadataWalk
	checked  []byte
	bodyLeft int64

	passed    int64
	exhausted bool // the input ended where a message or the end marker could start
}

func (s *checkedStream) Read(p []byte) (n int, err error) {
	if len(s.checked) == 0 && s.bodyLeft <= 0 {
		if s.checked, s.bodyLeft, err = s.walk.readMessage(s.from); err != nil {
			s.exhausted = errors.Is(err, io.EOF)
			return 0, err
		}
	}
	if len(s.checked) > 0 {
		n = copy(p, s.checked)
		s.checked = s.checked[n:]
	} else {
		n, err = s.from.Read(p[:min(int64(len(p)), s.bodyLeft)])
		s.bodyLeft -= int64(n)
	}
	s.passed += int64(n)
	return n, err
}

// checkArrowFile checks a file's footer and the messages that it lists.
func checkArrowFile(file io.ReaderAt, size int64) error {
	tail := make([]byte, 4+len(arrowFileMagic))
	end := size - int64(len(tail))
	if _, err := file.ReadAt(tail, max(end, 0)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	if string(tail[4:]) != arrowFileMagic || length > end {
		return errors.New("it has no footer")
	}
	footer := make([]byte, length)
	if _, err := file.ReadAt(footer, end-length); err != nil {
		return err
	}
	var blocks []block
	var w metadataWalk
	if err := w.visit(footer, func(root table) { blocks = w.footer(root) }); err != nil {
		return err
	}
	for _, b := range blocks {
		if _, _, err := w.readMessage(io.NewSectionReader(file, b.offset, b.metadataBytes)); err != nil {
			return err
		}
	}
	return nil
}

// checkStoredSchema checks the Arrow schema that a Parquet file may carry.
func checkStoredSchema(footer *metadata.FileMetaData) error {
	stored := footer.KeyValueMetadata().FindValue("ARROW:schema")
	if stored == nil {
		return nil
	}
	_, _, err := new(metadataWalk).readMessage(base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(*stored, "="))))
	return err
}
