package dispatch

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// CPUName returns the CPU's model name for people to read. Where the system
// gives none, as on most arm64 servers, it names the architecture.
func CPUName() string {
	return cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), "unnamed "+runtime.GOARCH+" CPU")
}
