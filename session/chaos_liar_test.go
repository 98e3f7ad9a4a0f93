package session_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/netcode/forward"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// hangTimeouts is how many times Config.Timeout a liar may keep an honest player from confirming ticks. A player that has
// yet to speak has StartTimeout, which is four. The deadline for evidence is three, and that for a vote two.
const hangTimeouts = 9

// lie is what a player does that keeps answering, and that never times anybody out.
type lie struct {
	name                         string
	noVotes, noInputs, noAcks    bool
	oldHash, wrongHash           bool
	noEvidence, trickles, floods bool
}

var lies = []lie{
	{name: "withheld votes", noVotes: true},
	{name: "withheld inputs", noInputs: true},
	{name: "withheld inputs and votes", noInputs: true, noVotes: true},
	{name: "withheld acks", noAcks: true},
	{name: "an old hash", oldHash: true},
	{name: "withheld evidence", wrongHash: true, noEvidence: true},
	{name: "a trickle of evidence", wrongHash: true, noEvidence: true, trickles: true},
	{name: "a flood of evidence", floods: true},
	{name: "a wrong hash and a flood of evidence", wrongHash: true, floods: true},
}

// mustPart reports whether no honest player can go on playing with such a liar.
func (l *lie) mustPart() bool { return l.noInputs || l.noAcks || l.oldHash || l.wrongHash }

func (c *chaos) planLie(l lie) {
	c.lie = &l
	if l.wrongHash && !c.oneIn(4) {
		c.Config.Repairs = 50
	}
}

// playWithLiar has one player lie, amid a few other faults, and checks that the honest players get past the lie.
func (c *chaos) playWithLiar() error {
	c.Run(time.Second)
	c.disturb(c.random.IntN(6))
	c.Run(c.upTo(time.Second))
	l := c.chooseLiar()
	if l == nil {
		return nil
	}
	c.provoke(l)
	if c.oneIn(2) {
		c.disturb(c.random.IntN(5))
	}
	err := c.outlast(l)
	if l.lied {
		c.note(c.lie.name)
	}
	l.Stopped = true
	return err
}

// chooseLiar makes a player lie to one or all of the others. It returns nil if no two peers play together.
func (c *chaos) chooseLiar() *liar {
	players := slices.DeleteFunc(c.players(), func(p *process) bool { return !playing(p.player) })
	c.random.Shuffle(len(players), func(i, j int) { players[i], players[j] = players[j], players[i] })
	for _, p := range players {
		victims := slices.DeleteFunc(slices.Clone(players), func(other *process) bool { return !other.Trusts(p.Session) })
		if len(victims) == 0 {
			continue
		}
		if c.oneIn(2) {
			victims = victims[:1]
		}
		return c.startLying(p, victims...)
	}
	return nil
}

func (c *chaos) startLying(p *process, victims ...*process) *liar {
	l := &liar{process: p, lie: c.lie, pause: c.Config.Timeout / time.Duration(pick(c.random, 3, 20))}
	for _, victim := range victims {
		l.victims = append(l.victims, &deceived{process: victim, link: p.LinkTo(victim.ID)})
	}
	p.NeverTimeOut()
	p.line.liar = l
	return l
}

// provoke makes the liar owe what it withholds.
func (c *chaos) provoke(l *liar) {
	if l.noAcks {
		for _, victim := range l.victims {
			c.post(victim.process, l.ID)
		}
	}
	if l.noVotes && !l.noInputs {
		third := slices.DeleteFunc(c.players(), func(p *process) bool { return p == l.process || p == l.victims[0].process })
		if len(third) > 0 {
			leave(pick(c.random, third...).player)
		}
	}
}

// outlast plays until the lie has had its effect and each honest player confirms ticks again.
func (c *chaos) outlast(l *liar) error {
	limit := hangTimeouts * c.Config.Timeout
	c.Run(time.Second)
	var hang error
	err := c.await(recoveryLimit, func() error {
		c.restoreTempo()
		var pending error
		for _, p := range c.players() {
			switch stood := p.standstill.unpaused; {
			case p == l.process:
			case stood > limit:
				hang = p.errorf("has hung for %v, with a timeout of %v, on %s of peer %d", stood, c.Config.Timeout, l.name, l.ID)
				return nil
			case stood > awaitStep || l.stillDeceives(p):
				pending = p.errorf("does not get past %s of peer %d", l.name, l.ID)
			}
		}
		return pending
	})
	return cmp.Or(hang, err)
}

// liar alters what a process sends. Its session is an honest one.
type liar struct {
	*process
	*lie
	victims []*deceived
	pause   time.Duration // between two bytes of a trickle
	lied    bool
}

// deceived is a player that is lied to, for as long as its link with the liar lasts.
type deceived struct {
	*process
	link  *link.Link
	first *packet.Sync // the first sync packet since the lie began
	// withheld is the evidence that has yet to trickle, from offset on in the bulk channel.
	withheld      []byte
	round, offset int64
	trickleAt     time.Time
}

