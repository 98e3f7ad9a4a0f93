// Package defs holds the const data of package constant, and helpers for it.
package defs

import (
	"iter"
	"slices"

	"github.com/isotick/isotick/kernel"
)

type Def struct {
	HP   int32
	Tags []int32
}

// Clone is a deep copy.
func (d Def) Clone() Def {
	d.Tags = slices.Clone(d.Tags)
	return d
}

func (d *Def) Buff()          { d.HP++ }
func (d Def) Retag()          { d.Tags[0] = 1 }
func (d Def) Stronger() Def   { d.HP++; return d }
func (d *Def) Hurt(hp *int32) { *hp -= d.HP }

type Rules struct {
	Defs   []Def
	ByName map[string]*Def
	Cache  []int32 `isotick:"-"`
}

func (r *Rules) Def(i int) *Def { return &r.Defs[i] }

func (r *Rules) All() iter.Seq2[int, *Def] {
	return func(yield func(int, *Def) bool) {
		for i := range r.Defs {
			if !yield(i, &r.Defs[i]) {
				return
			}
		}
	}
}

func Each[T any](list []T, visit func(*T)) {
	for i := range list {
		visit(&list[i])
	}
}

func Raise(n *int32) { *n++ }

type Base struct {
	Shared *Rules `isotick:"const"`
}

func (b *Base) First() *Def { return b.Shared.Def(0) }
func (b *Base) Spoil()      { b.Shared.Defs[0].HP = 0 }
func (b *Base) Fill()       { b.Shared = &Rules{} }

func NewGame(begin func(*Base, kernel.Match) error, step func(*Base, *kernel.Frame[int])) kernel.Game[Base, int] {
	return kernel.Game[Base, int]{Init: begin, Step: step}
}
