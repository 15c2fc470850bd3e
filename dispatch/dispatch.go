// Package dispatch picks the CPU tier whose routines an aggregator runs.
//
// A tier is a plain value that each aggregator holds, so one process can use
// several. Every tier gives the same answers.
package dispatch

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/blockagg/blockagg/asm"
	"github.com/blockagg/blockagg/internal/simd"
)

// Tier is a set of routines for one kind of CPU.
type Tier uint8

// The tiers. More may be added; [Available] puts them in order of speed.
const (
	Auto     Tier = iota // the best for this CPU
	Portable             // plain Go
	AVX2                 // amd64 with AVX2, BMI1 and BMI2
	NEON                 // arm64
)

var tiers = [...]struct {
	name string
	isa  simd.ISA
}{
	Auto:     {name: "auto"},
	Portable: {"portable", simd.Portable},
	AVX2:     {"avx2", simd.AVX2},
	NEON:     {"neon", simd.NEON},
}

// ErrUnavailable reports a tier that this CPU or this build cannot run.
var ErrUnavailable = errors.New("not available")

// Available lists the tiers that can run here, from Portable to the best.
func Available() []Tier { return slices.Clone(available) }

var available = func() []Tier {
	var list []Tier
	for t := Portable; int(t) < len(tiers); t++ {
		if t.check(&cpuid.CPU) == nil {
			list = append(list, t)
		}
	}
	return list
}()

// check explains why cpu cannot run t. The features come from the generator,
// which lists every one that the assembly uses.
func (t Tier) check(cpu *cpuid.CPUInfo) error {
	if int(t) >= len(tiers) {
		return fmt.Errorf("%v is %w: there is no such tier", t, ErrUnavailable)
	}
	routines, ok := simd.Built[tiers[t].isa]
	if !ok {
		return fmt.Errorf("tier %v is %w: this %s build has no assembly for it", t, ErrUnavailable, runtime.GOARCH)
	}
	var missing []string
	for _, feature := range routines.Features() {
		if !cpu.Has(cpuid.ParseFeature(feature)) {
			missing = append(missing, feature)
		}
	}
	if missing != nil {
		return fmt.Errorf("tier %v is %w: this CPU lacks %s", t, ErrUnavailable, strings.Join(missing, ", "))
	}
	return nil
}

// Resolve returns the best tier for Auto, and otherwise t if it can run here.
func (t Tier) Resolve() (Tier, error) {
	switch {
	case t == Auto:
		return available[len(available)-1], nil
	case slices.Contains(available, t):
		return t, nil
	}
	return t, t.check(&cpuid.CPU)
}

// Routines returns the routines of the resolved tier.
func (t Tier) Routines() (asm.Routines, error) {
	t, err := t.Resolve()
	if err != nil {
		return asm.Routines{}, err
	}
	return asm.Routines(simd.Wrap(simd.Built[tiers[t].isa])), nil
}

// String returns the tier's name in lower case.
func (t Tier) String() string {
	if int(t) >= len(tiers) {
		return fmt.Sprintf("Tier(%d)", uint8(t))
	}
	return tiers[t].name
}

// MarshalText returns the tier's name.
func (t Tier) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a tier's name, whether or not it can run here.
func (t *Tier) UnmarshalText(text []byte) error {
	var names []string
	for i, tier := range tiers {
		if strings.EqualFold(tier.name, string(text)) {
			*t = Tier(i)
			return nil
		}
		names = append(names, tier.name)
	}
	return fmt.Errorf("unknown tier %q: the tiers are %s", text, strings.Join(names, ", "))
}
