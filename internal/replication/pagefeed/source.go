// Package pagefeed is the server's side of a kernel.Paged in replication. It only reads the state.
//
//	source.go     what all clients share
//	field.go      one Paged, and finding what has changed in it
//	journal.go    which units have changed, in order
//	draft.go      the encodings of changes, which clients share
//	follower.go   what one client is owed
//	download.go   a client's first copy
//	chunks.go     the compressed contents, which clients share
//
// A version is a position in the journal. A client is owed debts: the units of some range that changed between two versions.
// A debt is paid with the values that those units have now. So the server keeps no old values, and a lost packet only becomes
// a debt again.
//
// Everything here is computed from units, which hold no secret field. What a client is sent does not depend on which pages
// were edited, nor on which encodings other clients have left behind.
package pagefeed

import (
	"slices"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
)

// Source serves the Paged fields of one state to all its clients.
type Source struct {
	layout    *layout.Layout
	fields    []*field
	journal   journal
	followers []*Follower
	// tracking says that the fields hold the state of tick readAt. They hold nothing while there are no followers.
	tracking bool
	readAt   int64

	drafts drafts
	packer packer
	// turn is the follower that is first in line for its download.
	turn int
}

// New returns a source with no followers.
func New(l *layout.Layout, state plan.Address) *Source {
	s := &Source{layout: l}
	for _, p := range l.Paged {
		s.fields = append(s.fields, &field{Paged: p, live: p.In(state), journal: &s.journal, unitBytes: p.UnitBytes()})
	}
	return s
}

// Follow adds a client, whose download will take a line.
func (s *Source) Follow(line Line) *Follower {
	f := &Follower{source: s, accounts: make([]account, len(s.fields)), download: download{line: line}}
	s.followers = append(s.followers, f)
	return f
}

// Close forgets the client.
func (f *Follower) Close() {
	s := f.source
	s.followers = slices.DeleteFunc(s.followers, func(other *Follower) bool { return other == f })
	if len(s.followers) > 0 {
		return
	}
	s.tracking = false
	s.dropChunks()
	for _, field := range s.fields {
		field.held.Clear()
	}
}

// Refresh reads the state, unless it has done so on this tick.
func (s *Source) Refresh(tick int64) {
	if len(s.followers) == 0 || s.tracking && s.readAt == tick {
		return
	}
	version := s.journal.end
	for _, f := range s.fields {
		if s.tracking {
			f.refresh()
		} else {
			f.begin()
		}
	}
	if !s.tracking || s.journal.end != version {
		s.drafts.reset()
	}
	s.tracking, s.readAt = true, tick
}
