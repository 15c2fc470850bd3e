package expr

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestParseColumns(t *testing.T) {
	for text, want := range map[string][]string{
		"a":                   {"a"},
		" a , B,c.d-e ":       {"a", "B", "c.d-e"},
		`"a,b",as`:            {"a,b", "as"},
		`"say ""hi""","",","`: {`say "hi"`, "", ","},
		"größe,日本":            {"größe", "日本"},
	} {
		if got, err := ParseColumns(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("ParseColumns(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseCalls(t *testing.T) {
	for _, c := range []struct {
		text string
		want Call
		name string
	}{
		{"count(*)", Call{Function: "count"}, "count(*)"},
		{" SUM ( V ) ", Call{Function: "sum", Columns: []string{"V"}}, "sum(V)"},
		{`count("*")`, Call{Function: "count", Columns: []string{"*"}}, "count(*)"},
		{`max("f(x)") AS "top, x"`, Call{Function: "max", Columns: []string{"f(x)"}, Alias: "top, x"}, "top, x"},
		{"min(as)as as", Call{Function: "min", Columns: []string{"as"}, Alias: "as"}, "as"},
		{"corr(a,b)", Call{Function: "corr", Columns: []string{"a", "b"}}, "corr(a, b)"},
	} {
		got, err := ParseCalls(c.text)
		if err != nil || !reflect.DeepEqual(got, []Call{c.want}) || got[0].Name() != c.name {
			t.Errorf("ParseCalls(%q) = %+v, %v; want %+v named %q", c.text, got, err, c.want, c.name)
		}
	}
	if got, err := ParseCalls("count(*) as n, sum(v)"); err != nil || len(got) != 2 {
		t.Errorf("two calls parsed as %+v, %v", got, err)
	}
}

func TestSyntaxErrorsSayWhatWasExpected(t *testing.T) {
	for text, want := range map[string]string{
		"":             "expected a call",
		"sum":          `expected "("`,
		"sum(":         "expected a column name, found the end",
		"sum()":        `expected a column name, found ")"`,
		"sum(v":        `expected ")"`,
		"sum(a b)":     "double quotes",
		"sum(v) as":    `a name after "as"`,
		`sum(v) as ""`: `a name after "as"`,
		"sum(v) total": `a comma or the end, found "total"`,
		"sum(v),":      "expected a call",
		`sum("v)`:      "not closed",
	} {
		if _, err := ParseCalls(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseCalls(%q): got %v, want an error with %q", text, err, want)
		}
	}
}
