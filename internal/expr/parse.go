// Package expr parses the command's --by and --agg arguments.
//
//	columns = name {"," name}
//	calls   = call {"," call}
//	call    = word "(" ("*" | name {"," name}) ")" ["as" name]
//	name    = word | quoted
//
// A quoted name is in double quotes, with "" for a quote inside it. Function
// names and keywords ignore case; column names do not.
package expr

import (
	"fmt"
	"strings"
)

// A Call is one aggregate as the user wrote it.
type Call struct {
	Function string   // in lower case
	Columns  []string // empty for (*)
	Alias    string
}

// Name is the name of the call's output column, and the stem of its state columns.
func (c Call) Name() string {
	switch {
	case c.Alias != "":
		return c.Alias
	case len(c.Columns) == 0:
		return c.Function + "(*)"
	}
	return c.Function + "(" + strings.Join(c.Columns, ", ") + ")"
}

// ParseColumns parses a list of column names.
func ParseColumns(text string) ([]string, error) {
	return parseAll(text, (*parser).column)
}

// ParseCalls parses a list of aggregate calls. It does not check that the functions exist.
func ParseCalls(text string) ([]Call, error) {
	return parseAll(text, (*parser).call)
}

type parser struct{ rest []token }

func parseAll[T any](text string, item func(*parser) (T, error)) ([]T, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens}
	items, err := parseList(p, item)
	if err != nil {
		return nil, err
	}
	if p.rest[0].kind != end {
		return nil, p.expected("a comma or the end")
	}
	return items, nil
}

func parseList[T any](p *parser, item func(*parser) (T, error)) ([]T, error) {
	var items []T
	for {
		next, err := item(p)
		if err != nil {
			return nil, err
		}
		items = append(items, next)
		if !p.accept(",") {
			return items, nil
		}
	}
}

func (p *parser) call() (call Call, err error) {
	if p.rest[0].kind != word {
		return Call{}, p.expected("a call such as sum(price)")
	}
	call.Function = strings.ToLower(p.take())
	if !p.accept("(") {
		return Call{}, p.expected(`"(" after the function's name`)
	}
	if !p.accept("*") {
		if call.Columns, err = parseList(p, (*parser).column); err != nil {
			return Call{}, err
		}
	}
	if !p.accept(")") {
		return Call{}, p.expected(`")"`)
	}
	if p.accept("as") {
		if !p.rest[0].isName() || p.rest[0].text == "" {
			return Call{}, p.expected(`a name after "as"`)
		}
		call.Alias = p.take()
	}
	return call, nil
}

func (p *parser) column() (string, error) {
	if !p.rest[0].isName() {
		return "", p.expected("a column name")
	}
	return p.take(), nil
}

// accept consumes the next token if it is the given keyword or punctuation.
func (p *parser) accept(text string) bool {
	if p.rest[0].kind == quoted || !strings.EqualFold(p.rest[0].text, text) {
		return false
	}
	p.take()
	return true
}

func (p *parser) take() string {
	text := p.rest[0].text
	p.rest = p.rest[1:]
	return text
}

func (p *parser) expected(what string) error {
	found := p.rest[0]
	if found.kind == end {
		return fmt.Errorf("expected %s, found the end", what)
	}
	return fmt.Errorf("expected %s, found %q (a name with spaces, commas or parentheses goes in double quotes)", what, found.text)
}
