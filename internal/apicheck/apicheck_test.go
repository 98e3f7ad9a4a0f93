package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

const release = `package p
const Limit = 8
type Options struct{ Delay int }
func (o Options) Valid() bool { return true }
type Transport interface{ Send(to int) error }
func New[S any](name string, o Options) (*S, error) { return nil, nil }
`

func listed(t *testing.T, source string) []string {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return describe(pkg)
}

func TestOnlyIncompatibleChangesRemoveLines(t *testing.T) {
	for _, c := range []struct {
		old, new string
		breaks   bool
	}{
		{"name string", "title string", false},
		{"Delay int", "Delay, Window int", false},
		{"const Limit", "func Extra() {}\nconst Limit", false},
		{"name string", "name []byte", true},
		{"Delay int", "Delay int64", true},
		{"Delay int", "Delay int; Extra []int", true}, // Options is no longer comparable
		{"(o Options) Valid", "(o *Options) Valid", true},
		{"error }", "error; Close() }", true},
		{"S any", "S comparable", true},
		{"= 8", "= 9", true},
	} {
		changed := strings.Replace(release, c.old, c.new, 1)
		gone, _ := compare(listed(t, release), listed(t, changed))
		breaks := len(gone) > 0
		if breaks != c.breaks {
			t.Errorf("from %q to %q, these are gone: %q", c.old, c.new, gone)
		}
	}
}

func TestFlagsOfSubcommandsAreListed(t *testing.T) {
	if lines := commands(nil); !slices.Contains(lines, "tool: isotick replay state --tick") {
		t.Errorf("the tool has %q", lines)
	}
}
