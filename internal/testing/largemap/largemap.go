// Package largemap is the large-state workload: a map of 4-byte cells, of which each tick writes a hundred at random.
package largemap

import "github.com/isotick/isotick/kernel"

// The workload's figures.
const (
	Size         = 32 << 20 // bytes in the map
	Writes       = 100      // on each tick
	RingSize     = 9        // snapshots that a rollback keeps
	RestoreEvery = 6        // ticks between two restores

	cellSize = 4
)

// Paged is the state with a kernel.Paged.
type Paged struct {
	Rand  kernel.Rand `isotick:"secret"`
	Cells kernel.Paged[uint32]
}

// Plain is the same state with a slice.
type Plain struct {
	Rand  kernel.Rand
	Cells []uint32
}

// Input is added to each cell that a tick writes.
type Input struct{ Paint uint8 }

// PagedGame returns the game on a map of so many bytes of noise.
func PagedGame(size int) kernel.Game[Paged, Input] {
	return kernel.Game[Paged, Input]{
		Name: "world", Version: "paged", TickRate: 60,
		Init: func(s *Paged, m kernel.Match) error {
			s.Rand = kernel.NewRand(m.Seed)
			s.Cells.Resize(size / cellSize)
			for i := range s.Cells.Len() {
				*s.Cells.Edit(i) = uint32(s.Rand.Uint64())
			}
			return nil
		},
		Step: func(s *Paged, f *kernel.Frame[Input]) {
			paint := paintOf(f)
			for range Writes {
				//isotick:ignore no client predicts the map, which only a server's writes change
				*s.Cells.Edit(s.Rand.IntN(s.Cells.Len())) += paint
			}
		},
	}
}

// PlainGame is PagedGame with a slice. Its cells have the same values.
func PlainGame(size int) kernel.Game[Plain, Input] {
	return kernel.Game[Plain, Input]{
		Name: "world", Version: "plain", TickRate: 60,
		Init: func(s *Plain, m kernel.Match) error {
			s.Rand = kernel.NewRand(m.Seed)
			s.Cells = make([]uint32, size/cellSize)
			for i := range s.Cells {
				s.Cells[i] = uint32(s.Rand.Uint64())
			}
			return nil
		},
		Step: func(s *Plain, f *kernel.Frame[Input]) {
			paint := paintOf(f)
			for range Writes {
				s.Cells[s.Rand.IntN(len(s.Cells))] += paint
			}
		},
	}
}

func paintOf(f *kernel.Frame[Input]) uint32 {
	paint := uint32(1)
	for _, in := range f.Inputs {
		paint += uint32(in.Paint)
	}
	return paint
}
