package session

import (
	"fmt"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// listing is what the game has said of the match.
type listing struct {
	value replayfile.Listing
	// owed says that the value has yet to reach the timeline, which a client lacks until its server has answered.
	owed bool
}

// SetListing gives the replay the players' names, the date, the result and the game's own notes, for a list of replays. It replaces
// the whole listing with a copy of l. Call it before the first Update with what is known then, and again whenever that changes,
// up to Close: from a callback, after Done and after an error too.
//
// The listing stays on this peer, and does nothing without Config.Record. One past the limits in package replays is refused, and
// the last one stands.
func (s *Session[S, I]) SetListing(l replays.Listing) error {
	if s.closed {
		return fmt.Errorf("%w, and its replay is complete; call SetListing before Close", ErrClosed)
	}
	seatCount := kernel.SeatLimit
	if s.timeline != nil {
		seatCount = s.Match().Seats
	}
	value := replayfile.Listing(l)
	if err := value.Check(seatCount); err != nil {
		return fmt.Errorf("session: %w", err)
	}
	s.listing = listing{value: value.Clone(), owed: true}
	s.recordListing()
	return nil
}

// Listing returns a copy of what [Session.SetListing] last accepted, for the game to change a part of.
func (s *Session[S, I]) Listing() replays.Listing { return replays.Listing(s.listing.value.Clone()) }

func (s *Session[S, I]) recordListing() {
	if s.listing.owed && s.timeline != nil {
		s.listing.owed = false
		// A client may have given more names than the match has turned out to have seats.
		names := s.listing.value.Names
		s.listing.value.Names = names[:min(len(names), s.Match().Seats)]
		s.timeline.SetListing(s.listing.value)
	}
}
