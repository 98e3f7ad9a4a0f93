package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

// beginListing gives a session's replay the present date, and some names by seat.
func beginListing[S, I any](s *session.Session[S, I], names []string) error {
	listing := replays.Listing{Date: time.Now().Truncate(time.Second)}
	for _, name := range names {
		listing.Names = append(listing.Names, clip(name, replays.MaxName))
	}
	return s.SetListing(listing)
}

// closeWithResult closes a session. If its match has ended, the replay first gets a result from describe, which may be nil.
func closeWithResult[S, I any](s *session.Session[S, I], describe func(*S) string) error {
	if describe == nil || !s.Started() || !s.Done() {
		return s.Close()
	}
	listing := s.Listing()
	listing.Result = clip(describe(s.State()), replays.MaxResult)
	listErr := s.SetListing(listing)
	return errors.Join(listErr, s.Close())
}

// clip shortens a text to so many bytes, and leaves no part of a character.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "")
}
