// Package evidence is what peers collect about a desync, and its file format. It needs no game code.
package evidence

import (
	"fmt"

	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/peer"
)

// Case is the content of a capture. Peers exchange cases with one side each, and each merges them into its own.
type Case struct {
	Game, Version, Mode      string
	TickRate                 int
	MatchID                  uint64
	Owners                   []peer.ID // by seat
	StateSchema, InputSchema []byte    // descriptions, as internal/schema writes them

	// Short says that the sides' hashes are only the low 16 bits, as replays keep them.
	Short bool

	// The first step whose result differs is from Tick to Last, which are equal unless hashes are lacking.
	Tick, Last int64
	// Agreed is the last snapshot on which all agreed, and Earliest the oldest that was kept, if that is another.
	Earliest, Agreed []byte
	// Inputs is what the first side confirmed, tick by tick, from its oldest snapshot or before.
	Inputs []Inputs
	Sides  []Side   // the first is that of the peer that made the capture
	Lacks  []string // a sentence for each missing part
}

// Inputs is what went into one step.
type Inputs struct {
	Tick    int64
	Present uint64
	Seats   [][]byte // encoded, before Sanitize; empty for an absent seat
}

// Side is one peer's evidence.
type Side struct {
	Peer   peer.ID
	Build  Build
	First  int64          // Points[i] is of the moment before tick First+i
	Points []verify.Point // none if the peer said nothing
	Inputs Inputs         // of the case's Tick; no seats if they are lacking
	State  []byte         // a snapshot from after the case's Tick, or later if that is lacking; it names its own tick
	Reruns []Rerun        // of that tick, on that peer
}

// Point returns the hashes from before a tick.
func (s *Side) Point(tick int64) (verify.Point, bool) {
	if i := tick - s.First; i >= 0 && i < int64(len(s.Points)) {
		return s.Points[i], true
	}
	return verify.Point{}, false
}

// End returns the side's first tick that was not confirmed.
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

// Cut returns as much of a hash as the sides hold.
func (c *Case) Cut(hash uint64) uint64 {
	if c.Short {
		return hash & 0xffff
	}
	return hash
}

// Lack notes a missing part.
func (c *Case) Lack(format string, args ...any) {
	c.Lacks = append(c.Lacks, fmt.Sprintf(format, args...))
}

// Handle is embedded, through an unexported alias, by the public type of a capture.
type Handle struct{ c Case }

func (h *Handle) evidence() *Case { return &h.c }

// Of returns the case in a capture.
func Of(h interface{ evidence() *Case }) *Case { return h.evidence() }
