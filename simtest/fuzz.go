package simtest

import (
	"encoding/binary"
	"errors"
	"flag"
	"math"
	"math/rand"
	"testing"

	"github.com/isotick/isotick/internal/inputgen"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// Fuzz checks the properties on matches that go test -fuzz steers by coverage. It is New(g).Fuzz(f).
func Fuzz[S, I any](f *testing.F, g kernel.Game[S, I]) {
	f.Helper()
	New(g).Fuzz(f)
}

// Fuzz is the body of a fuzz test. The fuzzer's bytes are the generator's random numbers. Bot, Runs and Seed are unused.
// It lowers the default of -fuzzminimizetime to 10x.
func (s *Suite[S, I]) Fuzz(f *testing.F) {
	f.Helper()
	if err := limitMinimizing(); err != nil {
		f.Fatal(err)
	}
	for seed := range uint64(4) {
		r, data := kernel.NewRand(seed), []byte(nil)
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
	t := c.newTrial(script[I]{match: c.Match, seed: seed}, plan{index: 2, length: fuzzTicks, repeats: 4, allowed: math.MaxInt64})
	if c.Ticks > 0 {
		t.length = c.Ticks
	}
	if c.Match.Seed == 0 {
		t.match.Seed = seed
	}
	bytes := &byteSource{data: data}
	r := rand.New(bytes)
	draw := t.drawer(&inputgen.Values{Rand: r})
	k, hold := tick[I]{present: step.AllSeats(c.Match.Seats)}, 0
	t.source = func(*S, []byte) (tick[I], bool) {
		if hold--; hold >= 0 {
			return k, true
		}
		if len(bytes.data) == 0 {
			return k, false
		}
		k.inputs, hold = make([]I, c.Match.Seats), r.Intn(1<<max(r.Intn(16)-8, 0))
		for seat := range k.inputs {
			if k.inputs[seat] = draw(); r.Intn(32) == 1 && k.present != 1<<seat {
				k.present ^= 1 << seat
			}
		}
		return k, true
	}
	err = t.run(t.passes()...)
	if f, ok := errors.AsType[*Failure](err); ok {
		f = t.report(f)
		f.fuzzed = true
		return f
	}
	return err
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
