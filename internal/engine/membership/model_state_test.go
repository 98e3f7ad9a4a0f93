package membership

import (
	"fmt"
	"iter"
	"strings"

	"github.com/isotick/isotick/peer"
)

const (
	maxPeers   = 4
	maxRecords = 2 // the longest log that a lengths value holds
	// A vote to a peer has at most two lines, and each line appears once and grows at most maxRecords times.
	maxVotes = (maxPeers - 2) * (maxRecords + 1)
)

// lengths gives some of the peers a log length each. It takes two bits for a peer, and zero means absent.
type lengths uint8

func (l lengths) has(id int) bool { return l.of(id) >= 0 }

// of returns a peer's length, or -1.
func (l lengths) of(id int) int64 { return int64(l>>(2*id)&3) - 1 }

func (l lengths) without(id int) lengths { return l &^ (3 << (2 * id)) }

func (l lengths) with(id int, length int64) lengths {
	return l.without(id) | lengths(length+1)<<(2*id)
}

func (l lengths) all() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		for id := range maxPeers {
			if l.has(id) && !yield(id, l.of(id)) {
				return
			}
		}
	}
}

func (l lengths) String() string {
	var lines []string
	for id, length := range l.all() {
		lines = append(lines, fmt.Sprintf("%c:%d", name(id), length))
	}
	return "{" + strings.Join(lines, " ") + "}"
}

func (l lengths) appendLines(vote Vote) Vote {
	for id, length := range l.all() {
		vote = append(vote, Suspect{Key: keyOf(id), Length: length, Reason: Silent})
	}
	return vote
}

func lengthsOf(vote Vote) lengths {
	var l lengths
	for _, line := range vote {
		l = l.with(int(line.Peer), line.Length)
	}
	return l
}

func keyOf(id int) Key { return Key{Peer: peer.ID(id)} }

func name(id int) rune { return 'A' + rune(id) }

type role uint8

const (
	dead role = iota
	honest
	mute        // stays alive and never votes
	withholding // claims every record of every suspect, and passes none on
	denying     // claims no record of any suspect, and passes them all on
)

// inbox is what one peer has taken from another, and what it may still get.
type inbox struct {
	counted lengths           // the sender's vote in the receiver's Table
	votes   [maxVotes]lengths // the later votes that were sent, oldest first
	records lengths           // how far the records that are on their way reach
}

type peerState struct {
	role     role
	suspects lengths // with the length of this peer's copy of each one's log
	dropped  lengths // with the tick of each drop
	from     [maxPeers]inbox
}

func (p *peerState) votes() bool { return p.role != dead && p.role != mute }

func (p *peerState) listensTo(id int) bool { return p.votes() && !p.suspects.has(id) }

func (p *peerState) logLength(key Key) int64 { return p.suspects.of(int(key.Peer)) }

func (p *peerState) claimedLength(key Key) int64 {
	if p.role == denying {
		return 0
	}
	return p.logLength(key)
}

// confirmed returns the tick that this peer must have reached to make its drops.
func (p *peerState) confirmed() int64 {
	var reached int64
	for _, tick := range p.dropped.all() {
		reached = max(reached, tick)
	}
	return reached
}

// firstGap returns the first tick for which the record of an undropped suspect is missing.
func (p *peerState) firstGap() (tick int64, found bool) {
	tick = maxRecords
	for id, length := range p.suspects.all() {
		if !p.dropped.has(id) {
			tick = min(tick, length)
			found = true
		}
	}
	return tick, found
}

// world is one state of the model. It has no pointers, so it can be copied, compared and hashed.
type world struct {
	peers           [maxPeers]peerState
	falseSuspicions uint8
}

// silent reports whether one peer has stopped speaking to another, which is then bound to time it out. A cheat never stops.
func (w *world) silent(id, to int) bool {
	p := &w.peers[id]
	return p.role == dead || p.role == honest && p.suspects.has(to)
}

// discardUseless removes the messages that can no longer have an effect, so that equal states look equal.
func (w *world) discardUseless() {
	for id := range w.peers {
		p := &w.peers[id]
		for sender := range p.from {
			in := &p.from[sender]
			if !p.listensTo(sender) {
				*in = inbox{}
			}
			if in.records == 0 {
				continue
			}
			for leaver, length := range in.records.all() {
				if p.dropped.has(leaver) || length <= p.suspects.of(leaver) {
					in.records = in.records.without(leaver)
				}
			}
		}
	}
}

// workbench turns a peerState into a real Table and back. It reuses its memory, so there is one Table at a time.
type workbench struct {
	table   Table
	members [maxPeers]member
	lines   [maxPeers][maxPeers]Suspect
}

func (b *workbench) load(p *peerState, self, peers int) *Table {
	b.table = Table{members: b.members[:0]}
	for id := range peers {
		if id == self {
			continue
		}
		m := member{key: keyOf(id), dropped: p.dropped.has(id)}
		if p.suspects.has(id) {
			m.reason = Silent
			b.table.suspects++
		} else {
			m.vote = p.from[id].counted.appendLines(b.lines[id][:0])
		}
		b.table.members = append(b.table.members, m)
	}
	return &b.table
}

// storeCounted copies the Table's record of the other peers' votes back.
func (b *workbench) storeCounted(p *peerState) {
	for _, m := range b.table.members {
		p.from[m.key.Peer].counted = lengthsOf(m.vote)
	}
}
