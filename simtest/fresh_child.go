package simtest

import (
	"encoding/gob"
	"errors"
	"io"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/proptest/recording"
	"github.com/isotick/isotick/internal/proptest/retest"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// answerParent is all that a suite does in a fresh process.
func (s *Suite[S, I]) answerParent(call retest.Call) error {
	return retest.Answer(call, func(d *gob.Decoder) (verdict, error) {
		c, err := bareChecker(s)
		if err != nil {
			return verdict{}, err
		}
		for {
			var p part
			err := d.Decode(&p)
			if errors.Is(err, io.EOF) {
				return verdict{Agrees: true}, nil
			}
			if err != nil {
				return verdict{}, err
			}
			if v := c.playPart(&p); !v.Agrees {
				return v, nil
			}
		}
	})
}

func (c *checker[S, I]) playPart(p *part) verdict {
	v := verdict{Number: p.Number, First: p.First, Entry: p.First, SameEffects: true}
	t := c.newTestCase(script[I]{origin: origin{saved: p.Snapshot}, match: p.Match}, plan{})
	err := t.guard(func() {
		sim := t.openPart(p)
		for v.SameEffects && c.stateType.Hash(sim.State()) == p.Want[v.Entry-p.First].State {
			played := v.Entry - p.First
			if played == len(t.ticks) {
				v.Agrees = true
				return
			}
			v.Entry++
			t.step(sim, t.ticks[played])
			v.SameEffects = t.got.effects() == p.Want[played+1].Effects
		}
		v.State = c.stateType.Append(nil, sim.State())
		attempt(func() { v.Stages = t.tracePart(p, v.Entry-p.First-1) })
	})
	if f, panicked := errors.AsType[*Failure](err); panicked {
		v.Trouble = f.Detail + "\n" + f.Stack
	} else if err != nil {
		v.Trouble = err.Error()
	}
	return v
}

// openPart gives the test case the ticks of a part, and returns a simulation at its start.
func (t *testCase[S, I]) openPart(p *part) *kernel.Sim[S, I] {
	t.ticks = make([]tick[I], len(p.Ticks))
	encoded := recording.Tick{Inputs: make([][]byte, p.Match.Seats)}
	for i, data := range p.Ticks {
		r := wire.NewReader(data)
		encoded.Present = seats.Read(&r)
		encoded.Fresh = seats.Read(&r)
		for seat := range encoded.Present.All() {
			encoded.Inputs[seat] = r.Bytes(len(data))
		}
		var err error
		t.ticks[i], err = t.decodeTick(p.Match.Seats, encoded)
		if err != nil {
			panic(stop{err})
		}
	}
	sim, err := t.open(&t.script)
	if err != nil {
		panic(stop{err})
	}
	t.first = int(sim.Tick())
	return sim
}

// tracePart plays a part again, with the caches as the first time left them, for the stages of one tick.
func (t *testCase[S, I]) tracePart(p *part, tick int) []capture.Stage {
	if tick < 0 {
		return nil
	}
	sim := t.openPart(p)
	t.skipTo(sim, tick)
	t.traced = true
	t.step(sim, t.ticks[tick])
	return t.got.stages
}
