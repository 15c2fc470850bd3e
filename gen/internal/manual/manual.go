// Package manual writes the generated pages of docs/.
package manual

import (
	"bytes"
	_ "embed"
	"fmt"
	"reflect"
	"strings"
	"text/template"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

//go:embed functions.md.tmpl
var functionsPage string

// row is one form, of the functions that share it.
type row struct{ Functions, Inputs, Result, State string }

// Functions writes the page of functions by input type, result type and state.
func Functions() ([]byte, error) {
	page, err := template.New("functions").Parse(functionsPage)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = page.Execute(&text, map[string]any{"Header": spec.Header, "Rows": rows(), "Glossary": spec.Glossary})
	return text.Bytes(), err
}

// rows joins neighbours that differ only in name.
func rows() (rows []row) {
	var names []string
	for i, function := range spec.Functions {
		names = append(names, "`"+function.Name+"`")
		if i+1 < len(spec.Functions) && reflect.DeepEqual(function.Forms, spec.Functions[i+1].Forms) {
			continue
		}
		for _, form := range function.Forms {
			rows = append(rows, row{strings.Join(names, ", "), inputs(form.Args), string(form.Result), state(form.Parts)})
		}
		names = nil
	}
	return rows
}

func inputs(args []spec.Group) string {
	switch len(args) {
	case 0:
		return "none: it counts rows"
	case 1:
		return args[0].Name
	}
	return fmt.Sprintf("X %s, Y %s", args[0].Name, args[1].Name)
}

func state(parts []spec.Part) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		if texts[i] = fmt.Sprintf("`%s` %s", part.Name, part.Type); part.Nullable {
			texts[i] += "?"
		}
	}
	return strings.Join(texts, "; ")
}
