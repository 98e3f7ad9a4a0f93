// Package capture is what peers collect about a desync, and its file format. It needs no game code.
package capture

import (
	"fmt"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// Contents is what a capture holds. Each peer sends the others a Contents with only its own side, and merges the ones that
// it receives into its own.
type Contents struct {
	Game, Version, Mode      string
	TickRate                 int
	MatchID                  uint64
	Owners                   []peer.ID // by seat
	StateSchema, InputSchema []byte    // descriptions, as internal/schema writes them

	// Short says that the sides' hashes are only the low 16 bits, as replays keep them.
	Short bool

	// The first tick whose result differs lies from Tick to Last. The two are equal unless some hashes are missing.
	Tick, Last int64
	// Agreed is the last snapshot on which all agreed, and Earliest the oldest that was kept, if that is another.
	Earliest, Agreed []byte
	// Inputs is what the first side confirmed, tick by tick, from its oldest snapshot or before. It may go on with the
	// ticks that lead to another side's later state.
	Inputs []Inputs
	Sides  []Side   // the first is that of the peer that made the capture
	Lacks  []string // a sentence for each missing part

	ConstWrites []ConstWrite
}

// MaxConstWrites is the most writes to const data that one peer reports.
const MaxConstWrites = 8

// ConstWrite is a place where a peer's const data was no longer what Init had attached. The path is empty if the peer
// knew only that something had changed.
type ConstWrite struct {
	Peer peer.ID // None if a re-run of a replay made the write
	schema.ConstWrite
}

// AddConstWrites notes a peer's first writes to const data.
func (c *Contents) AddConstWrites(id peer.ID, writes []schema.ConstWrite) {
	for _, w := range writes[:min(len(writes), MaxConstWrites)] {
		c.ConstWrites = append(c.ConstWrites, ConstWrite{id, w})
	}
}

// ConstWritesOf returns what one peer found written in its const data.
func (c *Contents) ConstWritesOf(id peer.ID) (writes []schema.ConstWrite) {
	for _, w := range c.ConstWrites {
		if w.Peer == id {
			writes = append(writes, w.ConstWrite)
		}
	}
	return writes
}

// Inputs is what went into one step.
type Inputs struct {
	Tick    int64
	Present seats.Set
	Fresh   seats.Set // the seats that have a new owner; empty on tick 0, when all that are present have
	Seats   [][]byte  // encoded, before Sanitize; empty for an absent seat
}

// Side is one peer's evidence.
type Side struct {
	Peer   peer.ID
	Build  Build
	First  int64             // Points[i] is of the moment before tick First+i
	Points []hashchain.Point // none if the peer said nothing
	Inputs Inputs            // of Contents.Tick; no seats if they are lacking
	State  []byte            // a snapshot from after Contents.Tick, or later if that is lacking; it names its own tick
	Reruns []Rerun           // of that tick, on that peer
}

// Point returns the hashes from before a tick.
func (s *Side) Point(tick int64) (hashchain.Point, bool) {
	if i := tick - s.First; i >= 0 && i < int64(len(s.Points)) {
		return s.Points[i], true
	}
	return hashchain.Point{}, false
}

// HasStateAfter reports whether the side has a state, and not one from later than just after a tick.
func (s *Side) HasStateAfter(tick int64) bool {
	return len(s.State) > 0 && SnapshotTick(s.State) <= tick+1
}

// SnapshotTick returns the tick before which a snapshot was taken, or 0 if it is missing or malformed.
func SnapshotTick(saved []byte) int64 {
	h, _, _ := snapshot.Peek(saved)
	return h.Tick
}

// End returns the first tick that the side had not confirmed.
func (s *Side) End() int64 { return s.First + int64(len(s.Points)) - 1 }

// Rerun is one more run of a tick from the snapshot before it.
type Rerun struct {
	Warm   bool    // the scratch fields were as play had left them, rather than zero
	Stages []Stage // the hash of the last is that of the tick
}

// Stage is the hash of the simulation at the end of one system. The code before the first mark has no name.
type Stage struct {
	System string
	Hash   uint64
}

// Cut shortens a hash to as many bits as the sides' hashes have.
func (c *Contents) Cut(hash uint64) uint64 {
	if c.Short {
		return hash & 0xffff
	}
	return hash
}

// ExtendInputs adds those of another side's inputs that follow the last one in the capture.
func (c *Contents) ExtendInputs(more []Inputs) {
	for _, in := range more {
		n := len(c.Inputs)
		if n > 0 && n < MaxTicks && in.Tick == c.Inputs[n-1].Tick+1 {
			c.Inputs = append(c.Inputs, in)
		}
	}
}

// Lack notes a missing part.
func (c *Contents) Lack(format string, args ...any) {
	c.Lacks = append(c.Lacks, fmt.Sprintf(format, args...))
}

// Handle is embedded, through an unexported alias, by the public type of a capture.
type Handle struct{ c Contents }

func (h *Handle) contents() *Contents { return &h.c }

// Of returns the contents of a capture.
func Of(h interface{ contents() *Contents }) *Contents { return h.contents() }
