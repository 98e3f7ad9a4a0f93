package evidence

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// The body of a capture. Numbers are uvarints, hashes are 8 bytes, and text, snapshots and lists have a length before them.
//
//	game, version, mode, tick rate, match ID, owners, state schema, input schema
//	Short (a byte), Tick, Last, Earliest, Agreed
//	inputs    each: tick, present, seats
//	sides     each: peer, Go, platform, program, First, points (three hashes), inputs, state, reruns (warm, stages)
//	lacks
//
// A state is 0 and its bytes, or 1 + the index of an earlier side with the same. A reader ignores what follows the lacks.

// The limits of the lists, which keep a small file from taking much memory.
const (
	MaxTicks  = 1 << 13
	maxSides  = 256
	maxReruns = 16
	maxText   = 4096
)

func appendList[T any](b []byte, list []T, each func([]byte, T) []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(list)))
	for _, item := range list {
		b = each(b, item)
	}
	return b
}

func readList[T any](r *wire.Reader, limit int, each func() T) (list []T) {
	n := r.Count(limit)
	for list = slices.Grow(list, min(n, r.Len())); n > 0 && r.Err() == nil; n-- {
		list = append(list, each())
	}
	return list
}

func appendNumber[N int | int64 | uint64 | peer.ID](b []byte, n N) []byte {
	return binary.AppendUvarint(b, uint64(n))
}

func appendText(b []byte, s string) []byte { return wire.AppendBytes(b, s[:min(len(s), maxText)]) }

var appendHash = binary.LittleEndian.AppendUint64

func (c *Case) appendBody(b []byte) []byte {
	b = appendText(appendText(appendText(b, c.Game), c.Version), c.Mode)
	b = appendList(appendNumber(appendNumber(b, c.TickRate), c.MatchID), c.Owners, appendNumber)
	b = wire.AppendBytes(wire.AppendBytes(b, c.StateSchema), c.InputSchema)
	b = appendNumber(appendNumber(appendFlag(b, c.Short), c.Tick), c.Last)
	b = wire.AppendBytes(wire.AppendBytes(b, c.Earliest), c.Agreed)
	b = appendList(b, c.Inputs, appendInputs)
	var states [][]byte
	b = appendList(b, c.Sides, func(b []byte, s Side) []byte {
		b = appendText(appendText(appendText(appendNumber(b, s.Peer), s.Build.Go), s.Build.Platform), s.Build.Program)
		b = appendInputs(appendList(appendNumber(b, s.First), s.Points, appendPoint), s.Inputs)
		same := slices.IndexFunc(states, func(state []byte) bool { return bytes.Equal(state, s.State) })
		if b, states = appendNumber(b, same+1), append(states, s.State); same < 0 {
			b = wire.AppendBytes(b, s.State)
		}
		return appendList(b, s.Reruns, appendRerun)
	})
	return appendList(b, c.Lacks, appendText)
}

func appendInputs(b []byte, in Inputs) []byte {
	return appendList(appendNumber(appendNumber(b, in.Tick), in.Present), in.Seats, wire.AppendBytes)
}

func appendPoint(b []byte, p verify.Point) []byte {
	return appendHash(appendHash(appendHash(b, p.Hash), p.Chains.State), p.Chains.Inputs)
}

func appendFlag(b []byte, on bool) []byte {
	if on {
		return append(b, 1)
	}
	return append(b, 0)
}

func appendRerun(b []byte, r Rerun) []byte {
	return appendList(appendFlag(b, r.Warm), r.Stages, func(b []byte, s Stage) []byte { return appendHash(appendText(b, s.System), s.Hash) })
}

// parseBody keeps parts of body.
func parseBody(body []byte) (*Case, error) {
	reader := wire.NewReader(body)
	r := &reader
	id := func() peer.ID { return peer.ID(r.Count(math.MaxUint16)) }
	blob := func() []byte {
		if b := r.Bytes(r.Len()); len(b) > 0 {
			return b
		}
		return nil
	}
	text := func() string { return r.Text(maxText) }
	inputs := func() Inputs { return Inputs{r.Tick(), r.Uvarint(), readList(r, kernel.MaxSeats, blob)} }
	c := &Case{
		Game: text(), Version: text(), Mode: text(), TickRate: r.Count(kernel.MaxTickRate), MatchID: r.Uvarint(),
		Owners: readList(r, kernel.MaxSeats, id), StateSchema: blob(), InputSchema: blob(),
		Short: r.Count(1) == 1, Tick: r.Tick(), Last: r.Tick(), Earliest: blob(), Agreed: blob(), Inputs: readList(r, MaxTicks, inputs),
	}
	var states [][]byte
	c.Sides = readList(r, maxSides, func() Side {
		s := Side{Peer: id(), Build: Build{text(), text(), text()}, First: r.Tick()}
		s.Points = readList(r, MaxTicks, func() verify.Point {
			return verify.Point{Hash: r.Uint64(), Chains: verify.Chains{State: r.Uint64(), Inputs: r.Uint64()}}
		})
		s.Inputs = inputs()
		if same := r.Count(len(states)); same > 0 {
			s.State = states[same-1]
		} else {
			s.State = blob()
		}
		states = append(states, s.State)
		s.Reruns = readList(r, maxReruns, func() Rerun {
			run := Rerun{r.Count(1) == 1, readList(r, MaxStages, func() Stage { return Stage{text(), r.Uint64()} })}
			if len(run.Stages) == 0 {
				r.Fail(wire.ErrRange)
			}
			return run
		})
		return s
	})
	if c.Lacks = readList(r, 4*maxSides, text); c.Last < c.Tick || len(c.Sides) == 0 {
		r.Fail(wire.ErrRange)
	}
	return c, r.Err()
}
