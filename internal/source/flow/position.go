package flow

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Line is a line of source.
type Line struct {
	File   string
	Number int
}

// Site is a line of the developer's code, as a tick reaches it.
type Site struct {
	Line
	Function string
	Systems  []string // that it can run under
	Callers  []Line   // one chain of calls that leads there, the innermost first
}

func (m *Machine) line(pos token.Pos) Line {
	at := m.ssa.Fset.Position(pos)
	return Line{at.Filename, at.Line}
}

// pos returns where an instruction is written. The load of a variable has no position but that of its debug record.
func (e event) pos() token.Pos {
	v, isValue := e.instr.(ssa.Value)
	if _, merges := v.(*ssa.Phi); merges {
		return token.NoPos // its position is the declaration of the variable
	}
	if e.instr.Pos().IsValid() || !isValue || v.Referrers() == nil {
		return e.instr.Pos()
	}
	for _, user := range *v.Referrers() {
		if record, ok := user.(*ssa.DebugRef); ok {
			return record.Pos()
		}
	}
	return token.NoPos
}

// shown returns e if it is in the developer's code, and otherwise the calls by which their code reaches it.
func (m *Machine) shown(e event, systems []string) (events []event) {
	seen := map[event]bool{e: true}
	for queue := []event{e}; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if m.owns(e.pos()) {
			events = append(events, e)
			continue
		}
		isImplicit := e.in.fn.Synthetic == "" && m.owns(e.in.fn.Pos()) // such as the store of a parameter
		for _, c := range e.in.callers {
			if !isImplicit && !seen[c.site] && m.counts(c.site, systems) {
				seen[c.site] = true
				queue = append(queue, c.site)
			}
		}
	}
	return events
}

// counts reports whether e runs under one of the systems, or before the match.
func (m *Machine) counts(e event, systems []string) bool {
	return e.in.phase == setup || m.rank(e, systems) >= 0
}

// chain returns one chain of calls that leads to e, the innermost first. It prefers calls under the systems.
func (m *Machine) chain(e event, systems []string) (sites []event) {
	for seen := map[*activation]bool{}; len(e.in.callers) > 0 && !seen[e.in]; {
		seen[e.in] = true
		i := slices.IndexFunc(e.in.callers, func(c call) bool { return m.counts(c.site, systems) })
		e = e.in.callers[max(i, 0)].site
		sites = append(sites, e)
	}
	return sites
}

func (m *Machine) site(e event, systems []string) Site {
	site := Site{Line: m.line(e.pos()), Function: functionName(e.in.fn)}
	for _, mark := range m.marksAt(e) {
		if mark.kind != unknownText {
			site.Systems = append(site.Systems, systemName(mark))
		}
	}
	slices.Sort(site.Systems)
	site.Systems = slices.Compact(site.Systems)
	inner := e.in.fn
	for _, caller := range m.chain(e, systems) {
		if !m.owns(caller.pos()) {
			continue
		}
		// The body of a loop over an iterator is a function, but its reader sees no call.
		if inner.Synthetic != "range-over-func yield" {
			site.Callers = append(site.Callers, m.line(caller.pos()))
		}
		inner = caller.in.fn
	}
	return site
}

// functionName returns a name such as "game.State.fight". A closure goes by the function around it.
func functionName(fn *ssa.Function) string {
	fn = enclosing(fn)
	if fn.Pkg == nil {
		return fn.Name()
	}
	if fn.Synthetic != "" {
		return fn.Pkg.Pkg.Name() // the initializer of a variable
	}
	name := strings.NewReplacer("(", "", "*", "", ")", "").Replace(fn.RelString(fn.Pkg.Pkg))
	return fn.Pkg.Pkg.Name() + "." + name
}
