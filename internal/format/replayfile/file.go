package replayfile

import (
	"io"

	"github.com/isotick/isotick/internal/format/snapshot"
)

// File is what one pass over a replay learns.
type File struct {
	Src    io.ReaderAt
	Size   int64 // of the chunks that can be played
	Header Header

	// Index has the points from which play can begin: the whole keyframes, and before them Init if the header is bare.
	Index Index
	// Ticks has the chunks of confirmed ticks, each from the chunk of its fresh seats if it has one.
	Ticks Index
	// Messages has the chunks of the game's messages.
	Messages Index

	Keyframes, KeyframeBytes int64 // of the whole keyframes
}

// IsInit reports whether a position in Index stands for Init, and so has no keyframe.
func (f *File) IsInit(p Position) bool { return f.Header.Bare && p.Tick == 0 }

// NewReader returns a reader of the chunks that can be played.
func (f *File) NewReader() *Reader { return NewReader(f.Src, f.Size) }

// FirstHeader returns the header of the first keyframe, and reads no more of that than it must.
func (f *File) FirstHeader(r *Reader) (snapshot.Header, error) {
	first := f.Index.First()
	enough := len(f.Header.Match.Options) + PartSize/2 // The other fields of a header are short.
	pieces := PiecesOf(first)
	var head []byte
	for !pieces.Done() && len(head) < enough {
		piece, err := pieces.Next(r)
		if err != nil {
			return snapshot.Header{}, err
		}
		head = append(head, piece...)
	}
	h, _, err := snapshot.Peek(head)
	if err != nil {
		return h, Damage(err.Error())
	}
	return h, f.CheckKeyframe(&h, first)
}

// CheckKeyframe returns a Damage unless a snapshot is of this match, and of the tick of the keyframe that holds it.
func (f *File) CheckKeyframe(h *snapshot.Header, k Position) error {
	m := &f.Header.Match
	sameMatch := h.SameMatch(&snapshot.Header{Seats: m.Seats, Seed: m.Seed, Options: m.Options})
	if h.Tick != int64(k.Tick) || !sameMatch {
		return Damage("its keyframe is of another tick or match")
	}
	return nil
}

// Handle is embedded, through an unexported alias, by the public type that has a File.
type Handle struct{ f File }

func (h *Handle) replayFile() *File { return &h.f }

// Source is a pointer to anything that embeds Handle.
type Source interface{ replayFile() *File }

// Of returns the File of s.
func Of(s Source) *File { return s.replayFile() }
