package badnet

import (
	"errors"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

const (
	// mostTaken bounds the messages that one call takes from the source, so that a flood cannot keep the call from returning.
	mostTaken = 4096
	// longestStep bounds a jump of the clock, so that the virtual time cannot overflow.
	longestStep = 24 * time.Hour
)

// delayLine sends what a transport has received a second time, across a virtual network of its own that follows a clock.
type delayLine struct {
	source  peer.Transport
	network *netsim.Network
	exit    *netsim.Endpoint
	clock   func() time.Time
	now     time.Time

	// next has been taken from the source, if hasNext is set, and its lane had no room for it. Nothing more is taken until there
	// is room. That keeps its Data valid, and fills the source's own queue until the sender gets ErrBusy.
	next    peer.Message
	hasNext bool
}

func newDelayLine(source peer.Transport, seed uint64, clock func() time.Time) *delayLine {
	network := netsim.New(seed, Link{})
	return &delayLine{source: source, network: network, exit: network.Endpoint(source.Self()), clock: clock, now: clock()}
}

func (d *delayLine) setLink(l Link) {
	d.followClock()
	d.network.SetAll(l)
}

func (d *delayLine) followClock() {
	now := d.clock()
	d.network.Advance(min(now.Sub(d.now), longestStep))
	d.now = now
}

func (d *delayLine) receive() (peer.Message, bool) {
	d.followClock()
	for range mostTaken {
		if !d.hasNext {
			d.next, d.hasNext = d.source.Receive()
		}
		if !d.hasNext {
			break
		}
		err := d.network.Endpoint(d.next.From).Send(d.exit.Self(), d.next.Lane, d.next.Data)
		if errors.Is(err, peer.ErrBusy) {
			break
		}
		d.hasNext = false
		if err != nil {
			// No network carries such a message, which may be one from this peer to itself. It is the caller's to judge.
			return d.next, true
		}
	}
	return d.exit.Receive()
}
