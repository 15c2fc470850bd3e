package kernels_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestImportGraph(t *testing.T) {
	const module = "github.com/blockagg/blockagg/"
	list := func(args ...string) []string {
		out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
		if err != nil {
			t.Fatalf("go list %v: %v", args, err)
		}
		return strings.Fields(strings.ReplaceAll(string(out), module, "./"))
	}
	// What each package may depend on inside the module, at any depth.
	for pkg, allowed := range map[string]string{
		"gen":          `gen/internal/.*`,
		"asm":          `internal/(simd|cast)`,
		"dispatch":     `asm|internal/(simd|cast)`,
		"blockstore":   `internal/(blocks|fault)`,
		"groupkeys":    `asm|dispatch|blockstore|internal/.*`,
		"accumulators": `asm|dispatch|blockstore|internal/.*`,
		"kernels":      `asm|dispatch|blockstore|groupkeys|accumulators|internal/.*`,
	} {
		for _, dep := range list("-f", `{{join .Deps "\n"}}`, module+pkg) {
			if strings.HasPrefix(dep, "./") && !regexp.MustCompile(`^\./(`+allowed+`)$`).MatchString(dep) {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
	outside := regexp.MustCompile(`^(golang.org/x/sys/.*|github.com/apache/arrow-go/v18/arrow(/(array|memory|bitutil|decimal(128|256)?|float16))?)$`)
	const ownImports = `{{if and .Module .Module.Main}}{{$p := .ImportPath}}{{range .Imports}}{{$p}}>{{.}} {{end}}{{end}}`
	for _, edge := range list("-deps", "-f", ownImports, module+"kernels") {
		from, to, _ := strings.Cut(edge, ">")
		host, _, _ := strings.Cut(to, "/")
		isCPUID := from == "./dispatch" && to == "github.com/klauspost/cpuid/v2"
		if host != "." && strings.Contains(host, ".") && !outside.MatchString(to) && !isCPUID {
			t.Errorf("%s imports %s", from, to)
		}
	}
}
