package recorder

import (
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Meta is what a replay says about the session that recorded it.
type Meta struct {
	MatchID uint64
	Self    peer.ID
	Owners  []peer.ID
	Mode    string
	// Messages says that the replay also keeps the game's messages.
	Messages bool
	// Listing is written directly after the header, unless it is empty. See Recorder.SetListing.
	Listing replayfile.Listing

	// Keyframes is the play between two keyframes. With 0 they take a bounded share of the file, and if it is negative the
	// file has only those that play depends on.
	Keyframes time.Duration
	// Origin, if it is not nil, spares New a run of Init.
	Origin *Origin
	// Paced says that the caller calls Work once a frame. Otherwise Tick spreads the keyframes over the ticks, and New and
	// Repair write theirs at once.
	Paced bool
}

// Origin says what Init gives for the match.
type Origin struct {
	Known     bool   // Init succeeded
	StateHash uint64 // of the state alone
}

// OriginOf runs Init.
func OriginOf[S, I any](g kernel.Game[S, I], m kernel.Match) *Origin {
	fresh, err := kernel.New(g, m)
	if err != nil {
		return &Origin{}
	}
	return OriginIn(fresh)
}

// OriginIn is OriginOf for a caller that has just run Init.
func OriginIn[S, I any](fresh *kernel.Sim[S, I]) *Origin {
	state, _ := schema.For[S]() // The kernel has checked it.
	return &Origin{Known: true, StateHash: state.Hash(fresh.State())}
}

func describe[S, I any](g kernel.Game[S, I], start *kernel.Sim[S, I], meta Meta) (replayfile.Header, error) {
	state, stateErr := schema.For[S]()
	input, inputErr := schema.For[I]()
	if err := errors.Join(stateErr, inputErr); err != nil {
		return replayfile.Header{}, fmt.Errorf("replays: %w", err)
	}
	h := replayfile.Header{
		Game: g.Name, Version: g.Version, Mode: meta.Mode, TickRate: g.TickRate,
		Match: start.Match(), MatchID: meta.MatchID, Self: meta.Self, Owners: meta.Owners,
		StateSchema: state.Description().Append(nil), InputSchema: input.Description().Append(nil),
		InputSize: -1, Hash: start.Hash(), Ended: start.Ended(),
	}
	if len(h.Owners) > h.Match.Seats {
		return h, fmt.Errorf("replays: there are %d owners for %d seats", len(h.Owners), h.Match.Seats)
	}
	if size, fixed := input.FixedSize(); fixed {
		h.InputSize = size
	}
	if start.Tick() == 0 {
		// Verify checks that Init gives the first state, unless the match began from an edited state.
		origin := meta.Origin
		if origin == nil {
			origin = OriginOf(g, h.Match)
		}
		h.Fresh = origin.Known && origin.StateHash == state.Hash(start.State())
	}
	return h, nil
}
