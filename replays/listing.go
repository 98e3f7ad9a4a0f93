package replays

import (
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
)

// The limits of a [Listing].
const (
	MaxName      = replayfile.MaxName      // 256 bytes
	MaxResult    = replayfile.MaxResult    // 1 KiB
	MaxNotes     = replayfile.MaxNotes     // 256 notes
	MaxNoteKey   = replayfile.MaxNoteKey   // 64 bytes
	MaxNotesSize = replayfile.MaxNotesSize // 64 KiB, for all keys and values together
)

// Listing is what a game says of a match, for a list of replays. The game gives it to its session's SetListing, and every field
// is optional.
//
// A listing is the recorder's own word. It enters no hash, and neither [Verify] nor [VerifyStrict] checks it, so take a result
// that matters from the final state. Its strings may hold any bytes, so escape them for the place where they are shown.
type Listing struct {
	// Names is by seat, and may be shorter than the match has seats.
	Names []string
	// Date is when the match was played, or the zero time. It comes back in UTC.
	Date time.Time
	// Result is a line for people to read, such as "Ann wins 3-1".
	Result string
	// Notes holds whatever else the game wants to show or to filter by, such as the map. A key is not empty.
	Notes map[string]string
}

// Name returns the name of a seat's player, or "" if there is none.
func (l Listing) Name(seat kernel.Seat) string {
	if seat < 0 || int(seat) >= len(l.Names) {
		return ""
	}
	return l.Names[seat]
}
