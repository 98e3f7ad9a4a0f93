// Package constant writes to const data in many ways, and uses it soundly in ways that look alike.
package constant

import (
	"maps"
	"slices"

	"github.com/isotick/isotick/desync/vet/testdata/constant/defs"
	"github.com/isotick/isotick/kernel"
)

type Unit struct {
	HP   int32
	Def  *defs.Def // always points into the rules
	Tags []int32   // begins as a slice of the rules, and is copied before it changes
}

type effect interface {
	apply(*Unit)
	wear()
}

type poison struct{ doses int32 }

func (p *poison) apply(u *Unit) { u.HP -= p.doses }
func (p *poison) wear()         { p.doses-- }

type Tuning struct{ Speed int32 }

func (t *Tuning) hasten() { t.Speed++ }

type State struct {
	defs.Base
	*Tuning `isotick:"const"`
	Rules   *defs.Rules `isotick:"const"`
	Costs   [4]int32    `json:"-" isotick:"const"`
	Effects []effect    `isotick:"const"`
	Units   []Unit
	Own     []int32
}

var _ = kernel.Game[State, int]{Init: begin, Step: func(s *State, _ *kernel.Frame[int]) {
	direct(s)
	aliases(s)
	helpers(s)
	callbacks(s)
	tables(s)
	sound(s)
}}

func begin(s *State, _ kernel.Match) error {
	s.Rules = &defs.Rules{ByName: map[string]*defs.Def{}}
	s.Rules.Defs = append(s.Rules.Defs, defs.Def{})
	s.Rules.ByName["a"] = s.Rules.Def(0)
	s.Rules.Def(0).Buff()
	s.Fill()
	price(s)
	s.Units = append(s.Units, Unit{Def: s.Rules.Def(0), Tags: s.Rules.Def(0).Tags})
	return nil
}

func price(s *State) {
	s.Costs[0] = 1
	defs.Raise(&s.Costs[1])
}

func direct(s *State) {
	s.Rules.Defs[0].HP++              // want `^writes to const data State.Rules, .*Step -> constant.direct`
	s.Rules.ByName["b"] = nil         // want `const data State.Rules`
	s.Rules.ByName["a"].Tags[0] = 1   // want `const data State.Rules`
	*s.Rules = defs.Rules{}           // want `const data State.Rules`
	s.Rules = nil                     // want `const data State.Rules`
	s.Costs[1] = 2                    // want `const data State.Costs`
	s.Speed = 2                       // want `const data State.Tuning`
	s.Shared.Defs = nil               // want `const data Base.Shared`
	delete(s.Rules.ByName, "a")       // want `const data State.Rules`
	copy(s.Costs[:], s.Own)           // want `const data State.Costs`
	slices.Sort(s.Rules.Defs[0].Tags) // want `^slices.Sort writes to const data`
	_ = append(s.Costs[:0], s.Own...) // want `const data State.Costs`
}

type battle struct {
	rules *defs.Rules
	units []Unit
}

func newBattle(rules *defs.Rules, units []Unit) *battle { return &battle{rules: rules, units: units} }

func (b *battle) fight() {
	b.units[0].HP--
	b.rules.Defs[0].HP-- // want `const data State.Rules`
}

func aliases(s *State) {
	rules := s.Rules
	def := &rules.Defs[0]
	def.HP = 1 // want `const data State.Rules`
	for _, copied := range rules.Defs {
		copied.HP = 1
		copied.Tags[0] = 1 // want `const data State.Rules`
	}
	if found, ok := rules.ByName["a"]; ok {
		found.HP = 1 // want `const data State.Rules`
	}
	var chosen []*defs.Def
	chosen = append(chosen, def)
	chosen[0] = def
	chosen[0].HP = 1      // want `const data State.Rules`
	s.Units[0].Def.HP = 1 // want `const data State.Rules`
	switch e := s.Effects[0].(type) {
	case *poison:
		e.doses = 0 // want `const data State.Effects`
	}
	newBattle(s.Rules, s.Units).fight()
}

func (s *State) lookup(i int) (*Unit, *defs.Def) { return &s.Units[i], s.Rules.Def(i) }

func helpers(s *State) {
	defs.Raise(&s.Costs[0]) // want `^defs.Raise writes to const data State.Costs`
	s.Rules.Defs[0].Buff()  // want `^defs.Def.Buff writes to const data`
	s.Rules.Defs[0].Retag() // want `^defs.Def.Retag writes to const data`
	s.Rules.Def(0).HP = 1   // want `const data State.Rules`
	s.First().HP = 1        // want `const data Base.Shared`
	s.Spoil()               // want `const data Base.Shared, .* at .*defs.go`
	s.hasten()              // want `const data State.Tuning`
	s.Effects[0].wear()     // want `const data State.Effects`
	unit, def := s.lookup(0)
	unit.HP = 1
	def.HP = 1 // want `const data State.Rules`
}

func callbacks(s *State) {
	for _, def := range s.Rules.All() {
		def.HP = 1 // want `const data State.Rules`
	}
	for _, def := range slices.All(s.Rules.Defs) {
		def.Tags[0] = 1 // want `const data State.Rules`
	}
	defs.Each(s.Rules.Defs, func(def *defs.Def) {
		def.HP = 1 // want `const data State.Rules`
	})
	weaken := func(def *defs.Def) {
		def.HP-- // want `const data State.Rules`
	}
	weaken(s.Rules.Def(0))
}

func drain(r *defs.Rules, _ []Unit)    { r.Defs[0].HP-- }
func heal(r *defs.Rules, units []Unit) { units[0].HP = r.Defs[0].HP }

var (
	faulty = []func(*defs.Rules, []Unit){heal, drain}
	honest = []func(*defs.Rules, []Unit){heal}
)

func tables(s *State) {
	for _, system := range faulty {
		system(s.Rules, s.Units) // want `const data State.Rules`
	}
	honest[0](s.Rules, s.Units)
}

func sound(s *State) {
	def := s.Rules.Defs[0]
	def.HP++
	def.Buff()
	s.Units[0].HP = s.Rules.Defs[0].Stronger().HP
	s.Rules.Def(0).Hurt(&s.Units[0].HP)
	s.Effects[0].apply(&s.Units[0])
	s.Rules.Cache[0] = 1

	deep := s.Rules.Defs[0].Clone()
	deep.Tags[0] = 1
	tags := slices.Clone(s.Rules.Defs[0].Tags)
	slices.Sort(tags)
	tags = append([]int32(nil), s.Rules.Defs[0].Tags...)
	tags[0] = 1
	names := maps.Clone(s.Rules.ByName)
	delete(names, "a")
	costs := s.Costs
	costs[0] = 1
	copy(s.Own, s.Costs[:])

	u := &s.Units[0]
	u.Tags = slices.Clone(u.Tags)
	u.Tags[0] = 1
	u.Def = s.Rules.Def(1)
	defs.Each(s.Units, func(u *Unit) { u.HP = 1 })

	var ahead State
	ahead.Tuning = &Tuning{}
	future := new(State)
	future.Rules = s.Rules
}

var _ = defs.NewGame(
	func(b *defs.Base, _ kernel.Match) error { b.Shared = nil; return nil },
	func(b *defs.Base, _ *kernel.Frame[int]) {
		b.Shared = nil // want `const data Base.Shared`
	},
)
