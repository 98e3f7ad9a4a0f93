package quicnet

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/internal/udpsocket"
	"github.com/isotick/isotick/peer"
)

const (
	defaultMaxStrangers  = 2048
	defaultMaxPerAddress = 256

	releaseAfter = 30 * time.Second // a stranger that is down for so long has gone
	sweepEvery   = time.Second
)

// Open admits strangers: keys that [Endpoint.AddPeer] was not told of. Once a caller has proved that it holds such a
// key, admit gives it an ID, or refuses it. admit runs on the endpoint's goroutines, one call at a time, and may use the
// endpoint, except for Close. Opening again replaces it, and nil admits no new keys.
//
// A stranger that knows only this endpoint's address and fingerprint calls [Dial], which waits for its ID:
//
//	endpoint, server, err := quicnet.Dial(ctx, quicnet.Config{Identity: key}, addr, fingerprint)
//
// One that knows both IDs can use [Listen] and AddPeer instead. It is refused if admit gives it another ID. That is also
// how a client reaches a successor, whose admit must therefore give each key the ID that it has in the match.
//
// The ID then belongs to the key until [Endpoint.RemovePeer], and admit is not asked about the key again. So a stranger
// that returns, also after a restart with the same [Identity], is the same peer. A key is refused if admit gives it
// another key's ID, this endpoint's own, or [peer.None]: call RemovePeer before giving an ID out again. It is also refused
// beyond [Config.MaxStrangers] and [Config.MaxPerAddress]. Both ends learn why, the stranger as [ErrRefused] and this end
// in [Endpoint.Refusals].
//
// A stranger has gone when it has closed its endpoint and its messages have been received, or when its link has been down
// for 30 seconds. Only its key and ID are kept. Until it returns its state is [Left], and what is sent to it is dropped.
func (e *Endpoint) Open(admit func(Fingerprint) (peer.ID, bool)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.strangers.admit = admit
	if !e.strangers.sweeping && !e.closed {
		e.strangers.sweeping = true
		e.workers.Go(e.sweep)
	}
}

// strangers is what an open endpoint knows of the keys that it has admitted.
type strangers struct {
	admit    func(Fingerprint) (peer.ID, bool)
	turn     chan struct{} // full while a stranger is being admitted
	sweeping bool

	// These two outlast the links, and the number of IDs bounds them.
	ids  map[Fingerprint]peer.ID
	keys map[peer.ID]Fingerprint

	linked census // the strangers that have a link
}

func newStrangers() strangers {
	return strangers{turn: make(chan struct{}, 1), ids: map[Fingerprint]peer.ID{}, keys: map[peer.ID]Fingerprint{}}
}

func (s *strangers) has(id peer.ID) bool {
	_, found := s.keys[id]
	return found
}

func (s *strangers) forget(id peer.ID) {
	delete(s.ids, s.keys[id])
	delete(s.keys, id)
}

// linkFor returns the link of a caller that has proved its key, and makes one for a stranger. An error is the reason for
// a refusal, in words that suit both ends.
func (e *Endpoint) linkFor(conn *quic.Conn, f Fingerprint) (*link, error) {
	e.mu.Lock()
	l := e.byKey[f]
	e.mu.Unlock()
	if l != nil {
		return l, nil
	}
	select {
	case e.strangers.turn <- struct{}{}:
		defer func() { <-e.strangers.turn }()
	case <-conn.Context().Done():
		return nil, errors.New("the caller went away while others were being admitted")
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if l := e.byKey[f]; l != nil {
		return l, nil
	}
	from := originOf(conn.RemoteAddr())
	if err := e.checkRoom(from); err != nil {
		return nil, err
	}
	id, known := e.strangers.ids[f]
	if admit := e.strangers.admit; !known && admit != nil {
		e.mu.Unlock()
		id, known = admit(f)
		e.mu.Lock()
	}
	switch {
	case e.byKey[f] != nil: // AddPeer was called meanwhile.
		return e.byKey[f], nil
	case !known:
		return nil, fmt.Errorf("the key %v is not admitted", f)
	case id == peer.None || id == e.config.Self:
		return nil, fmt.Errorf("the listener, peer %d, cannot give out the ID %d; its admit function must choose another", e.config.Self, id)
	case e.byID[id] != nil || e.strangers.has(id) && e.strangers.keys[id] != f:
		return nil, fmt.Errorf("the ID %d belongs to another key; the listener must give out another, or call RemovePeer first", id)
	}
	e.strangers.ids[f] = id
	e.strangers.keys[id] = f
	e.strangers.linked.add(from)
	l = e.addLink(id, f)
	l.stranger = &visit{from: from, lastUp: time.Now()}
	return l, nil
}

func (e *Endpoint) checkRoom(from origin) error {
	switch linked := &e.strangers.linked; {
	case linked.total >= e.config.MaxStrangers:
		return fmt.Errorf("the listener is full, with the %d strangers of its Config.MaxStrangers; try later", linked.total)
	case linked.from[from] >= e.config.MaxPerAddress:
		return fmt.Errorf("the listener has the %d strangers of its Config.MaxPerAddress from %v; try later", linked.from[from], from)
	}
	return nil
}

// visit is what the link of a stranger has beyond that of an added peer.
type visit struct {
	from   origin
	lastUp time.Time
}

// endVisit stops counting the link as a stranger's.
func (l *link) endVisit() {
	if l.stranger != nil {
		l.endpoint.strangers.linked.remove(l.stranger.from)
		l.stranger = nil
	}
}

// sweep frees the links of the strangers that have gone.
func (e *Endpoint) sweep() {
	for ; e.ctx.Err() == nil; sleep(e.ctx, sweepEvery) {
		e.mu.Lock()
		for _, l := range e.byID {
			switch {
			case l.stranger == nil || e.closed:
			case l.reliable.healthy():
				l.stranger.lastUp = time.Now()
			case l.hasGone():
				e.removeLink(l)
			}
		}
		e.mu.Unlock()
	}
}

func (l *link) hasGone() bool {
	saidGoodbye := l.reliable.left && !l.ready
	return saidGoodbye || time.Since(l.stranger.lastUp) > releaseAfter
}

// origin is where callers are counted together: an IPv4 address, or an IPv6 network of 64 bits, all of which one
// machine can use. The zero value is this machine, or a network without IP addresses, and has no limit of its own.
type origin struct{ netip.Prefix }

func originOf(addr net.Addr) origin {
	udp, ok := udpsocket.PlainAddr(addr).(*net.UDPAddr)
	if !ok || udp.IP.IsLoopback() {
		return origin{}
	}
	ip := udp.AddrPort().Addr().Unmap()
	return origin{netip.PrefixFrom(ip, min(ip.BitLen(), 64)).Masked()}
}

// census counts callers, in all and by origin.
type census struct {
	total int
	from  map[origin]int
}

func (c *census) add(o origin) {
	c.total++
	if !o.IsValid() {
		return
	}
	if c.from == nil {
		c.from = map[origin]int{}
	}
	c.from[o]++
}

func (c *census) remove(o origin) {
	c.total--
	if c.from[o] > 1 {
		c.from[o]--
	} else {
		delete(c.from, o)
	}
}
