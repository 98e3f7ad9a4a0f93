package flow

import (
	"context"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Game is a kernel.Game that the program makes.
type Game struct {
	Name, Version Setting
	State         types.Type
	place         *place
}

// Setting is what a string may be.
type Setting struct {
	Texts    []string
	Computed bool // it may also be something that only a run would show
}

// Allows reports whether the string can be s.
func (t Setting) Allows(s string) bool { return t.Computed || slices.Contains(t.Texts, s) }

// Start analyzes the program's initializers and constructors.
func (p *Program) Start(ctx context.Context) *Machine {
	m := &Machine{
		Program:     p,
		referents:   map[meaning]value{},
		roots:       map[rootKey]*place{},
		plain:       map[types.Type]bool{},
		reads:       map[event]value{},
		writes:      map[writeKey]*write{},
		activations: map[activationKey]*activation{},
		clones:      map[*ssa.Function]int{},
		ended:       &place{typ: types.Typ[types.Bool]},
		exports:     map[*place]*place{},
		marks:       map[event]value{},
		controllers: map[*ssa.BasicBlock][]ssa.Instruction{},
	}
	for _, pkg := range p.own {
		m.initialize(p.ssa.Package(pkg.Types))
	}
	m.settle(ctx)
	for _, fn := range p.constructors() {
		if m.clones[fn] == 0 {
			m.start(meaning{fn: fn}, setup)
			m.settle(ctx)
		}
	}
	return m
}

// Games returns every variable and field that holds a game with a Step. One game is often in several.
func (m *Machine) Games() (games []Game) {
	for _, p := range m.reachable(m.variables) {
		state := stateOf(p.typ)
		if state != nil && isAggregate(p.typ) && len(m.callbacks(p, "Step")) > 0 {
			games = append(games, Game{m.setting(p, "Name"), m.setting(p, "Version"), state, p})
		}
	}
	return games
}

func (m *Machine) field(game *place, name string) value {
	if p := game.part(name); p != nil {
		return m.contents(p)
	}
	return nil
}

func (m *Machine) setting(game *place, name string) (s Setting) {
	for _, r := range m.field(game, name) {
		if r.kind == text {
			s.Texts = append(s.Texts, r.text)
		} else {
			s.Computed = true
		}
	}
	s.Computed = s.Computed || len(s.Texts) == 0
	return s
}

func (m *Machine) callbacks(game *place, name string) (callbacks []meaning) {
	for _, r := range m.field(game, name) {
		if r.kind == function && m.hasBody(r.fn) {
			callbacks = append(callbacks, r.meaning)
		}
	}
	return callbacks
}

// halves is what the library calls on each tick of one game.
type halves struct{ steps, decides []*activation }

// Play analyzes the Init, Step and Decide of games that have one state type. It is called once, before [Machine.Trace].
func (m *Machine) Play(ctx context.Context, games []Game) {
	m.state = &place{typ: games[0].State, inState: true, preset: true}
	var ticks []halves
	for _, g := range games {
		for _, fn := range m.callbacks(g.place, "Init") {
			m.start(fn, setup, m.refer(m.state))
		}
		ticks = append(ticks, m.startTick(g))
	}
	m.settle(ctx)
	m.followMarks(ticks)
}

// startTick starts a game's Step, and its Decide on the frame that Step has had.
func (m *Machine) startTick(g Game) (h halves) {
	var frame value
	for _, fn := range m.callbacks(g.place, "Step") {
		step := m.start(fn, tick, m.refer(m.state))
		frame = frame.with(m.valueOf(step, step.fn.Params[1]))
		h.steps = append(h.steps, step)
	}
	for _, fn := range m.callbacks(g.place, "Decide") {
		h.decides = append(h.decides, m.start(fn, tick, m.refer(m.state), frame))
	}
	return h
}

// Packages returns the paths of the packages whose code a tick can run, or whose variables it uses.
func (m *Machine) Packages() map[string]bool {
	paths := map[string]bool{}
	seen := map[*ssa.Function]bool{}
	for _, a := range m.all {
		if a.phase != tick || seen[a.fn] {
			continue
		}
		seen[a.fn] = true
		if declared := enclosing(a.fn); declared.Pkg != nil {
			paths[declared.Pkg.Pkg.Path()] = true
		}
		for e := range a.events() {
			for _, operand := range e.instr.Operands(nil) {
				if variable, ok := (*operand).(*ssa.Global); ok {
					paths[variable.Pkg.Pkg.Path()] = true
				}
			}
		}
	}
	return paths
}

// enclosing returns the declared function in which fn is written.
func enclosing(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Origin() != nil {
		return fn.Origin()
	}
	return fn
}

// Blind returns the developer's calls, under the given systems, of function or interface values that were never seen
// being made. What those calls write is missing from a trace.
func (m *Machine) Blind(systems []string) (lines []Line) {
	for _, a := range m.all {
		for e := range a.events() {
			instr, isCall := e.instr.(ssa.CallInstruction)
			if !isCall || a.phase != tick || !m.owns(e.pos()) || !m.isBlind(a, instr.Common()) {
				continue
			}
			if line := m.line(e.pos()); m.rank(e, systems) >= 0 && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// isBlind reports whether a call has no known callee, and is given something through which it could write.
func (m *Machine) isBlind(a *activation, call *ssa.CallCommon) bool {
	_, isBuiltin := call.Value.(*ssa.Builtin)
	hasCallee := slices.ContainsFunc(m.valueOf(a, call.Value), func(r *referent) bool { return r.fn != nil || r.place != nil })
	getsState := slices.ContainsFunc(call.Args, func(arg ssa.Value) bool {
		inState := slices.ContainsFunc(m.valueOf(a, arg).places(), func(p *place) bool { return p.inState })
		return inState && targetType(arg.Type()) != nil
	})
	return !isBuiltin && !hasCallee && getsState
}
