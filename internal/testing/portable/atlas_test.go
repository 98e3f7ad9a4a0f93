package portable

import (
	"os"
	"testing"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// parcel has padding, and a size in memory that depends on the platform. Its encoding takes 20 bytes, so a page holds 32.
type parcel struct {
	Owned  bool
	Value  int
	Height int16
	Wet    bool
	Seen   uint64
}

// atlas has Paged fields whose pages are hashed as they lie in memory on some platforms, and on none.
type atlas struct {
	Rand    kernel.Rand
	Parcels kernel.Paged[parcel]
	Heat    [2]kernel.Paged[uint16]
	Counts  kernel.Paged[int]
	Flags   kernel.Paged[bool]
	Unused  kernel.Paged[uint8]
	Sum     int64
}

// atlasParcels fill 257 pages and a part of another, so their tree has three levels above the leaves.
const atlasParcels = 257*32 + 5

var atlasGame = kernel.Game[atlas, uint8]{
	Name: "atlas", Version: "1", TickRate: 30,
	Init: func(s *atlas, m kernel.Match) error {
		s.Rand = kernel.NewRand(m.Seed)
		s.Parcels.Resize(atlasParcels)
		s.Heat[0].Resize(700)
		s.Heat[1].Resize(513)
		s.Flags.Resize(1025)
		*s.Parcels.Edit(atlasParcels - 1) = parcel{true, -1, -2, true, 1 << 63}
		return nil
	},
	Step: func(s *atlas, f *kernel.Frame[uint8]) {
		for _, in := range f.Inputs {
			p := s.Parcels.Edit(s.Rand.IntN(atlasParcels))
			p.Owned, p.Wet = !p.Owned, in&1 != 0
			p.Value -= int(in) << 16
			p.Height += int16(in) - 300
			p.Seen = s.Rand.Uint64()
			*s.Heat[0].Edit(s.Rand.IntN(s.Heat[0].Len())) += uint16(in) * 129
			*s.Flags.Edit(s.Flags.Len() - 1 - int(in)) = p.Owned
		}
		s.Heat[0].Swap(&s.Heat[1])
		if f.Tick == 20 {
			s.Heat[1].CopyFrom(&s.Heat[0])
		}
		s.Counts.Resize(100 + s.Rand.IntN(200))
		*s.Counts.Edit(s.Rand.IntN(s.Counts.Len())) = -int(f.Tick)
		s.Sum += int64(s.Counts.At(99)) + int64(s.Parcels.Peek(s.Rand.IntN(atlasParcels)).Value)
	},
}

func TestPagedIsHashedAndSavedAlikeEverywhere(t *testing.T) {
	sameEverywhere(t, atlasGame, kernel.Match{Seats: 2, Seed: 3}, 120,
		func(_ *atlas, seat kernel.Seat, t kernel.Tick) uint8 { return uint8(arena.Noise(1, seat, t)) })

	// The pinned hash is also the one that the encoding alone gives, by the definition of the tree.
	snapshot := testkit.Must(os.ReadFile("testdata/atlas.snapshot"))
	defined := testkit.Must(capture.Rehash(testkit.Must(schema.For[atlas]()).Description(), snapshot))
	if hash := testkit.Must(kernel.Load(atlasGame, snapshot)).Hash(); hash != defined.Hash {
		t.Errorf("the snapshot loads with the hash %016x, and its encoding has %016x", hash, defined.Hash)
	}
}
