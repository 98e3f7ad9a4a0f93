package simtest

import (
	"cmp"
	"encoding/binary"
	"errors"
	"flag"
	"math/rand"
	"testing"

	"github.com/isotick/isotick/internal/proptest/inputgen"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// Fuzz checks the properties on matches that go test -fuzz steers by coverage. It is New(g).Fuzz(f).
func Fuzz[S, I any](f *testing.F, g kernel.Game[S, I]) {
	f.Helper()
	New(g).Fuzz(f)
}

// Fuzz is the body of a fuzz test. The fuzzer's bytes are the generator's random numbers. Bot, Runs and Seed are unused,
// and [Network] and [FreshProcess] are left to Check. It lowers the default of -fuzzminimizetime to 10x.
func (s *Suite[S, I]) Fuzz(f *testing.F) {
	f.Helper()
	if err := limitMinimizing(); err != nil {
		f.Fatal(err)
	}
	for seed := range uint64(4) {
		r := kernel.NewRand(seed)
		var data []byte
		for range 64 << seed {
			data = binary.LittleEndian.AppendUint64(data, r.Uint64())
		}
		f.Add(seed, data)
	}
	f.Fuzz(func(t *testing.T, seed uint64, data []byte) {
		if err := s.fuzz(seed, data); err != nil {
			t.Fatal(err)
		}
	})
}

// limitMinimizing changes the default of -fuzzminimizetime. The fuzzer would spend a minute cutting down each input that
// reaches new code, and so hardly fuzz at all; a failure is shrunk here anyway.
func limitMinimizing() error {
	const name = "test.fuzzminimizetime"
	if f := flag.Lookup(name); f == nil || f.Value.String() != f.DefValue {
		return nil
	}
	return flag.Set(name, "10x")
}

// fuzzTicks keeps each try short, since the fuzzer gains more from many.
const fuzzTicks = 1000

func (s *Suite[S, I]) fuzz(seed uint64, data []byte) error {
	c, err := newChecker(s, seed)
	if err != nil {
		return err
	}
	length := cmp.Or(c.Ticks, fuzzTicks)
	p := plan{index: 2, length: length, least: length, repeats: 4, allowed: totalWork / 8}
	t, err := c.newMatch(seed, p, true)
	if err == nil {
		t.source = t.fuzzedPlayers(data)
		err = t.run(t.passes()...)
	}
	if f, ok := errors.AsType[*Failure](err); ok {
		f = t.report(f)
		f.fuzzed = true
		return f
	}
	return err
}

// The draws that change a seat. Saved corpora depend on these numbers.
const (
	comesOrGoes = 1
	newOwner    = 2
)

// fuzzedPlayers returns the source for a match that the fuzzer's bytes steer.
func (t *testCase[S, I]) fuzzedPlayers(data []byte) source[S, I] {
	bytes := &byteSource{data: data}
	r := rand.New(bytes)
	draw := t.drawer(&inputgen.Values{Rand: r})
	k := tick[I]{present: seats.First(t.match.Seats)}
	hold := 0 // ticks for which k is still repeated
	return func(*S, []byte) (tick[I], bool) {
		hold--
		if hold >= 0 {
			return k, true
		}
		if len(bytes.data) == 0 {
			return k, false
		}
		k.inputs = make([]I, t.match.Seats)
		holdBits := max(r.Intn(16)-8, 0)
		hold = r.Intn(1 << holdBits)
		var toggled, fresh seats.Bitmap
		presentCount := k.present.Len()
		for seat := range k.inputs {
			k.inputs[seat] = draw()
			switch change := r.Intn(32); {
			case change == newOwner:
				fresh.Add(seat)
			case change != comesOrGoes:
			case !k.present.Has(seat):
				toggled.Add(seat)
				presentCount++
			case presentCount > 1:
				toggled.Add(seat)
				presentCount--
			}
		}
		k.present = k.present.SymmetricDifference(toggled.Set())
		return tick[I]{k.inputs, k.present, fresh.Set()}, true
	}
}

// byteSource reads random numbers from the fuzzer's bytes, and makes them up once those run out.
type byteSource struct {
	data []byte
	rest kernel.Rand
}

func (b *byteSource) Uint64() uint64 {
	if len(b.data) < 8 {
		b.data = nil
		return b.rest.Uint64()
	}
	n := binary.LittleEndian.Uint64(b.data)
	b.data = b.data[8:]
	return n
}

func (b *byteSource) Int63() int64 { return int64(b.Uint64() >> 1) }

func (*byteSource) Seed(int64) {}
