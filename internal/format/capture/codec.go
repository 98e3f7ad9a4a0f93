package capture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// The body of a capture. Numbers are uvarints, hashes are 8 bytes, and text, snapshots and lists have a length before them.
//
//	game, version, mode, tick rate, match ID, owners, state schema, input schema
//	Short (a byte), Tick, Last, Earliest, Agreed
//	inputs    each: tick, present, fresh (from format 2 on), seats
//	sides     each: peer, Go, platform, program, First, points (three hashes), inputs, state, reruns (warm, stages)
//	lacks
//	const writes   each: peer, path, old value, new value; the list is left out if it is empty
//
// A state is 0 and then its bytes, or else 1 plus the index of an earlier side that has the same state. A reader ignores
// what follows the const writes.

// The limits of the lists, which keep a small file from taking much memory. A longer list is an error on both sides.
const (
	MaxTicks  = 1 << 13
	maxSides  = 256
	maxReruns = 16
	maxLacks  = 4 * maxSides
)

// maxText is how many bytes of a name or a sentence are written.
const maxText = 4096

// shorten returns a text that fits in a file. One that had to be cut says so, and ends in a hash that tells it from others.
func shorten(text string) string {
	if len(text) <= maxText {
		return text
	}
	ending := fmt.Sprintf("… (cut from %d bytes, hash %016x)", len(text), xxhash.Sum64String(text))
	return strings.ToValidUTF8(text[:maxText-len(ending)], "") + ending
}

type encoder struct {
	format uint16
	b      []byte
	states [][]byte // of the sides so far
	err    error
}

// format returns the oldest format that can hold the contents, so that the most builds can read them.
func (c *Contents) format() uint16 {
	inLeadUp := slices.ContainsFunc(c.Inputs, func(in Inputs) bool { return !in.Fresh.Empty() })
	onASide := slices.ContainsFunc(c.Sides, func(s Side) bool { return !s.Inputs.Fresh.Empty() })
	if inLeadUp || onASide {
		return freshFormat
	}
	return firstFormat
}

func (c *Contents) encodeBody() ([]byte, error) {
	e := encoder{format: c.format()}
	e.text(c.Game)
	e.text(c.Version)
	e.text(c.Mode)
	e.number(uint64(c.TickRate))
	e.number(c.MatchID)
	writeList(&e, "owners", c.Owners, seats.Limit, e.peer)
	e.bytes(c.StateSchema)
	e.bytes(c.InputSchema)
	e.flag(c.Short)
	e.number(uint64(c.Tick))
	e.number(uint64(c.Last))
	e.bytes(c.Earliest)
	e.bytes(c.Agreed)
	writeList(&e, "ticks of inputs", c.Inputs, MaxTicks, e.inputs)
	writeList(&e, "sides", c.Sides, maxSides, e.side)
	writeList(&e, "notes of missing parts", c.Lacks, maxLacks, e.text)
	if len(c.ConstWrites) > 0 {
		writeList(&e, "writes to const data", c.ConstWrites, maxSides*MaxConstWrites, e.constWrite)
	}
	return e.b, e.err
}

func writeList[T any](e *encoder, what string, list []T, limit int, write func(T)) {
	if len(list) > limit && e.err == nil {
		e.err = fmt.Errorf("the capture has %d %s and the limit is %d", len(list), what, limit)
	}
	e.number(uint64(len(list)))
	for _, item := range list {
		write(item)
	}
}

func (e *encoder) number(n uint64) { e.b = binary.AppendUvarint(e.b, n) }
func (e *encoder) hash(h uint64)   { e.b = binary.LittleEndian.AppendUint64(e.b, h) }
func (e *encoder) bytes(b []byte)  { e.b = wire.AppendBytes(e.b, b) }
func (e *encoder) text(s string)   { e.b = wire.AppendBytes(e.b, shorten(s)) }
func (e *encoder) flag(on bool)    { e.b = append(e.b, wire.Flag(on, 1)) }
func (e *encoder) peer(id peer.ID) { e.number(uint64(id)) }

func (e *encoder) inputs(in Inputs) {
	e.number(uint64(in.Tick))
	e.b = in.Present.Append(e.b)
	if e.format >= freshFormat {
		e.b = in.Fresh.Append(e.b)
	}
	writeList(e, "seats", in.Seats, seats.Limit, e.bytes)
}

func (e *encoder) side(s Side) {
	e.peer(s.Peer)
	e.text(s.Build.Go)
	e.text(s.Build.Platform)
	e.text(s.Build.Program)
	e.number(uint64(s.First))
	writeList(e, "ticks of hashes", s.Points, MaxTicks, e.point)
	e.inputs(s.Inputs)
	e.state(s.State)
	writeList(e, "re-runs", s.Reruns, maxReruns, e.rerun)
}

