package cli

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

func keyNumber(n int) quicnet.Fingerprint {
	return quicnet.Fingerprint{1, byte(n), byte(n >> 8), byte(n >> 16)}
}

func TestStrangersCannotUseTheIDsUpNorTakeAnOwners(t *testing.T) {
	evicted := 0
	guests := newGuestList(nil, func(peer.ID) { evicted++ })
	guests.openToStrangers()
	owner, _ := guests.admit(keyNumber(0))
	strangers := 0
	for admitted := true; admitted; {
		strangers++
		_, admitted = guests.admit(keyNumber(strangers))
	}
	if want := int(math.MaxUint16 - firstGuest + 1); strangers != want {
		t.Fatalf("stranger %d was the first to be refused, want %d", strangers, want)
	}

	start := time.Now()
	placed := map[peer.ID]bool{owner: true}
	guests.sweep(start, placed)
	guests.sweep(start.Add(guestGrace-time.Second), placed)
	if evicted > 0 {
		t.Errorf("%d were evicted within their grace", evicted)
	}
	kept := guests.sweep(start.Add(guestGrace), placed)
	if evicted != strangers-1 || !maps.Equal(kept, roster{owner: keyNumber(0)}) {
		t.Errorf("%d were evicted, and %d kept", evicted, len(kept))
	}
	if id, admitted := guests.admit(keyNumber(strangers)); !admitted || id != owner+1 {
		t.Errorf("the next stranger has the ID %d, beside the owner's %d", id, owner)
	}
}

// followed is a standby's session, which has the match from peer 1.
type followed struct{ hostSession }

func (followed) Server() peer.ID { return firstServer }
func (followed) Started() bool   { return true }

// A supervisor may restart a crashed server, with a new match, before the standby has taken over.
func TestStandbyBelievesOnlyTheRosterOfItsMatch(t *testing.T) {
	var evicted []peer.ID
	h := &host{hostPlan: hostPlan{self: 2}, session: followed{}}
	h.guests = newGuestList(nil, func(id peer.ID) { evicted = append(evicted, id) })
	h.onRoster(firstServer, 7, roster{101: keyNumber(1), 102: keyNumber(2)})
	h.onRoster(firstServer, 7, roster{101: keyNumber(1)})
	h.onRoster(firstServer, 8, roster{})
	h.onRoster(3, 7, roster{})
	if id, _ := h.guests.admit(keyNumber(1)); id != 101 || !slices.Equal(evicted, []peer.ID{102}) {
		t.Errorf("the player has the ID %d, and %v were evicted", id, evicted)
	}
	if _, admitted := h.guests.admit(keyNumber(3)); admitted {
		t.Error("a standby has given out an ID")
	}
}

func TestHealthSaysWhenTheLoopIsStuck(t *testing.T) {
	m := newMonitor(60)
	start := time.Now()
	m.latest.Store(&reading{at: start, phase: hostServing})
	if fresh, old := m.problem(start.Add(time.Second)), m.problem(start.Add(9*time.Second)); fresh != "" || old != "stuck: no tick has finished for 9 s" {
		t.Errorf("it says %q and then %q", fresh, old)
	}
}
