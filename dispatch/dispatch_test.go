package dispatch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"github.com/blockagg/blockagg/internal/simd"
)

func TestAVX2NeedsEveryFeatureThatItUses(t *testing.T) {
	if !slices.Contains(Available(), AVX2) {
		t.Skip("this CPU or build has no AVX2 tier to take features from")
	}
	for _, feature := range []cpuid.FeatureID{cpuid.AVX, cpuid.AVX2, cpuid.BMI1, cpuid.BMI2} {
		cpu := cpuid.CPU
		cpu.Disable(feature)
		if err := AVX2.check(&cpu); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "lacks "+feature.String()) {
			t.Errorf("without %v: %v", feature, err)
		}
	}
}

func TestResolve(t *testing.T) {
	available := Available()
	if best, err := Auto.Resolve(); err != nil || best != available[len(available)-1] || available[0] != Portable {
		t.Errorf("Auto is %v, %v among %v", best, err, available)
	}
	for tier := Portable; tier < 9; tier++ {
		if _, err := tier.Routines(); errors.Is(err, ErrUnavailable) == slices.Contains(available, tier) {
			t.Errorf("%v among %v: %v", tier, available, err)
		}
	}
}

func TestNames(t *testing.T) {
	for _, want := range []Tier{Auto, Portable, AVX2, NEON} {
		var got Tier
		if err := got.UnmarshalText([]byte(want.String())); err != nil || got != want {
			t.Errorf("%v came back as %v, %v", want, got, err)
		}
	}
	if err := new(Tier).UnmarshalText([]byte("sse")); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("an unknown name gave %v", err)
	}
}

func ExampleTier_Resolve() {
	tier, err := Portable.Resolve()
	fmt.Println(tier, err)
	// Output: portable <nil>
}

// CI names the tier that it means to test, so that a run which fell back to another cannot pass.
func TestExpectedTierIsChosen(t *testing.T) {
	want := os.Getenv("BLOCKAGG_EXPECT_TIER")
	if want == "" {
		t.Skip("BLOCKAGG_EXPECT_TIER is not set")
	}
	if got, err := Auto.Resolve(); err != nil || got.String() != want {
		t.Errorf("the best tier is %v, not %s (%v)", got, want, err)
	}
}

func TestNEONNeedsNoWordFromCPUID(t *testing.T) {
	if _, built := simd.Built[simd.NEON]; !built {
		t.Skip("this build has no NEON tier")
	}
	if err := NEON.check(new(cpuid.CPUInfo)); err != nil {
		t.Error(err)
	}
}
