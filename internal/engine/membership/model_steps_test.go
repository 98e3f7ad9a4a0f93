package membership

import (
	"fmt"
	"math"
	"slices"
)

// brokenRule is a deliberate fault in how the model uses a Table. The checker must find each one.
type brokenRule uint8

const (
	noBrokenRule brokenRule = iota
	decidesWithoutAllVotes
	keepsVotesWhenSuspectsWiden
	takesRecordsFromSuspects
	neverPassesRecordsOn
	hasNoDeadline
	hasNoDeadlineForClaims
)

// bounds says which runs the model has.
type bounds struct {
	peers           int
	records         int64 // each copy of a suspect's log has from none to this many
	falseSuspicions uint8
	roleOfA         role // the other peers are honest
	broken          brokenRule
	unreduced       bool // keep isolated peers, repeat every counted vote, and make no use of symmetry
}

// unlimited is a bound that is never reached. Nothing is counted then, since a count would only tell equal worlds apart.
const unlimited = math.MaxUint8

type action uint8

const (
	timesOut action = iota
	timesOutNewlyDead
	suspectsFalsely
	endsDeadline
	takesVote
	takesRecords
	decides
)

// step describes a transition for a trace.
type step struct {
	action       action
	actor, other uint8
	message      lengths
	doubts       bool // the actor sides with the accused, and suspects the voter
	inevitable   bool // the step happens sooner or later, once faults have stopped
}

func (s step) String() string {
	other := name(int(s.other))
	var text string
	switch s.action {
	case timesOut:
		text = fmt.Sprintf("times out %c, or is turned away by it", other)
	case timesOutNewlyDead:
		text = fmt.Sprintf("times out %c, which has died", other)
	case suspectsFalsely:
		text = fmt.Sprintf("suspects %c, which is alive", other)
	case endsDeadline:
		text = fmt.Sprintf("suspects %c at the deadline", other)
	case takesVote:
		text = fmt.Sprintf("takes the vote %v from %c", s.message, other)
	case takesRecords:
		text = fmt.Sprintf("takes the records %v from %c", s.message, other)
	case decides:
		text = "decides"
	}
	if s.doubts {
		text = fmt.Sprintf("takes a line of the vote %v, doubts the next, and %s", s.message, text)
	}
	return fmt.Sprintf("%c %s", name(int(s.actor)), text)
}

// model gives the successors of a world. It uses a Table as package mesh does.
type model struct {
	bounds
	bench workbench
	lines [maxPeers]Suspect
	visit func(*world, step) // is called for each successor, and must not keep the world
	next  world
}

func (m *model) start() world {
	var w world
	for id := range m.peers {
		w.peers[id].role = honest
	}
	w.peers[0].role = m.roleOfA
	return w
}

func (m *model) table(w *world, id int) *Table { return m.bench.load(&w.peers[id], id, m.peers) }

func (m *model) expand(w *world) {
	for id := range m.peers {
		p := &w.peers[id]
		if p.role == honest {
			m.decide(*w, id)
		}
		for other := range m.peers {
			s := step{actor: uint8(id), other: uint8(other)}
			if other != id && p.listensTo(other) {
				m.distrust(*w, s)
				m.deliver(w, s)
			}
			takesLateRecord := m.broken == takesRecordsFromSuspects && p.suspects.has(other) && !p.dropped.has(other)
			if takesLateRecord {
				m.takeRecords(*w, s, other, m.records)
			}
		}
	}
}

// finish ends a step: the actor sends its vote to everyone it trusts.
func (m *model) finish(w *world, s step) {
	m.next = *w
	id := int(s.actor)
	p := &m.next.peers[id]
	vote := lengthsOf(m.table(&m.next, id).Vote(p.claimedLength))
	for to := range m.peers {
		in := &m.next.peers[to].from[id]
		isNews := vote != in.counted && !slices.Contains(in.votes[:], vote)
		if to != id && p.listensTo(to) && isNews {
			in.votes[slices.Index(in.votes[:], 0)] = vote
		}
	}
	if !m.unreduced {
		m.retireIsolated(&m.next)
	}
	m.next.discardUseless()
	m.visit(&m.next, s)
}

