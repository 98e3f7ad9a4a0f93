package recorder

import "github.com/isotick/isotick/internal/format/replayfile"

// listingsPerFlush is how many changes of the listing are written at once. Further ones wait for the next flush, so a game that
// changes its listing on every frame does not fill the file.
const listingsPerFlush = 4

// listing is the newest listing, and what the file has of it.
type listing struct {
	replayfile.Listing
	used    bool // it has been other than empty
	owed    bool // the file has an older one
	written int  // since the last flush
}

func (l *listing) set(newest replayfile.Listing) {
	if !l.Equal(&newest) {
		l.Listing = newest
		l.used = true
		l.owed = true
	}
}

// SetListing replaces the listing with one that has passed its Check, and that the caller will not change.
func (r *Recorder[S, I]) SetListing(l replayfile.Listing) error {
	r.listing.set(l)
	if r.err == nil && r.listing.owed && r.listing.written < listingsPerFlush {
		r.writeListing()
		r.flushWriter()
	}
	return r.err
}

// writeOwedListing writes the listing, unless the file has it.
func (r *Recorder[S, I]) writeOwedListing() {
	if r.listing.owed {
		r.writeListing()
	}
}

func (r *Recorder[S, I]) writeListing() {
	r.listing.owed = false
	r.listing.written++
	r.payload = r.listing.Append(r.payload[:0])
	r.write(replayfile.Label{Kind: replayfile.KindListing, Tick: r.next}, r.payload)
}

// writeClose ends the file. The listing comes once more, so that a reader finds it from the end.
func (r *Recorder[S, I]) writeClose() {
	closing := replayfile.Label{Kind: replayfile.KindClose, Tick: r.next}
	if r.listing.used {
		r.writeListing()
		closing.Count = 1
	}
	r.write(closing, nil)
}
