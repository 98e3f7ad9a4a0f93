package vet

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
)

const directive = "isotick:ignore"

// silence removes one finding for each directive. It also covers code that no root of this package reaches, because a
// game in another package may reach it.
func (c *checker) silence() {
	reported := sync.OnceValue(c.reachedFindings)
	for _, file := range c.pass.Files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				text := strings.TrimSpace(strings.TrimSuffix(comment.Text[2:], "*/"))
				reason, ok := strings.CutPrefix(text, directive)
				wholeWord := reason == "" || strings.ContainsAny(reason[:1], " \t")
				if !ok || !wholeWord {
					continue
				}
				reason, _, _ = strings.Cut(reason, "//")
				if strings.TrimSpace(reason) == "" {
					c.complain(comment, "has no reason; say after it why this cannot desync")
					continue
				}
				silenced := c.silenceOne(comment.Pos(), 0, reported())
				if !silenced && !c.followsCode(file, comment) {
					silenced = c.silenceOne(group.End(), 1, reported())
				}
				if !silenced {
					c.complain(comment, "silences nothing; remove it, or move it to the line of the finding")
				}
			}
		}
	}
}

func (c *checker) complain(comment *ast.Comment, problem string) {
	c.pass.Report(analysis.Diagnostic{Pos: comment.Pos(), Category: string(ruleComment), Message: "//" + directive + " " + problem})
}

// followsCode reports whether there is code before the comment on its line.
func (c *checker) followsCode(file *ast.File, comment *ast.Comment) (found bool) {
	line := c.site(comment.Pos())
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil || is[*ast.CommentGroup](n) || n.Pos() > comment.Pos() {
			return false
		}
		startsOnLine := c.site(n.Pos()) == line
		endsOnLine := n.End() <= comment.Pos() && c.site(n.End()) == line
		found = found || startsOnLine || endsOnLine
		return contains(n, comment.Pos())
	})
	return found
}

// likelihood ranks a finding of a node, with 0 for the likeliest to be what a comment means. A line often has findings that
// are never reported, and these must not use up the comment. Only the package that makes the game knows which they are.
func likelihood(n *node, f finding, reported []finding) int {
	switch {
	case slices.ContainsFunc(reported, func(r finding) bool { return r.Rule == f.Rule && r.pos == f.pos }):
		return 0
	case n.aspect == bound: // few methods are bound to a receiver outside the state
		return 3
	case f.Rule.scope() != wholeGame:
		return 2
	default:
		return 1
	}
}

// silenceOne removes one finding on the line that is the given number of lines below pos, from every node. It takes the
// first of the likeliest.
func (c *checker) silenceOne(pos token.Pos, below int, reported []finding) bool {
	file := c.pass.Fset.File(pos)
	var first *finding
	firstRank := 0
	onLine := func(f finding) bool {
		return f.Rule != ruleExposed && c.pass.Fset.File(f.pos) == file && file.Line(f.pos) == file.Line(pos)+below
	}
	// Prefer a setting's findings. The node of the enclosing function holds the same write, but never reports it.
	for _, setup := range []bool{true, false} {
		for _, n := range c.order {
			for _, f := range n.findings {
				if n.setup != setup || !onLine(f) {
					continue
				}
				rank := likelihood(n, f, reported)
				if first == nil || rank < firstRank || rank == firstRank && f.pos < first.pos {
					first, firstRank = &f, rank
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
			// An assignment has two findings: a write in case the simulation runs it, and a read in case the view does.
			twin := f.pos == first.pos && first.Rule == ruleWrite && f.Rule == ruleRead
			return onLine(f) && (f.Rule == first.Rule || twin) && f.Site == first.Site
		})
	}
	return true
}