// retireIsolated treats as dead each peer that shares mutual trust with nobody. The others cannot tell the difference, and
// the peer itself is bound to time them all out. If it could not drop them all then, it stays, for the search to find.
func (m *model) retireIsolated(w *world) {
	for id := range m.peers {
		isolated := w.peers[id].role == honest
		for other := 0; isolated && other < m.peers; other++ {
			isolated = other == id || w.peers[id].suspects.has(other) || w.silent(other, id)
		}
		if isolated && m.finishesAlone(w.peers[id], id) {
			w.peers[id] = peerState{}
		}
	}
}

func (m *model) finishesAlone(p peerState, id int) bool {
	for other := range m.peers {
		if other != id && !p.suspects.has(other) {
			p.suspects = p.suspects.with(other, m.records)
		}
	}
	table := m.bench.load(&p, id, m.peers)
	for {
		tick, waiting := p.firstGap()
		key, agreed := table.Decide(tick, p.logLength)
		if !agreed {
			return !waiting
		}
		p.dropped = p.dropped.with(int(key.Peer), tick)
	}
}

// suspect makes one peer suspect another, and goes on once for each length that its copy of the suspect's log can have.
func (m *model) suspect(w world, id, suspect int, then func(world)) {
	p := &w.peers[id]
	if !m.table(&w, id).Suspect(keyOf(suspect), Silent) {
		then(w)
		return
	}
	m.bench.storeCounted(p)
	shortest := p.confirmed()
	if p.role != honest {
		shortest = m.records
	}
	for length := shortest; length <= m.records; length++ {
		p.suspects = p.suspects.with(suspect, length)
		then(w)
	}
}

// distrust makes the actor suspect the other peer on its own account, for each cause that the bounds allow.
func (m *model) distrust(w world, s step) {
	id, other := int(s.actor), int(s.other)
	suspect := func(w world, cause action) {
		s.action = cause
		s.inevitable = !s.doubts && (cause == timesOut || cause == endsDeadline)
		m.suspect(w, id, other, func(w world) { m.finish(&w, s) })
	}
	isHonest := w.peers[other].role == honest
	if isHonest {
		died := w
		died.peers[other] = peerState{}
		suspect(died, timesOutNewlyDead)
	}
	switch {
	case w.silent(other, id):
		suspect(w, timesOut)
	case !isHonest && m.awaits(&w, id, other):
		suspect(w, endsDeadline)
	case w.falseSuspicions < m.falseSuspicions:
		if m.falseSuspicions != unlimited {
			w.falseSuspicions++
		}
		suspect(w, suspectsFalsely)
	}
}

func (m *model) awaits(w *world, id, voter int) bool {
	p := w.peers[id]
	switch m.broken {
	case hasNoDeadline:
		return false
	case hasNoDeadlineForClaims:
		return m.table(w, id).Awaits(keyOf(voter), func(Key) int64 { return math.MaxInt64 })
	default:
		return m.table(w, id).Awaits(keyOf(voter), p.logLength)
	}
}

// deliver gives the actor any one message that the other peer has ever sent it.
func (m *model) deliver(w *world, s step) {
	id, sender := int(s.actor), int(s.other)
	p := &w.peers[id]
	in := &p.from[sender]
	s.inevitable = w.peers[sender].listensTo(id)
	for leaver, sent := range in.records.all() {
		if !p.suspects.has(leaver) {
			continue
		}
		for length := p.suspects.of(leaver) + 1; length <= sent; length++ {
			m.takeRecords(*w, s, leaver, length)
		}
	}
	s.action = takesVote
	if m.repeatMatters(w, id, sender) {
		s.message = in.counted
		m.takeLines(*w, s, s.message)
	}
	for _, vote := range in.votes {
		if vote != 0 {
			s.message = vote
			m.takeLines(*w, s, vote)
		}
	}
}

