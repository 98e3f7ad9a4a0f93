package replayfile

import "io"

// File is what one pass over a replay learns.
type File struct {
	Src    io.ReaderAt
	Size   int64 // of the chunks that can be played
	Header Header
	Index  Index
}

// Handle is embedded, through an unexported alias, by the public type that has a File.
type Handle struct{ f File }

func (h *Handle) replayFile() *File { return &h.f }

// Source is a pointer to anything that embeds Handle.
type Source interface{ replayFile() *File }

// Of returns the File of s.
func Of(s Source) *File { return s.replayFile() }
