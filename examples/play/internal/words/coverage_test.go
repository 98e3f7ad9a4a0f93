package words

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/session"
)

// library is the root of Isotick's source. Go cannot list a package's constants at run time, so these tests read them there.
const library = "../../../.."

func inspect(t *testing.T, dir string, visit func(ast.Node)) {
	t.Helper()
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(dir, "*.go"))) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for node := range ast.Preorder(testkit.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))) {
			visit(node)
		}
	}
}

// constants returns the exported names that a package declares as typeName(value), or with that type and iota.
func constants(t *testing.T, pkg, typeName string) (names []string) {
	inspect(t, filepath.Join(library, pkg), func(node ast.Node) {
		decl, ok := node.(*ast.GenDecl)
		if !ok || decl.Tok != token.CONST {
			return
		}
		var current string
		for _, spec := range decl.Specs {
			value := spec.(*ast.ValueSpec)
			if len(value.Values) > 0 {
				current = typeOf(value)
			}
			if current == typeName && value.Names[0].IsExported() {
				names = append(names, value.Names[0].Name)
			}
		}
	})
	return names
}

func typeOf(constant *ast.ValueSpec) string {
	if conversion, ok := constant.Values[0].(*ast.CallExpr); ok {
		return fmt.Sprint(conversion.Fun)
	}
	return fmt.Sprint(constant.Type)
}

// errorsOf returns the exported error values and error types of a package.
func errorsOf(t *testing.T, pkg string) (names []string) {
	inspect(t, filepath.Join(library, pkg), func(node ast.Node) {
		if value, ok := node.(*ast.ValueSpec); ok && strings.HasPrefix(value.Names[0].Name, "Err") {
			names = append(names, value.Names[0].Name)
		}
		if typ, ok := node.(*ast.TypeSpec); ok && typ.Name.IsExported() && strings.HasSuffix(typ.Name.Name, "Error") {
			names = append(names, typ.Name.Name)
		}
	})
	return names
}

// A name that a later release adds fails here, until this package gives it a sentence or marks it as silent.
func TestEveryKindReasonCauseAndPhaseHasWordsOrIsSilent(t *testing.T) {
	for _, group := range []struct {
		pkg   string
		names []string
		rows  int
	}{
		{"session", constants(t, "session", "NoticeKind"), len(notices)},
		{"session", constants(t, "session", "DropReason"), len(departures)},
		{"session", constants(t, "session", "Cause"), len(waits)},
		{"session", constants(t, "session", "Phase"), len(phases)},
		{"lobby", constants(t, "peer/lobby", "Stage"), len(stages)},
	} {
		if len(group.names) != group.rows {
			t.Errorf("a table has %d rows for %s's %v", group.rows, group.pkg, group.names)
		}
	}
}

func TestEveryErrorOfASessionOrARoomHasWords(t *testing.T) {
	handled := map[string]bool{"session.DesyncError": true} // it unwraps to ErrDesync
	inspect(t, ".", func(node ast.Node) {
		if name, ok := node.(*ast.SelectorExpr); ok {
			handled[fmt.Sprint(name.X, ".", name.Sel)] = true
		}
	})
	for _, pkg := range []string{"session", "peer/lobby"} {
		names := errorsOf(t, pkg)
		if len(names) == 0 {
			t.Errorf("found no errors in %s", pkg)
		}
		for _, name := range names {
			if !handled[filepath.Base(pkg)+"."+name] {
				t.Errorf("%s.%s has no sentence", pkg, name)
			}
		}
	}
}

var (
	wholeSentence = regexp.MustCompile(`^[A-Z].* .*\.$`)
	logWords      = regexp.MustCompile(`(?i)\b(peers?|ticks?|seats?|hash|desync\w*|snapshot|session|rollback|nil|err\w*)\b|[:%(]|(?-i:NAME)`)
)

func TestEverySentenceIsPlain(t *testing.T) {
	all := []string{unexpected, NoPausesLeft, reconnecting, roomRefused, Awaiting(1, 0, 0), Awaiting(0, 2, 0), Awaiting(0, 0, 2), Refusal(skirmish.NoCommand)}
	for _, who := range []Who{{Name: "Bob"}, {Name: "Ann", Self: true}} {
		for kind := range notices {
			for reason := range departures {
				all = append(all, Notice(session.Notice{Kind: kind, Reason: reason, Err: errors.New("a: b")}, who))
			}
		}
		for cause := range waits {
			all = append(all, Wait(session.Wait{Cause: cause, For: 3 * time.Second}, who))
		}
	}
	for _, f := range failures {
		all = append(all, f.sentence)
	}
	all = slices.AppendSeq(all, maps.Values(phases))
	all = slices.AppendSeq(all, maps.Values(stages))
	all = slices.AppendSeq(all, maps.Values(refusals))
	for _, sentence := range all {
		plain := wholeSentence.MatchString(sentence) && !logWords.MatchString(sentence)
		if sentence != "" && !plain {
			t.Errorf("%q is no plain sentence", sentence)
		}
	}
}
