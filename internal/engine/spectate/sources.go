package spectate

import (
	"slices"
	"time"

	"github.com/isotick/isotick/peer"
)

// maxLearned is how many peers a follower remembers beyond those that it began with.
const maxLearned = 64

// A source that has failed is left alone for a while, and for longer each time, which gives all the others their turn.
const firstRest, longestRest = time.Second, 8 * time.Second

type source struct {
	id            peer.ID
	afterAt, rest time.Duration
}

// Sources is the peers that a follower may ask. The zero value knows none.
type Sources struct {
	known []source
	fixed int // so many at the front are never forgotten
}

// Add enters peers. When there are too many, those that were added longest ago, after Fix, make room.
func (s *Sources) Add(self peer.ID, ids ...peer.ID) {
	for _, id := range ids {
		if id == self || id == peer.None || s.find(id) != nil {
			continue
		}
		if len(s.known) >= s.fixed+maxLearned {
			s.known = slices.Delete(s.known, s.fixed, s.fixed+1)
		}
		s.known = append(s.known, source{id: id})
	}
}

// Fix keeps the present ones for good.
func (s *Sources) Fix() { s.fixed = len(s.known) }

func (s *Sources) find(id peer.ID) *source {
	if i := slices.IndexFunc(s.known, func(k source) bool { return k.id == id }); i >= 0 {
		return &s.known[i]
	}
	return nil
}

// Fail leaves a peer alone for a while.
func (s *Sources) Fail(id peer.ID, now time.Duration) {
	if k := s.find(id); k != nil {
		if now > k.afterAt+longestRest {
			k.rest = 0
		}
		k.rest = min(max(2*k.rest, firstRest), longestRest)
		k.afterAt = now + k.rest
	}
}

// RestAllBut leaves all but some peers alone for as long as it ever does.
func (s *Sources) RestAllBut(ids []peer.ID, now time.Duration) {
	for i := range s.known {
		if !slices.Contains(ids, s.known[i].id) {
			s.known[i].afterAt = now + longestRest
		}
	}
}

// Open reports whether a peer may be asked now.
func (s *Sources) Open(id peer.ID, now time.Duration) bool {
	k := s.find(id)
	return k != nil && now >= k.afterAt
}

// Each calls ask for every such peer.
func (s *Sources) Each(now time.Duration, ask func(peer.ID)) {
	for _, k := range s.known {
		if now >= k.afterAt {
			ask(k.id)
		}
	}
}
