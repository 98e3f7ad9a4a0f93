package kernel_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/leanovate/gopter/gen"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func played(t testing.TB, seed uint64, inputs []uint8) (*kernel.Sim[world, uint8], []byte) {
	s := start(t, worldGame, kernel.Match{Seats: 3, Seed: seed, Options: []byte("cave")})
	for _, in := range inputs {
		s.SetPresent(2, in%2 == 0)
		s.Step([]uint8{in, 1, 3})
	}
	data, err := s.MarshalBinary()
	testkit.OK(t, err)
	return s, data
}

func TestSnapshotLoadsIntoASimOfAnotherMatch(t *testing.T) {
	check(t, func(seed uint64, inputs []uint8) bool {
		s, data := played(t, seed, inputs)
		other := start(t, worldGame, kernel.Match{Seats: 1})
		other.Step(nil)
		state := other.State()
		loaded, err := kernel.Load(worldGame, data)
		if err != nil || other.UnmarshalBinary(data) != nil || other.Hash() != s.Hash() {
			return false
		}
		for _, sim := range []*kernel.Sim[world, uint8]{s, other, loaded} {
			sim.Step([]uint8{1, 2, 3})
		}
		return other.Hash() == s.Hash() && loaded.Hash() == s.Hash() && string(state.Stage) == "cave" && other.Match().Seed == seed
	}, gen.UInt64(), gen.SliceOf(gen.UInt8()))
}

func TestDamagedSnapshotChangesNothing(t *testing.T) {
	_, data := played(t, 1, []uint8{1, 2, 3})
	s, _ := played(t, 2, []uint8{5})
	before := s.Hash()
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 0x10
		resealed := snapshot.Seal(slices.Clone(data[:min(i, len(data)-9)]), 0)
		for _, bad := range [][]byte{flipped, data[:i], resealed} {
			if s.UnmarshalBinary(bad) == nil || s.Hash() != before || s.Match().Seed != 2 {
				t.Fatalf("damage at byte %d was accepted, or changed the simulation", i)
			}
		}
	}
}

func TestSnapshotOfAnotherBuildIsRefused(t *testing.T) {
	_, data := played(t, 1, nil)
	g := worldGame
	g.Version = "2"
	_, err := kernel.Load(g, data)
	testkit.WantError(t, err, `version "1"`, `version "2"`, "kernel.Migrate")

	g = worldGame
	g.Init = func(w *world, _ kernel.Match) error { w.Stage = []byte("modded"); return nil }
	_, err = kernel.Load(g, data)
	testkit.WantError(t, err, "const data", "kernel.Migrate")

	g.Init = func(*world, kernel.Match) error { panic("bad options") }
	_, err = kernel.Load(g, data)
	testkit.WantError(t, err, "bad options")

	other := game(func(*int, *kernel.Frame[uint8]) {})
	other.Name, other.Version = g.Name, g.Version
	_, err = kernel.Load(other, data)
	testkit.WantError(t, err, "state type", "kernel.Migrate")

	testkit.WantError(t, new(kernel.Sim[int, int]).UnmarshalBinary(data), "Load")
}

// savedWith returns a snapshot that says who held each seat.
func savedWith[S, I any](sim *kernel.Sim[S, I], holders ...string) []byte {
	var frozen snapshot.Frozen
	testkit.Must(0, control.Of(sim).Storage.Save(&frozen, holders))
	return frozen.Bytes()
}

// bare returns a snapshot of format 1.
func bare[S, I any](sim *kernel.Sim[S, I]) []byte {
	var frozen snapshot.Frozen
	testkit.Must(0, control.Of(sim).Storage.Freeze(&frozen))
	return frozen.Bytes()
}

func TestHoldersSurviveALoadAndStayOutOfHashesAndKeyframes(t *testing.T) {
	sim, anonymous := played(t, 1, []uint8{1, 2})
	held := savedWith(sim, "ann", "", "cy")
	sameMatch, otherMatch := sim.Clone(), start(t, worldGame, kernel.Match{Seats: 1})
	testkit.OK(t, sameMatch.UnmarshalBinary(held))
	testkit.OK(t, otherMatch.UnmarshalBinary(held))
	loaded := testkit.Must(kernel.Load(worldGame, held))
	for name, s := range map[string]*kernel.Sim[world, uint8]{"Load": loaded, "Clone": loaded.Clone(), "same match": sameMatch, "other match": otherMatch} {
		if !bytes.Equal(testkit.Must(s.MarshalBinary()), held) {
			t.Errorf("%s: the holders are lost", name)
		}
		if s.Hash() != sim.Hash() || !bytes.Equal(bare(s), bare(sim)) {
			t.Errorf("%s: the holders change the hash or the keyframe", name)
		}
	}
	testkit.OK(t, loaded.UnmarshalBinary(anonymous))
	for _, s := range []*kernel.Sim[world, uint8]{sim, loaded} {
		if !bytes.Equal(testkit.Must(s.MarshalBinary()), anonymous) {
			t.Error("a simulation has the holders of another snapshot")
		}
	}
	testkit.WantError(t, control.Of(sim).Storage.Save(new(snapshot.Frozen), []string{"ann"}), "1 holders for 3 seats")
}

// cells saves itself, and can load only into what Init built.
type cells struct{ bytes []byte }

func (c *cells) AppendState(b []byte) []byte { return append(b, c.bytes...) }

func (c *cells) LoadState(b []byte) error {
	if c.bytes == nil {
		c.bytes = make([]byte, len(b))
	}
	if copy(c.bytes, b) != len(b) {
		return errors.New("built for a smaller match")
	}
	return nil
}

func TestSelfSavingStateIsBuiltForItsMatch(t *testing.T) {
	g := game(func(c *cells, _ *kernel.Frame[int]) { c.bytes[0]++ })
	g.Init = func(c *cells, m kernel.Match) error { c.bytes = make([]byte, m.Seats); return nil }
	big, small := start(t, g, kernel.Match{Seats: 4}), start(t, g, kernel.Match{Seats: 1})
	big.Step(nil)
	data, _ := big.Clone().MarshalBinary()
	if err := small.UnmarshalBinary(data); err != nil || small.Hash() != big.Hash() {
		t.Fatal(err, small.State())
	}
}

// The checksum is added after mutation, so that the fuzzer reaches the state, and tables that no Add could have built.
func FuzzLoad(f *testing.F) {
	_, data := played(f, 1, []uint8{1, 2, 3, 5, 7})
	body := data[:len(data)-8]
	for i := len(body) / 2; i < len(body); i++ {
		b := slices.Clone(body)
		b[i] ^= 0x41
		f.Add(b)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s, err := kernel.Load(worldGame, snapshot.Seal(slices.Clone(body), 0))
		if err != nil {
			return
		}
		c := s.Clone()
		for range 3 {
			s.Step([]uint8{1, 3})
			c.Step([]uint8{1, 3})
		}
		if s.Hash() != c.Hash() {
			t.Error("a clone went its own way")
		}
	})
}
