package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// slicer searches backward from some writes, breadth first, for the instructions and the places that they depend on.
type slicer struct {
	*Machine
	// dataOnly leaves out the conditions under which code runs, and how it finds its addresses.
	dataOnly bool
	// follows says whether a write may be the one that a read of the place sees.
	follows func(*write, *place) bool

	seen    map[dependency]bool
	reached []reached // nearest first
}

// dependency is a place, or else an instruction.
type dependency struct {
	place *place
	event
	// ascends says that the search may go on into callers. It does not after it has entered a function by its results,
	// since it then follows the arguments of that one call.
	ascends bool
	// onlyRuns says that it matters whether the instruction runs, and not what it is given.
	onlyRuns bool
}

type reached struct {
	dependency
	distance int
	reader   event // of a place
}

func (s *slicer) add(d dependency, from reached) {
	if !s.seen[d] {
		s.seen[d] = true
		s.reached = append(s.reached, reached{d, from.distance + 1, from.event})
	}
}

func (s *slicer) search(starts []dependency) []reached {
	s.seen = map[dependency]bool{}
	for _, start := range starts {
		s.add(start, reached{})
	}
	for i := 0; i < len(s.reached); i++ {
		if r := s.reached[i]; r.place != nil {
			s.visitPlace(r)
		} else {
			s.visitInstruction(r)
		}
	}
	return s.reached
}

func (s *slicer) visitPlace(r reached) {
	r.event = r.reader
	for w, steps := range r.place.covering() {
		if !s.follows(w, r.place) {
			continue
		}
		s.add(dependency{event: w.event, ascends: true}, r)
		for _, source := range w.sources(steps) {
			s.add(dependency{place: source}, reached{dependency: dependency{event: w.event}, distance: r.distance})
		}
	}
	if isAggregate(r.place.typ) {
		for _, part := range r.place.parts {
			s.add(dependency{place: part}, r)
		}
	}
}

func (s *slicer) visitInstruction(r reached) {
	if !s.dataOnly {
		s.visitConditions(r)
	}
	if r.onlyRuns {
		return
	}
	for _, operand := range s.operands(r.event) {
		s.visitValue(r.in, operand, r)
	}
	for _, p := range s.reads[r.event].places() {
		s.add(dependency{place: p}, r)
	}
	for _, c := range r.in.calls[r.instr] {
		for _, block := range c.callee.fn.Blocks {
			if last, ok := terminator(block).(*ssa.Return); ok {
				s.add(dependency{event: event{c.callee, last}, ascends: s.dataOnly}, r)
			}
		}
	}
}

func (s *slicer) visitConditions(r reached) {
	for _, branch := range s.controlling(r.instr.Block()) {
		s.add(dependency{event: event{r.in, branch}, ascends: r.ascends}, r)
	}
	if _, merges := r.instr.(*ssa.Phi); merges {
		for _, from := range r.instr.Block().Preds {
			s.add(dependency{event: event{r.in, terminator(from)}, ascends: r.ascends}, r)
		}
	}
	if instr, ok := r.instr.(ssa.CallInstruction); ok {
		s.visitValue(r.in, instr.Common().Value, r) // which function is called
	}
	for i := 0; r.ascends && i < len(r.in.callers); i++ {
		s.add(dependency{event: r.in.callers[i].site, ascends: true, onlyRuns: true}, r)
	}
}

func (s *slicer) operands(e event) (operands []ssa.Value) {
	if s.dataOnly {
		switch instr := e.instr.(type) {
		case *ssa.Store:
			return []ssa.Value{instr.Val}
		case *ssa.MapUpdate:
			return []ssa.Value{instr.Value}
		case *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Slice:
			return nil
		}
		if len(s.reads[e]) > 0 || len(e.in.calls[e.instr]) > 0 {
			return nil
		}
	}
	for _, operand := range e.instr.Operands(nil) {
		if *operand != nil && (!s.dataOnly || targetType((*operand).Type()) == nil) {
			operands = append(operands, *operand)
		}
	}
	return operands
}

func (s *slicer) visitValue(in *activation, v ssa.Value, r reached) {
	switch v := v.(type) {
	case *ssa.Parameter:
		for i := 0; r.ascends && i < len(in.callers); i++ {
			s.add(argumentFor(in.callers[i], v), r)
		}
	case ssa.Instruction:
		s.add(dependency{event: event{in, v}, ascends: r.ascends}, r)
	}
}

// argumentFor returns the instruction that computes what a call passes for a parameter, or else the call itself.
func argumentFor(c call, param *ssa.Parameter) dependency {
	args := c.site.instr.(ssa.CallInstruction).Common().Args
	params := c.callee.fn.Params
	// They are counted from the end, since an interface's receiver is not among the arguments.
	if i := slices.Index(params, param) + len(args) - len(params); i >= 0 {
		switch arg := args[i].(type) {
		case ssa.Instruction:
			return dependency{event: event{c.site.in, arg}, ascends: true}
		case *ssa.Const:
			return dependency{event: c.site, ascends: true, onlyRuns: true}
		}
	}
	return dependency{event: c.site, ascends: true}
}

func terminator(b *ssa.BasicBlock) ssa.Instruction { return b.Instrs[len(b.Instrs)-1] }

// controlling returns the branches that come before a block, and from which the function can return without running it.
func (m *Machine) controlling(b *ssa.BasicBlock) []ssa.Instruction {
	if branches, known := m.controllers[b]; known {
		return branches
	}
	returns := slices.DeleteFunc(slices.Clone(b.Parent().Blocks), func(last *ssa.BasicBlock) bool {
		_, isReturn := terminator(last).(*ssa.Return)
		return !isReturn || last == b
	})
	avoiding := leadingTo(returns, func(from, _ *ssa.BasicBlock) bool { return from != b })
	before := leadingTo([]*ssa.BasicBlock{b}, func(from, to *ssa.BasicBlock) bool { return !to.Dominates(from) })
	var branches []ssa.Instruction
	for _, block := range b.Parent().Blocks {
		if len(block.Succs) > 1 && before[block.Index] && avoiding[block.Index] {
			branches = append(branches, terminator(block))
		}
	}
	m.controllers[b] = branches
	return branches
}

// leadingTo returns the indexes of the blocks from which the allowed edges lead to one of the ends.
func leadingTo(ends []*ssa.BasicBlock, allowed func(from, to *ssa.BasicBlock) bool) map[int]bool {
	found := map[int]bool{}
	for queue := slices.Clip(ends); len(queue) > 0; queue = queue[1:] {
		found[queue[0].Index] = true
		for _, from := range queue[0].Preds {
			if !found[from.Index] && allowed(from, queue[0]) {
				found[from.Index] = true
				queue = append(queue, from)
			}
		}
	}
	return found
}
