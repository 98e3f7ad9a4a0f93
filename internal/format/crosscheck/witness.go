package crosscheck

import (
	"bytes"
	"iter"
	"slices"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

// witness is one replay, read a tick at a time.
type witness struct {
	*Finding
	index int
	info  replays.Info
	view  *replayview.View

	// tick is the last that was read. Before the first, it holds only the hash of the first state.
	tick *replayview.Tick
	next func() (*replayview.Tick, error, bool)
	stop func()
}

func newWitness(index int, replay *replays.Replay, finding *Finding) (*witness, error) {
	view, err := replayview.Of(replay)
	if err != nil {
		return nil, err
	}
	w := &witness{Finding: finding, index: index, info: replay.Info(), view: view}
	w.Until = w.info.Start
	w.tick = &replayview.Tick{Tick: w.info.Start - 1, HashBits: uint16(view.Header.Hash), Last: true, Hash: view.Header.Hash}
	w.next, w.stop = iter.Pull2(view.Ticks(w.info.Start))
	return w, nil
}

// standing reports whether the replay still takes part.
func (w *witness) standing() bool {
	return w.Difference == nil && w.Err == nil && !w.Dropped && !w.Superseded
}

// advance reads the next tick, and reports whether there is one.
func (w *witness) advance() bool {
	tick, err, ok := w.next()
	w.tick, w.Err = tick, err
	return ok && err == nil
}

// ends reports whether the replay says that the match ended on the tick that was last read.
func (w *witness) ends() bool { return w.info.Ended && w.tick.Tick == w.info.End-1 }

// ownSeats returns the seats of the peer that recorded the replay.
func (w *witness) ownSeats() seats.Set {
	var own seats.Bitmap
	for seat, owner := range w.info.Owners {
		if owner == w.info.Self && owner != peer.None {
			own.Add(seat)
		}
	}
	return own.Set()
}

// voidSeconds is the most play that a peer is taken to have confirmed with inputs that did not reach the others.
const voidSeconds = 2

// hosted reports whether a server ordered the inputs of the replay.
func (w *witness) hosted() bool { return w.info.Mode == replayfile.HostedMode }

// stopsSoon reports whether the replay lasts only a moment longer and claims no ending.
func (w *witness) stopsSoon() bool {
	return !w.info.Ended && w.info.End-w.tick.Tick <= kernel.Tick(voidSeconds*w.info.TickRate)
}

func (w *witness) outlastedBy(other *witness) bool {
	return other.info.End > w.info.End || other.info.Ended
}

// droppedBy reports whether this tick is where another replay drops this one's player and plays on. An honest player who
// crashes or loses the network leaves such a replay.
func (w *witness) droppedBy(other *witness) bool {
	if !w.outlastedBy(other) {
		return false
	}
	dropped := w.tick.Present.Difference(other.tick.Present)
	return other.tick.Present.Within(w.tick.Present) && !dropped.Empty() && dropped.Overlaps(w.ownSeats())
}

// supersededBy reports whether another replay plays on from this tick with other inputs. A successor goes on from its own log,
// so a server that crashes leaves such a replay, and so does a client that had heard more from that server.
func (w *witness) supersededBy(other *witness) bool {
	if !w.outlastedBy(other) || !other.hosted() {
		return false
	}
	a, b := w.tick, other.tick
	sameSeats := a.Present == b.Present && a.Fresh == b.Fresh
	return !sameSeats || !slices.EqualFunc(a.Inputs, b.Inputs, bytes.Equal)
}

// recorders counts the peers that recorded some replays, so that a copy of a file adds no vote.
func recorders(group []*witness) int {
	known := map[peer.ID]bool{}
	unnamed := 0
	for _, w := range group {
		if w.info.Self == peer.None {
			unnamed++
		} else {
			known[w.info.Self] = true
		}
	}
	return len(known) + unnamed
}
