package main

import (
	"time"

	"github.com/isotick/isotick/replays"
)

// A lister is a session, which keeps a listing in its replay.
type lister interface {
	Listing() replays.Listing
	SetListing(l replays.Listing) error
}

func list(match lister, names []string, date time.Time) {
	logError(match.SetListing(replays.Listing{Names: names, Date: date}))
}

func listResult(match lister, result string) {
	listing := match.Listing()
	listing.Result = result
	logError(match.SetListing(listing))
}