func (e *encoder) point(p hashchain.Point) {
	e.hash(p.Hash)
	e.hash(p.Chains.State)
	e.hash(p.Chains.Inputs)
}

func (e *encoder) state(state []byte) {
	same := slices.IndexFunc(e.states, func(earlier []byte) bool { return bytes.Equal(earlier, state) })
	e.states = append(e.states, state)
	e.number(uint64(same + 1))
	if same < 0 {
		e.bytes(state)
	}
}

func (e *encoder) rerun(r Rerun) {
	e.flag(r.Warm)
	writeList(e, "stages", r.Stages, MaxStages, e.stage)
}

func (e *encoder) stage(s Stage) {
	e.text(s.System)
	e.hash(s.Hash)
}

func (e *encoder) constWrite(w ConstWrite) {
	e.peer(w.Peer)
	e.text(w.Path)
	e.text(w.Was)
	e.text(w.Now)
}

type decoder struct {
	wire.Reader
	format uint16
	states [][]byte // of the sides so far
}

// parseBody reads a body. The result points into it.
func parseBody(body []byte, format uint16) (*Contents, error) {
	d := &decoder{Reader: wire.NewReader(body), format: format}
	c := &Contents{
		Game:        d.text(),
		Version:     d.text(),
		Mode:        d.text(),
		TickRate:    d.Count(kernel.MaxTickRate),
		MatchID:     d.Uvarint(),
		Owners:      readList(d, seats.Limit, d.peer),
		StateSchema: d.bytes(),
		InputSchema: d.bytes(),
		Short:       d.flag(),
		Tick:        d.Tick(),
		Last:        d.Tick(),
		Earliest:    d.bytes(),
		Agreed:      d.bytes(),
		Inputs:      readList(d, MaxTicks, d.inputs),
		Sides:       readList(d, maxSides, d.side),
		Lacks:       readList(d, maxLacks, d.text),
	}
	if d.Len() > 0 {
		c.ConstWrites = readList(d, maxSides*MaxConstWrites, d.constWrite)
	}
	if c.Last < c.Tick || len(c.Sides) == 0 {
		d.Fail(wire.ErrRange)
	}
	return c, d.Err()
}

func readList[T any](d *decoder, limit int, read func() T) []T {
	n := d.Count(limit)
	list := slices.Grow([]T(nil), min(n, d.Len())) // each item takes a byte, so a short file cannot claim much memory
	for len(list) < n && d.Err() == nil {
		list = append(list, read())
	}
	return list
}

func (d *decoder) text() string  { return d.Text(maxText) }
func (d *decoder) flag() bool    { return d.Count(1) == 1 }
func (d *decoder) peer() peer.ID { return peer.ID(d.Count(math.MaxUint16)) }

// bytes returns nil for an empty value.
func (d *decoder) bytes() []byte {
	if b := d.Bytes(d.Len()); len(b) > 0 {
		return b
	}
	return nil
}

func (d *decoder) inputs() Inputs {
	in := Inputs{Tick: d.Tick(), Present: seats.Read(&d.Reader)}
	if d.format >= freshFormat {
		in.Fresh = seats.Read(&d.Reader)
	}
	in.Seats = readList(d, seats.Limit, d.bytes)
	return in
}

func (d *decoder) side() Side {
	return Side{
		Peer:   d.peer(),
		Build:  Build{Go: d.text(), Platform: d.text(), Program: d.text()},
		First:  d.Tick(),
		Points: readList(d, MaxTicks, d.point),
		Inputs: d.inputs(),
		State:  d.state(),
		Reruns: readList(d, maxReruns, d.rerun),
	}
}

func (d *decoder) point() hashchain.Point {
	return hashchain.Point{Hash: d.Uint64(), Chains: hashchain.Chains{State: d.Uint64(), Inputs: d.Uint64()}}
}

func (d *decoder) state() (state []byte) {
	if same := d.Count(len(d.states)); same > 0 {
		state = d.states[same-1]
	} else {
		state = d.bytes()
	}
	d.states = append(d.states, state)
	return state
}

func (d *decoder) rerun() Rerun {
	run := Rerun{Warm: d.flag(), Stages: readList(d, MaxStages, d.stage)}
	if len(run.Stages) == 0 {
		d.Fail(wire.ErrRange)
	}
	return run
}

func (d *decoder) stage() Stage { return Stage{System: d.text(), Hash: d.Uint64()} }

func (d *decoder) constWrite() ConstWrite {
	return ConstWrite{d.peer(), schema.ConstWrite{Path: d.text(), Was: d.text(), Now: d.text()}}
}