// victim returns the player with an ID if it is lied to, or nil.
func (l *liar) victim(id peer.ID) *deceived {
	for _, v := range l.victims {
		if v.ID == id && v.link != nil && v.link == l.LinkTo(id) {
			return v
		}
	}
	return nil
}

// stillDeceives reports whether a player that must part from the liar has yet to do so.
func (l *liar) stillDeceives(p *process) bool {
	v := l.victim(p.ID)
	deceived := v != nil && v.process == p && p.Trusts(l.Session)
	return deceived && l.mustPart() && !p.Done() && !l.Stopped
}

// alter returns what the liar sends in place of a sealed message, or nil for nothing.
func (l *liar) alter(to peer.ID, sealed []byte) []byte {
	if packet.KindOf(sealed) == packet.KindRelay {
		return l.alterRelayed(to, sealed)
	}
	v := l.victim(to)
	if v == nil {
		return sealed
	}
	body, ok := v.link.Out.Open(sealed)
	if !ok {
		return sealed
	}
	if packet.KindOf(sealed) == packet.KindSync {
		return l.alterSync(v, sealed)
	}
	if l.withholds(v, packet.KindOf(sealed), body) {
		l.lied = true
		return nil
	}
	return sealed
}

// alterRelayed alters the liar's own message inside an envelope.
func (l *liar) alterRelayed(relay peer.ID, sealed []byte) []byte {
	envelope, err := forward.ParseEnvelope(packet.Body(sealed))
	if err != nil || envelope.Origin != l.ID {
		return sealed
	}
	envelope.Message = l.alter(envelope.Target, envelope.Message)
	if envelope.Message == nil {
		return nil
	}
	return l.Seal(relay, envelope.Append([]byte{byte(packet.KindRelay)}))
}

func (l *liar) withholds(v *deceived, kind packet.Kind, body []byte) bool {
	channel, _ := link.ChannelOf(body)
	switch {
	case kind == packet.KindVote:
		return l.noVotes
	case kind == packet.KindAck:
		return l.noAcks && channel == link.ChatChannel
	case kind != packet.KindFragment:
		return false
	case channel == link.BulkChannel && l.noEvidence:
		v.keep(body[1:])
		return true
	default:
		return l.noInputs && channel == link.RecordsChannel
	}
}

// keep holds on to the first fragment of evidence, for a trickle.
func (v *deceived) keep(fragment []byte) {
	if len(v.withheld) > 0 {
		return
	}
	r := wire.NewReader(fragment)
	v.round = r.Tick()
	v.offset = r.Tick()
	v.withheld = bytes.Clone(r.Rest())
}

func (l *liar) alterSync(v *deceived, sealed []byte) []byte {
	var sync packet.Sync
	if sync.Parse(sealed[0], packet.Body(sealed), l.RecordsHeld(v.ID)) != nil {
		return sealed
	}
	if v.first == nil {
		first := sync
		v.first = &first
	}
	switch {
	case l.noInputs:
		sync.From, sync.End = v.first.From, v.first.From
		sync.Span = nil
	case l.oldHash:
		sync.Confirmed, sync.Chains = v.first.Confirmed, v.first.Chains
	case l.wrongHash:
		sync.Chains++
	default:
		return sealed
	}
	l.lied = true
	return v.link.Out.Seal(append(sync.AppendHead(nil), sync.Span...))
}

// act sends, after each Update, what an honest session would not.
func (l *liar) act() {
	for _, v := range l.victims {
		switch {
		case l.victim(v.ID) == nil:
		case l.trickles:
			l.trickle(v)
		case l.floods:
			l.flood(v)
		}
	}
}

func (l *liar) trickle(v *deceived) {
	now := l.line.net.Now()
	if len(v.withheld) == 0 || now.Before(v.trickleAt) {
		return
	}
	fragment := []byte{byte(packet.KindFragment), byte(link.BulkChannel)}
	fragment = binary.AppendUvarint(fragment, uint64(v.round))
	fragment = binary.AppendUvarint(fragment, uint64(v.offset))
	fragment = append(fragment, v.withheld[0])
	if l.line.Transport.Send(v.ID, peer.Bulk, v.link.Out.Seal(fragment)) == nil {
		v.withheld = v.withheld[1:]
		v.offset++
		v.trickleAt = now.Add(l.pause)
	}
}

// flood keeps the bulk channel full of evidence that nobody has asked for.
func (l *liar) flood(v *deceived) {
	if v.link.Bulk.Queued() > 8<<10 {
		return
	}
	for _, kind := range []byte{packet.BulkHashes, packet.BulkState} {
		message := binary.AppendUvarint([]byte{kind}, uint64(l.Resyncs()))
		v.link.Bulk.Post(append(message, make([]byte, 1000)...))
	}
	l.lied = true
}
