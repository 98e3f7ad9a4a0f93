package cli

import (
	"maps"
	"math"
	"sync"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

const (
	// firstServer is the ID of the server that begins a match, and its successors have the next ones.
	firstServer peer.ID = 1
	// firstGuest is the lowest ID of a client.
	firstGuest peer.ID = 101
	// guestGrace is how long a key keeps its ID while it has no place in the match.
	guestGrace = 30 * time.Second
)

// roster says which key has which ID.
type roster map[peer.ID]quicnet.Fingerprint

// guestList gives each client's key a peer ID, and takes it back once the client has neither a seat nor a link. So a key that
// returns finds its seat, and strangers cannot use the IDs up. It is safe for concurrent use.
type guestList struct {
	allowed keyList // nil admits any key
	// evict makes the endpoint forget an ID.
	evict func(peer.ID)

	mu sync.Mutex
	// open says that keys without an ID get one. A standby gives out none, or two keys could end up with the same.
	open bool
	keys roster
	ids  map[quicnet.Fingerprint]peer.ID
	// idleSince holds the guests that had no place when the list was last swept.
	idleSince map[peer.ID]time.Time
	last      peer.ID
}

func newGuestList(allowed keyList, evict func(peer.ID)) *guestList {
	return &guestList{
		allowed: allowed, evict: evict, last: firstGuest - 1,
		keys: roster{}, ids: map[quicnet.Fingerprint]peer.ID{}, idleSince: map[peer.ID]time.Time{},
	}
}

func (g *guestList) openToStrangers() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open = true
}

// admit is for [quicnet.Endpoint.Open].
func (g *guestList) admit(key quicnet.Fingerprint) (peer.ID, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if id, known := g.ids[key]; known {
		return id, true
	}
	const mostGuests = int(math.MaxUint16 - firstGuest + 1)
	_, listed := g.allowed[key]
	if !g.open || g.allowed != nil && !listed || len(g.keys) == mostGuests {
		return peer.None, false
	}
	// The IDs go round, so that one which has just been taken back is the last to be given out again.
	for taken := true; taken; {
		g.last = max(g.last+1, firstGuest)
		_, taken = g.keys[g.last]
	}
	g.keys[g.last], g.ids[key] = key, g.last
	return g.last, true
}

func (g *guestList) remove(id peer.ID) {
	delete(g.ids, g.keys[id])
	delete(g.keys, id)
	delete(g.idleSince, id)
	g.evict(id)
}

// sweep removes the guests that have been without a place for guestGrace, and returns those that have one.
func (g *guestList) sweep(now time.Time, placed map[peer.ID]bool) roster {
	g.mu.Lock()
	defer g.mu.Unlock()
	kept := roster{}
	for id, key := range g.keys {
		since, idle := g.idleSince[id]
		switch {
		case placed[id]:
			delete(g.idleSince, id)
			kept[id] = key
		case !idle:
			g.idleSince[id] = now
		case now.Sub(since) >= guestGrace:
			g.remove(id)
		}
	}
	return kept
}

// replace makes a standby's list that of the server.
func (g *guestList) replace(servers roster) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id, key := range g.keys {
		if servers[id] != key {
			g.remove(id)
		}
	}
	for id, key := range servers {
		g.keys[id], g.ids[key] = key, id
		g.last = max(g.last, id)
	}
}

func (g *guestList) roster() roster {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.keys)
}

// keyOf returns the key of a guest, or zero.
func (g *guestList) keyOf(id peer.ID) quicnet.Fingerprint {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.keys[id]
}
