package flow

import (
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/isotick/isotick/desync"
)

// events yields the instructions of an activation.
func (a *activation) events() iter.Seq[event] {
	return func(yield func(event) bool) {
		for _, block := range a.fn.Blocks {
			for _, instr := range block.Instrs {
				if !yield(event{a, instr}) {
					return
				}
			}
		}
	}
}

// followMarks works out which marks may be the latest at each instruction. First each function that can call Mark gets
// a summary, in terms of the mark that it inherits. Then the marks are handed down from Step and Decide.
func (m *Machine) followMarks(ticks []halves) {
	var marking []*activation
	add := func(a *activation) {
		if a.marksBefore == nil {
			a.marksBefore = map[ssa.Instruction]value{}
			marking = append(marking, a)
		}
	}
	for e := range m.marks {
		add(e.in)
	}
	for i := 0; i < len(marking); i++ {
		for _, c := range marking[i].callers {
			add(c.site.in)
		}
	}
	for changed := true; changed; {
		changed = false
		for _, a := range marking {
			changed = m.summarizeMarks(a) || changed
		}
	}

	var queue []*activation
	for _, h := range ticks {
		m.enterTick(h)
		queue = slices.Concat(queue, h.steps, h.decides)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, calls := range queue[0].calls {
			for _, c := range calls {
				entry := c.callee.entry.with(m.marksEntering(c))
				if len(entry) > len(c.callee.entry) {
					c.callee.entry = entry
					queue = append(queue, c.callee)
				}
			}
		}
	}
}

// enterTick gives Step no mark to begin with, and Decide the marks that Step leaves.
func (m *Machine) enterTick(h halves) {
	none := m.of(meaning{kind: unmarked})
	for _, step := range h.steps {
		step.entry = step.entry.with(none)
		left := none
		if step.marksBefore != nil {
			left = inherit(step.exit, none)
		}
		for _, decide := range h.decides {
			decide.entry = decide.entry.with(left)
		}
	}
}

// summarizeMarks makes one pass over a function, and reports whether it learned anything.
func (m *Machine) summarizeMarks(a *activation) (changed bool) {
	note := func(instr ssa.Instruction, marks value) value {
		before := a.marksBefore[instr]
		a.marksBefore[instr] = before.with(marks)
		changed = changed || len(a.marksBefore[instr]) > len(before)
		return a.marksBefore[instr]
	}
	note(a.fn.Blocks[0].Instrs[0], m.of(meaning{kind: inherited}))
	for _, block := range a.fn.DomPreorder() {
		var marks value
		for _, instr := range block.Instrs {
			marks = m.marksAfter(event{a, instr}, note(instr, marks))
			if _, returns := instr.(*ssa.Return); returns {
				a.exit = a.exit.with(marks)
			}
		}
		for _, next := range block.Succs {
			note(next.Instrs[0], marks)
		}
	}
	return changed
}

func (m *Machine) marksAfter(e event, before value) (after value) {
	if _, isCall := e.instr.(*ssa.Call); !isCall || len(before) == 0 {
		return before
	}
	if names, isMark := m.marks[e]; isMark {
		if len(names) == 0 {
			return m.of(meaning{kind: unknownText})
		}
		return names
	}
	calls := e.in.calls[e.instr]
	if len(calls) == 0 {
		return before
	}
	for _, c := range calls {
		if c.callee.marksBefore == nil {
			after = after.with(before)
		} else {
			after = after.with(inherit(c.callee.exit, before))
		}
	}
	return after
}

// inherit puts the marks of a caller in place of the inherited one.
func inherit(marks, callers value) value {
	i := slices.IndexFunc(marks, func(r *referent) bool { return r.kind == inherited })
	if i < 0 {
		return marks
	}
	return slices.Delete(slices.Clone(marks), i, i+1).with(callers)
}

// marksAt returns the marks under which an instruction can run. There are none outside a tick.
func (m *Machine) marksAt(e event) value {
	if e.in.marksBefore == nil || e.in.phase != tick {
		return e.in.entry
	}
	if _, deferred := e.instr.(*ssa.Defer); deferred {
		return inherit(e.in.exit, e.in.entry)
	}
	return inherit(e.in.marksBefore[e.instr], e.in.entry)
}

// marksEntering returns the marks under which a call is made. A loop over a table of systems may be under any of their
// names, but calls each function only under the name in its own row.
func (m *Machine) marksEntering(c call) value {
	marks := m.marksAt(c.site)
	own := slices.DeleteFunc(slices.Clone(marks), func(mark *referent) bool { return !names(mark, c.via) })
	if len(own) > 0 {
		return own
	}
	return marks
}

func names(mark, callee *referent) bool {
	sameRow := mark.row != row{} && mark.row == callee.row
	isKey := callee.row.key != "" && callee.row.key == mark.text
	sameBox := mark.row.box != nil && mark.row.box == callee.place
	return sameRow || isKey || sameBox
}

// rank returns the index of the first of the systems under which e can run, their number if it runs under a name that
// is computed, or -1. With no systems given, the whole tick has rank 0.
func (m *Machine) rank(e event, systems []string) int {
	marks := m.marksAt(e)
	for i, system := range systems {
		if slices.ContainsFunc(marks, func(mark *referent) bool { return mark.kind != unknownText && systemName(mark) == system }) {
			return i
		}
	}
	anyWillDo := len(systems) == 0 && len(marks) > 0
	if anyWillDo || slices.ContainsFunc(marks, func(mark *referent) bool { return mark.kind == unknownText }) {
		return len(systems)
	}
	return -1
}

func systemName(mark *referent) string {
	if mark.text == "" {
		return desync.Unmarked
	}
	return mark.text
}

// Marks returns the names that a tick can give to Frame.Mark.
func (m *Machine) Marks() (s Setting) {
	s.Texts = []string{desync.Unmarked}
	for _, marks := range m.marks {
		s.Computed = s.Computed || len(marks) == 0
		for _, mark := range marks {
			s.Texts = append(s.Texts, mark.text)
			s.Computed = s.Computed || mark.kind == unknownText
		}
	}
	return s
}
