// Package ecs is a world that saves itself as plain data, whose fields are not named as its own are.
package ecs

import (
	"unsafe"

	"github.com/isotick/isotick/kernel"
)

type Heat struct{ Now, Peak int32 }

type Charge struct{ Left int32 }

type Body struct{ Mass, Spin int32 }

type particle struct{ life, size int32 }

type column[T any] struct{ values []T }

type World struct {
	_         kernel.SavedAs[Plain]
	particles []*particle
	columns   map[string]any
	charges   unsafe.Pointer
	bodies    kernel.Table[Body]
}

type Row struct{ Life, Size int32 }

type Plain struct {
	Rows    []Row
	Heats   []Heat
	Charges []Charge
	Bodies  kernel.Table[Body]
}

func (w *World) Begin() {
	w.columns = map[string]any{"heat": &column[Heat]{make([]Heat, 1)}}
	w.charges = unsafe.Pointer(new(Charge))
	w.particles = []*particle{{}}
}

func columnOf[T any](w *World, name string) []T { return w.columns[name].(*column[T]).values }

func component[T any](base unsafe.Pointer) *T { return (*T)(base) }

func (w *World) Run() {
	for _, p := range w.particles {
		p.life-- // weather: World.Rows[0].Life
		p.size++ // weather: World.Rows[0].Size
	}
	heats := columnOf[Heat](w, "heat")
	heats[0].Now++                      // weather: World.Heats[0].Now
	heats[0].Peak++                     // weather: World.Heats[0].Peak
	component[Charge](w.charges).Left-- // weather: World.Charges[0].Left
	for _, b := range w.bodies.All() {
		b.Mass++ // weather: World.Bodies.Items[0].Mass
		b.Spin++ // weather: World.Bodies.Items[0].Spin
	}
}

func (w *World) Spawn() {
	w.particles = append(w.particles, new(particle)) // spawn: World.Rows
}

func (w *World) ExportState(to *Plain) {
	to.Rows = to.Rows[:0]
	for _, p := range w.particles {
		to.Rows = append(to.Rows, Row{Life: p.life, Size: p.size})
	}
	to.Heats = append(to.Heats[:0], columnOf[Heat](w, "heat")...)
	to.Charges = append(to.Charges[:0], *component[Charge](w.charges))
	kernel.Copy(&to.Bodies, &w.bodies)
}

func (w *World) ImportState(*Plain) error { return nil }
