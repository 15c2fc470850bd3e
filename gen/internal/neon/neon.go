// Package neon writes the arm64 routines.
//
// avo has no arm64 back end, so this is a small emitter of its own. It works
// from the same routine specs and constants as package avx2. It hands registers
// out in order and never reuses one, which is enough for leaves this short.
package neon

import (
	"bytes"
	"fmt"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

var emitters = map[string]func(*routine){
	"hash":         hash,
	"insert":       insert,
	"find":         find,
	"resolve":      resolve,
	"resolveFar":   resolveFar,
	"hashStrings":  hashStrings,
	"equalStrings": equalStrings,
	"resolveFlat":  resolveFlat,
	"packStrings":  packStrings,
	"widen":        widen,
	"rangeCodes":   rangeCodes,
	"gather":       gather,
	"ascending":    ascending,
	"changes":      changes,
	"absorb":       absorb,
	"markRange":    markRange,
	"markBitmap":   markBitmap,
	"markBloom":    markBloom,
}

// Emit writes every routine that has an emitter. It lists no CPU feature: every
// arm64 that Go runs on has NEON, also where cpuid cannot tell.
func Emit(tier spec.Tier) (spec.Assembly, error) {
	var out spec.Assembly
	var text bytes.Buffer
	fmt.Fprintf(&text, "// %s\n\n//go:build %s\n\n#include \"textflag.h\"\n", spec.Header, tier.Constraint())
	for _, r := range spec.Routines() {
		emit, ok := emitters[r.Family]
		if !ok {
			continue
		}
		function := newRoutine(&text, r, r.Name()+tier.Name)
		if emit(function); function.err != nil {
			return out, fmt.Errorf("%s: %w", r.Name(), function.err)
		}
		out.Routines = append(out.Routines, r)
	}
	out.Text = text.Bytes()
	return out, nil
}
