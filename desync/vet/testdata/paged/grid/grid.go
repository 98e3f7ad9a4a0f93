// Package grid hides a Paged from the game that uses it.
package grid

import "github.com/isotick/isotick/kernel"

type Tile struct{ Heat int32 }

type Grid struct{ tiles kernel.Paged[Tile] }

func (g *Grid) Look(i int) *Tile   { return g.tiles.Peek(i) }
func (g *Grid) Change(i int) *Tile { return g.tiles.Edit(i) }

func Begin(f *kernel.Frame[int8]) { f.Mark("grid") }
