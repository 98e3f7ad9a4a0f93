// Package membership makes the peers that stay together drop a leaver on the same tick.
//
// Suspicion is final and spreads: a peer that suspects a member takes nothing more from it, and tells the others in a
// vote, with the length of its copy of that member's input log. A longer copy is passed on. The member is dropped on
// tick t only when t is the next tick to confirm, this peer has no record for it, and every other member has voted for
// all the same suspects and has none either.
//
// No one can then hold or get that record: whoever had it before voting said so, and after voting takes it only from
// those who voted. A further death widens the set of suspects, which voids the votes that lack it. Deciding no sooner
// than on the tick itself means that everyone who was admitted before it is known. They are asked even if they have yet
// to play, because they take records from their admission on.
//
// A member that answers and does not vote would hold the drop up for ever, so [Table.Awaits] names it for a deadline.
package membership

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/peer"
)

// Key names one stay of a peer in the match.
type Key struct {
	Peer  peer.ID
	Start int64 // its first tick
}

// Reason is why a member is suspected. The values are part of the protocol.
type Reason uint8

// The reasons.
const (
	Silent     Reason = iota + 1 // nothing came for the timeout
	Left                         // it said goodbye
	Restarted                    // a new session spoke under its ID
	Removed                      // the game removed it
	Parted                       // it had dropped the voter
	Slow                         // it could not keep up
	lastReason = Slow
)

// Valid reports whether r is zero or one of the reasons.
func (r Reason) Valid() bool { return r <= lastReason }

// String returns the reason as the rest of a sentence that begins with the member.
func (r Reason) String() string {
	switch r {
	case Silent:
		return "timed out"
	case Left:
		return "left"
	case Restarted:
		return "restarted"
	case Removed:
		return "was removed"
	case Parted:
		return "went on alone"
	case Slow:
		return "could not keep up"
	}
	return fmt.Sprintf("DropReason(%d)", uint8(r))
}

type member struct {
	key     Key
	reason  Reason // zero while it is trusted
	dropped bool
	vote    Vote // the union of its votes; suspects and lengths only grow
}

// Table is one peer's view of who plays. The zero value is empty.
type Table struct {
	members  []member // the other players
	suspects int
}

// Reset empties the table.
func (t *Table) Reset() { *t = Table{} }

// Add enters a member.
func (t *Table) Add(k Key) { t.members = append(t.members, member{key: k}) }

func (t *Table) find(k Key) *member {
	for i := range t.members {
		if t.members[i].key == k {
			return &t.members[i]
		}
	}
	return nil
}

// Suspect stops trusting a member, and reports whether that is news.
func (t *Table) Suspect(k Key, why Reason) bool {
	m := t.find(k)
	if m == nil || m.reason != 0 {
		return false
	}
	m.reason, m.vote = why, nil
	t.suspects++
	return true
}

// Reason returns why a member is suspected, or zero.
func (t *Table) Reason(k Key) Reason {
	if m := t.find(k); m != nil {
		return m.reason
	}
	return 0
}

// Busy reports whether there are suspects, and so a vote to send.
func (t *Table) Busy() bool { return t.suspects > 0 }

// Vote returns this peer's vote. length gives the end of its copy of a member's log.
func (t *Table) Vote(length func(Key) int64) Vote {
	var v Vote
	for _, m := range t.members {
		if m.reason != 0 {
			v = append(v, Suspect{m.key, length(m.key), m.reason})
		}
	}
	return v
}

// Count takes a trusted member's vote. The caller decides whom to suspect because of it.
func (t *Table) Count(from Key, v Vote) {
	voter := t.find(from)
	if voter == nil || voter.reason != 0 {
		return
	}
	for _, s := range v {
		if old := voter.vote.Find(s.Key); old != nil {
			old.Length = max(old.Length, s.Length)
		} else if t.find(s.Key) != nil { // a member that is not known yet will be in a later vote too
			voter.vote = append(voter.vote, s)
		}
	}
}

// Decide drops a suspect on tick, the next to confirm, if that is agreed. Call it until it reports false.
func (t *Table) Decide(tick int64, length func(Key) int64) (Key, bool) {
	for i := range t.members {
		m := &t.members[i]
		if m.open() && length(m.key) <= tick && t.agreed(m.key, tick) {
			m.dropped = true
			return m.key, true
		}
	}
	return Key{}, false
}

// open reports whether m is a suspect that has yet to be dropped.
func (m *member) open() bool { return m.reason != 0 && !m.dropped }

func (t *Table) agreed(leaver Key, tick int64) bool {
	for _, voter := range t.members {
		if voter.reason != 0 {
			continue
		}
		for _, m := range t.members {
			if !m.open() {
				continue
			}
			line := voter.vote.Find(m.key)
			if line == nil {
				return false
			}
			holdsTheRecord := m.key == leaver && line.Length > tick
			if holdsTheRecord {
				return false
			}
		}
	}
	return true
}

// Awaits reports whether a drop waits for a trusted member. Either that member has not voted for every suspect that has yet
// to be dropped, or it has claimed records of one and not passed them on. The caller gives such a member a deadline, and
// suspects it when that passes.
func (t *Table) Awaits(voter Key, length func(Key) int64) bool {
	v := t.find(voter)
	if v == nil || v.reason != 0 {
		return false
	}
	for _, m := range t.members {
		if !m.open() {
			continue
		}
		line := v.vote.Find(m.key)
		if line == nil || line.Length > length(m.key) {
			return true
		}
	}
	return false
}

// Forget removes a member once everyone has confirmed its drop.
func (t *Table) Forget(k Key) {
	m := t.find(k)
	if m == nil {
		return
	}
	if m.reason != 0 {
		t.suspects--
	}
	t.members = slices.DeleteFunc(t.members, func(m member) bool { return m.key == k })
	for i := range t.members {
		t.members[i].vote = slices.DeleteFunc(t.members[i].vote, func(s Suspect) bool { return s.Key == k })
	}
}
