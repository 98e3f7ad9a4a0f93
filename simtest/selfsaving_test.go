package simtest_test

import (
	"strings"
	"testing"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

// list reuses its memory in LoadState.
type list struct{ items []byte }

func (l *list) AppendState(b []byte) []byte { return append(b, l.items...) }
func (l *list) LoadState(b []byte) error    { l.items = append(l.items[:0], b...); return nil }

// chain is a graph, so the library cannot give it memory of its own.
type chain struct{ head *link }

type link struct {
	value byte
	next  *link
}

func newChain(value byte) chain { return chain{&link{value: value, next: new(link)}} }

func (c *chain) AppendState(b []byte) []byte { return append(b, c.head.value) }
func (c *chain) LoadState(b []byte) error    { c.head.value = b[0]; return nil }

// tally shares a table that nothing writes, and forgets a field.
type tally struct {
	steps      []byte
	kept, lost byte
}

func (c *tally) AppendState(b []byte) []byte { return append(b, c.kept) }
func (c *tally) LoadState(b []byte) error    { c.kept = b[0]; return nil }

func pressed(f *padFrame) bool { return f.Inputs[0].X == -93 }

func TestSelfSavingValuesCopiedByAssignment(t *testing.T) {
	chains := func(s *[2]chain) { *s = [2]chain{newChain(1), newChain(2)} }
	t.Run("a swap-remove", finds(rules(chains, func(s *[2]chain, f *padFrame) {
		if pressed(f) {
			s[0] = s[1]
		}
	}), "[0]", simtest.OwnMemory))

	type routed struct {
		Routes  []chain `isotick:"const"`
		Current chain
	}
	t.Run("const data", finds(rules(func(s *routed) { *s = routed{[]chain{newChain(1)}, newChain(2)} }, func(s *routed, f *padFrame) {
		if pressed(f) {
			s.Current = s.Routes[0]
		}
	}), "Routes[0].head.value", simtest.OwnMemory))

	t.Run("a write by Step", finds(rules(func(s *[2]list) { *s = [2]list{{[]byte{1}}, {[]byte{2}}} }, func(s *[2]list, f *padFrame) {
		s[0].items[0]++
		if pressed(f) {
			s[0] = s[1]
		}
	}), "[1]", simtest.OwnMemory))

	t.Run("a table is not blamed", finds(rules(func(s *[2]tally) {
		s[0].steps = []byte{1}
		s[1] = s[0]
	}, func(s *[2]tally, _ *padFrame) {
		s[0].kept = s[0].lost
		s[0].lost += s[0].steps[0]
	}), "[0]", simtest.Restore))

	t.Run("a default", func(t *testing.T) {
		standard := newChain(1)
		g := rules(func(s *chain) { *s = standard }, func(s *chain, _ *padFrame) { *s = newChain(2) })
		f := failure(t, suite(t, g))
		blamesInit := f.Property == simtest.OwnMemory && f.System == "Init"
		if !blamesInit || !strings.Contains(f.Error(), "by assignment") || standard.head.value != 1 {
			t.Errorf("got %q in %q, and the default is %d", f.Property, f.System, standard.head.value)
		}
	})
}

func TestSelfSavingValuesThatOwnTheirMemoryPass(t *testing.T) {
	type state struct {
		Routes  []list `isotick:"const"`
		Current list
		Lists   [2]list
		Chains  [2]chain
	}
	routes := []list{{[]byte{1}}, {[]byte{2}}}
	s := suite(t, rules(func(s *state) {
		*s = state{routes, routes[0], [2]list{{[]byte{3}}, {[]byte{4}}}, [2]chain{newChain(5), newChain(6)}}
	}, func(s *state, f *padFrame) {
		s.Current = s.Routes[f.Inputs[0].Buttons%2]
		s.Lists[0], s.Lists[1] = s.Lists[1], list{[]byte{byte(f.Inputs[0].X)}}
		s.Chains[0], s.Chains[1] = s.Chains[1], s.Chains[0]
		s.Chains[0].head.value++
	}))
	s.Runs, s.Ticks = 7, 60
	s.Check(t)
}

// herd saves itself as its ages, and forgets how many were born.
type herd struct {
	_    kernel.SavedAs[herdData]
	ages []uint8
	born uint8
}

type herdData struct{ Ages []uint8 }

func (h *herd) ExportState(to *herdData) { to.Ages = append(to.Ages[:0], h.ages...) }

func (h *herd) ImportState(from *herdData) error {
	h.ages = append(h.ages[:0], from.Ages...)
	return nil
}

func TestValuesSavedAsPlainDataAreBlamedByField(t *testing.T) {
	herds := func(s *[2]herd) { s[0].ages, s[1].ages = []uint8{1, 2}, []uint8{3, 4} }
	t.Run("a forgotten field", finds(rules(herds, func(s *[2]herd, _ *padFrame) {
		s[1].born++
		s[1].ages[1] = s[1].born
	}), "[1].Ages[1]", simtest.Restore))

	t.Run("an assignment", finds(rules(herds, func(s *[2]herd, f *padFrame) {
		s[0].ages[0]++
		if pressed(f) {
			s[0] = s[1]
		}
	}), "[1].Ages[0]", simtest.OwnMemory))

	t.Run("no fault", func(t *testing.T) {
		s := suite(t, rules(herds, func(s *[2]herd, f *padFrame) { s[0].ages = append(s[0].ages[1:], uint8(f.Inputs[0].X)) }))
		s.Runs, s.Ticks = 3, 60
		s.Check(t)
	})
}
