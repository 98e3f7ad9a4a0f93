package vet

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

const directive = "isotick:ignore"

// silence removes one finding for each directive. It covers code that no root here reaches, since a game in another
// package may.
func (c *checker) silence() {
	for _, file := range c.pass.Files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				text := strings.TrimSpace(strings.TrimSuffix(comment.Text[2:], "*/"))
				reason, ok := strings.CutPrefix(text, directive)
				if !ok || reason != "" && !strings.ContainsAny(reason[:1], " \t") {
					continue
				}
				reason, _, _ = strings.Cut(reason, "//")
				switch {
				case strings.TrimSpace(reason) == "":
					c.complain(comment, "has no reason; say after it why this cannot desync")
				case !c.silenceOne(comment.Pos(), 0) && (c.followsCode(file, comment) || !c.silenceOne(group.End(), 1)):
					c.complain(comment, "silences nothing; remove it, or move it to the line of the finding")
				}
			}
		}
	}
}

func (c *checker) complain(comment *ast.Comment, problem string) {
	c.pass.Report(analysis.Diagnostic{Pos: comment.Pos(), Category: string(ruleComment), Message: "//" + directive + " " + problem})
}

func (c *checker) followsCode(file *ast.File, comment *ast.Comment) (found bool) {
	line := c.site(comment.Pos())
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil || is[*ast.CommentGroup](n) || n.Pos() > comment.Pos() {
			return false
		}
		found = found || c.site(n.Pos()) == line || n.End() <= comment.Pos() && c.site(n.End()) == line
		return contains(n, comment.Pos())
	})
	return found
}

// silenceOne removes the first finding that stands some lines below pos, from every node that has it.
func (c *checker) silenceOne(pos token.Pos, below int) bool {
	file := c.pass.Fset.File(pos)
	var first *finding
	onLine := func(f finding) bool {
		return f.Rule != ruleExposed && c.pass.Fset.File(f.pos) == file && file.Line(f.pos) == file.Line(pos)+below
	}
	// A setting's own findings come first: the node of its function also has the write, which is never reported.
	for _, setup := range []bool{true, false} {
		for _, n := range c.order {
			for _, f := range n.findings {
				if n.setup == setup && onLine(f) && (first == nil || f.pos < first.pos) {
					first = &f
				}
			}
		}
		if first != nil {
			break
		}
	}
	if first == nil {
		return false
	}
	for _, n := range c.order {
		n.findings = slices.DeleteFunc(n.findings, func(f finding) bool {
			// An assignment has a finding for either case: that the simulation runs it, and that the view does.
			twin := f.pos == first.pos && first.Rule == ruleWrite && f.Rule == ruleRead
			return onLine(f) && (f.Rule == first.Rule || twin) && f.Site == first.Site
		})
	}
	return true
}
