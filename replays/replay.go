package replays

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Info is what a replay says about itself. Its text comes from the file, so quote it before showing it on a terminal.
type Info struct {
	Format   int // of the file: 2 if it has no first keyframe and so plays from Init, otherwise 1
	Game     string
	Version  string
	TickRate int
	Match    kernel.Match

	MatchID uint64
	Mode    string    // how the match was played, such as "rollback"
	Self    peer.ID   // the peer that recorded it
	Owners  []peer.ID // by seat

	// FromInit says that the recording begins on tick 0 with the state that Init gave. It is false for a match that was
	// resumed from a saved or edited state, and for the replay of a peer that came late. It is the recorder's own word:
	// [Verify] checks it if it is true, and [VerifyStrict] does not rely on it.
	FromInit bool

	Start, End kernel.Tick // the first tick, and one past the last
	Hash       uint64      // the recorded hash after the last tick
	Ended      bool        // the game ended the match
	Cut        bool        // the recording was never closed, or the file lost its end
	Fault      *Fault      // the panic that stopped the match, if one did

	// Repairs are the ticks whose result was replaced by another state, up to the first 1,000. RepairCount counts all.
	Repairs     []kernel.Tick
	RepairCount int64

	// Listing is the last that the game gave. Like the messages, it is a claim that nothing verifies.
	Listing Listing
	// MessageCount is how many messages of the game the replay holds. MessagesLeftOut counts those that it does not, because
	// their sender had passed 16 MiB.
	MessageCount, MessagesLeftOut int64
}

// Fault is a recorded panic. [Verify] runs up to it, with the inputs that led there, predicted ones included.
type Fault struct {
	Tick    kernel.Tick
	Message string // its first 64 KiB
}

// Ticks returns the number of ticks recorded.
func (i Info) Ticks() int64 { return int64(i.End - i.Start) }

// Duration returns the time that the ticks take to play.
func (i Info) Duration() time.Duration { return durationOf(i.End-i.Start, i.TickRate) }

// durationOf returns the time that some ticks take, or the longest duration if that is less.
func durationOf(ticks kernel.Tick, tickRate int) time.Duration {
	const second = int64(time.Second)
	rate := int64(max(tickRate, 1))
	seconds, rest := int64(ticks)/rate, int64(ticks)%rate
	if seconds >= math.MaxInt64/second {
		return math.MaxInt64
	}
	return time.Duration(seconds*second + rest*second/rate)
}

type fileHandle = replayfile.Handle

// Replay is an open recording. It never changes, so several players may share it, on any goroutines.
type Replay struct {
	fileHandle
	info       Info
	faultTicks int64 // recorded on the way to a panic, even if the one that panicked is missing
}

// Open reads a replay once through and checks every checksum. r must stay open and unchanged while the replay is used.
//
// A file that was cut short opens with its whole chunks, and [Info.Cut] says so. A damaged one gives a [DamageError].
// For a list of replays, [Peek] is faster.
func Open(r io.ReaderAt, size int64) (*Replay, error) {
	if r == nil || size < 0 {
		return nil, fmt.Errorf("replays: Open needs a reader and its size, and got %T and %d", r, size)
	}
	replay := new(Replay)
	s := scanner{File: replayfile.Of(&replay.fileHandle), info: &replay.info, file: replayfile.NewReader(r, size)}
	s.Src, s.offset = r, replayfile.FirstChunk
	var err error
	s.format, err = s.file.Format()
	for err == nil && s.offset < size {
		err = s.next()
	}
	if err != nil && !errors.Is(err, replayfile.ErrCut) {
		return nil, locate(err, s.offset, s.info.End)
	}
	if s.Index.Count == 0 && s.format == replayfile.FormatBare {
		return nil, cutBefore(size, "header")
	}
	if s.Index.Count == 0 {
		return nil, cutBefore(size, "first keyframe")
	}
	s.info.Cut = !s.closed || err != nil
	replay.faultTicks = s.faults
	return replay, nil
}

func cutBefore(size int64, part string) error {
	return fmt.Errorf("replays: the file was cut at byte %d, before the end of its %s, so it holds nothing to play", size, part)
}

// file returns what Open has learned, or an error for a Replay that did not come from Open.
func (r *Replay) file() (*replayfile.File, error) {
	if r == nil || replayfile.Of(r).Src == nil {
		return nil, errors.New("replays: there is no replay; get one from Open")
	}
	return replayfile.Of(r), nil
}

// fileFrom is file for a reader that begins on a tick.
func (r *Replay) fileFrom(t kernel.Tick) (*replayfile.File, error) {
	source, err := r.file()
	if err == nil && (t < r.Start() || t > r.End()) {
		return nil, fmt.Errorf("replays: there is no tick %d; use %d to %d", t, r.Start(), r.End())
	}
	return source, err
}

// Start returns the first tick.
func (r *Replay) Start() kernel.Tick { return r.info.Start }

// End returns one past the last tick.
func (r *Replay) End() kernel.Tick { return r.info.End }

// Info describes the replay.
func (r *Replay) Info() Info {
	i := r.info
	i.Match.Options, i.Owners = slices.Clone(i.Match.Options), slices.Clone(i.Owners)
	i.Repairs = slices.Clone(i.Repairs)
	i.Listing = Listing(replayfile.Listing(i.Listing).Clone())
	if i.Fault != nil {
		i.Fault = new(*i.Fault)
	}
	return i
}
