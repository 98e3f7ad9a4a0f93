package server

import (
	"maps"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/peer"
)

const (
	// heedInterval is the least time between two answers to a peer that has no link.
	heedInterval = 30 * time.Millisecond
	// sessionInterval is the least time between two sessions of one peer, each of which may cost a snapshot.
	sessionInterval = 250 * time.Millisecond
	// visitorsKeptFor is how long a peer that has fallen silent is remembered.
	visitorsKeptFor = time.Minute
)

// visitor is what is remembered of a peer apart from its connection.
type visitor struct {
	// ended holds the nonces of its last sessions, the newest first, so that a late request cannot bring one back.
	ended   [4]uint64
	verdict protocol.Verdict // on the newest

	heedAt, welcomeAt time.Duration
}

func (v *visitor) remember(nonce uint64, verdict protocol.Verdict) {
	copy(v.ended[1:], v.ended[:])
	v.ended[0], v.verdict = nonce, verdict
}

func (v *visitor) hasEnded(nonce uint64) bool {
	return nonce != 0 && slices.Contains(v.ended[:], nonce)
}

// heed reports whether a message from the peer may be looked at now.
func (v *visitor) heed(now time.Duration) bool {
	if now < v.heedAt {
		return false
	}
	v.heedAt = now + heedInterval
	return true
}

// visitors has at most one entry for each peer ID.
type visitors struct {
	byPeer   map[peer.ID]*visitor
	forgetAt time.Duration
	// welcomed counts the sessions that the Update with that number has judged.
	update   int64
	welcomed int
}

func (v *visitors) of(id peer.ID) *visitor {
	if v.byPeer[id] == nil {
		v.byPeer[id] = new(visitor)
	}
	return v.byPeer[id]
}

// maxWelcomes is the most new sessions in one Update. The others ask again.
const maxWelcomes = 32

// takeTurn reports whether this Update has time for another new session.
func (v *visitors) takeTurn(update int64) bool {
	if v.update != update {
		v.update, v.welcomed = update, 0
	}
	v.welcomed++
	return v.welcomed <= maxWelcomes
}

// forget removes the peers that have not been heard for a whole visitorsKeptFor.
func (v *visitors) forget(now time.Duration) {
	if now < v.forgetAt {
		return
	}
	v.forgetAt = now + visitorsKeptFor
	maps.DeleteFunc(v.byPeer, func(_ peer.ID, known *visitor) bool { return now-known.heedAt > visitorsKeptFor })
}