// repeatMatters reports whether to deliver a counted vote again. Such a vote can only make the receiver pass records on.
func (m *model) repeatMatters(w *world, id, voter int) bool {
	p := &w.peers[id]
	for suspect, claimed := range p.from[voter].counted.all() {
		if m.unreduced || p.suspects.of(suspect) > claimed {
			return true
		}
	}
	return false
}

func (m *model) takeRecords(w world, s step, leaver int, length int64) {
	p := &w.peers[s.actor]
	p.suspects = p.suspects.with(leaver, length)
	s.action = takesRecords
	s.message = lengths(0).with(leaver, length)
	m.finish(&w, s)
}

// takeLines handles the remaining lines of a vote as mesh.onVote does, in every order.
func (m *model) takeLines(w world, s step, remaining lengths) {
	id, voter := int(s.actor), int(s.other)
	if remaining == 0 {
		m.count(&w, s)
		m.finish(&w, s)
		return
	}
	for accused, claimed := range remaining.all() {
		// To doubt the first line is the same as to time the voter out, which is a step of its own.
		mayDoubt := remaining != s.message && !w.peers[id].suspects.has(accused)
		if mayDoubt {
			doubting := s
			doubting.doubts = true
			m.distrust(w, doubting)
		}
		m.suspect(w, id, accused, func(w world) {
			held := w.peers[id].suspects.of(accused)
			passesOn := w.peers[id].role != withholding && m.broken != neverPassesRecordsOn
			if passesOn && held > claimed {
				out := &w.peers[voter].from[id]
				out.records = out.records.with(accused, held)
			}
			m.takeLines(w, s, remaining.without(accused))
		})
	}
}

// count counts a vote, and then the older ones, which it has overtaken. Those must change nothing, so they are not kept.
func (m *model) count(w *world, s step) {
	p := &w.peers[s.actor]
	in := &p.from[s.other]
	voter := keyOf(int(s.other))
	taken := slices.Index(in.votes[:], s.message) + 1
	table := m.table(w, int(s.actor))
	for _, vote := range slices.Backward(in.votes[:taken]) {
		table.Count(voter, vote.appendLines(m.lines[:0]))
	}
	table.Count(voter, in.counted.appendLines(m.lines[:0]))
	m.bench.storeCounted(p)
	var later [maxVotes]lengths
	copy(later[:], in.votes[taken:])
	in.votes = later
}

// decide confirms ticks up to the first missing record of a suspect, and makes the drops that are agreed for that tick.
func (m *model) decide(w world, id int) {
	p := &w.peers[id]
	tick, waiting := p.firstGap()
	if !waiting {
		return
	}
	before := p.dropped
	for leaver := range p.suspects.all() {
		table := m.table(&w, id)
		m.breakDecision(table, p, leaver)
		key, agreed := table.Decide(tick, p.logLength)
		if agreed {
			p.dropped = p.dropped.with(int(key.Peer), tick)
		}
	}
	if p.dropped != before {
		m.finish(&w, step{action: decides, actor: uint8(id), inevitable: true})
	}
}

// breakDecision hides from a Table the members that a broken rule would overlook.
func (m *model) breakDecision(table *Table, p *peerState, leaver int) {
	for id := range m.peers {
		hasNotVoted := !p.suspects.has(id) && p.from[id].counted == 0
		if m.broken == decidesWithoutAllVotes && hasNotVoted {
			table.Forget(keyOf(id))
		}
		isAnotherSuspect := p.suspects.has(id) && id != leaver
		if m.broken == keepsVotesWhenSuspectsWiden && isAnotherSuspect {
			table.Forget(keyOf(id))
		}
	}
}
