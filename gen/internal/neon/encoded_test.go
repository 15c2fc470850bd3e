package neon

import (
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

func TestEveryWordDisassemblesToItsComment(t *testing.T) {
	assembly, err := Emit(spec.Tier{Name: "NEON", Arch: "arm64"})
	if err != nil {
		t.Fatal(err)
	}
	text := string(assembly.Text)
	words := regexp.MustCompile(`WORD +\$(0x[0-9a-f]{8}) // (.*)`).FindAllStringSubmatch(text, -1)
	if len(words) == 0 || len(words) != strings.Count(text, "WORD") {
		t.Fatalf("%d of %d WORDs have a meaning beside them", len(words), strings.Count(text, "WORD"))
	}
	for _, word := range words {
		code, _ := strconv.ParseUint(word[1], 0, 32)
		instruction, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, uint32(code)))
		if got := arm64asm.GNUSyntax(instruction); err != nil || got != word[2] {
			t.Errorf("%s is %q (%v), not %q", word[1], got, err, word[2])
		}
	}
}
