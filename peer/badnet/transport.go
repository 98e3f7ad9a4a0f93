package badnet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/internal/sendcheck"
	"github.com/isotick/isotick/peer/netsim"
)

// Link describes the way from each other peer to this one, as it does on the virtual network. The zero value adds nothing.
// A Queue of 0 means [peer.MaxMessage] here.
type Link = netsim.Link

// Config describes a bad network.
type Config struct {
	Link Link
	// Seed decides what becomes of each message. Peers may share a seed: each direction draws its own numbers.
	Seed uint64
	// Clock tells the time. Nil means [time.Now].
	Clock func() time.Time
}

// Transport is another transport behind a bad link. Its methods may be called from several goroutines, if those of the wrapped
// transport may. SetLink and SetOutage always may.
type Transport struct {
	wrapped peer.Transport
	outage  atomic.Bool

	mu   sync.Mutex
	link Link
	line *delayLine
}

var _ peer.Transport = (*Transport)(nil)

// Wrap puts a transport behind a bad link. From then on only the result may receive from it.
func Wrap(transport peer.Transport, c Config) (*Transport, error) {
	if transport == nil {
		return nil, errors.New("badnet: the transport is nil; a match whose seats are all local has no network to wrap")
	}
	if transport.Self() == peer.None {
		return nil, errors.New("badnet: the transport's Self is peer.None; wrap it once it has its ID")
	}
	if c.Clock == nil {
		c.Clock = time.Now
	}
	t := &Transport{wrapped: transport, line: newDelayLine(transport, c.Seed, c.Clock)}
	if err := t.SetLink(c.Link); err != nil {
		return nil, err
	}
	return t, nil
}

// SetLink changes the conditions. Messages that are being delayed keep their times. After an error nothing has changed.
func (t *Transport) SetLink(l Link) error {
	if err := l.Validate(); err != nil {
		return fmt.Errorf("badnet: %w", err)
	}
	l.Queue = cmp.Or(l.Queue, peer.MaxMessage)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.link = l
	t.applyLink()
	return nil
}

// SetOutage cuts this peer off in both directions, or ends that. In an outage datagrams are lost, the reliable messages of
// other peers wait, and Send on a reliable lane returns [peer.ErrBusy].
func (t *Transport) SetOutage(on bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outage.Store(on)
	t.applyLink()
}

func (t *Transport) applyLink() {
	l := t.link
	if t.outage.Load() {
		l.Loss = 1
	}
	t.line.setLink(l)
}

// Self returns the local peer.
func (t *Transport) Self() peer.ID { return t.wrapped.Self() }

// Send hands a message to the wrapped transport and returns that transport's error, unless there is an outage.
func (t *Transport) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if !t.outage.Load() {
		return t.wrapped.Send(to, lane, data)
	}
	if err := sendcheck.Check(t.Self(), to, lane, len(data)); err != nil {
		return fmt.Errorf("badnet: %w", err)
	}
	if lane == peer.Datagram {
		return nil
	}
	return peer.ErrBusy
}

// Receive returns the next message whose delay is over. A delay counts from the first Receive after the message has reached
// the wrapped transport.
func (t *Transport) Receive() (peer.Message, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.line.receive()
}

// Identify asks the wrapped transport, if that is a [peer.Identifier], so that a saved game still knows its players.
func (t *Transport) Identify(id peer.ID) peer.Identity {
	if identifier, knows := t.wrapped.(peer.Identifier); knows {
		return identifier.Identify(id)
	}
	return peer.Identity{}
}

// Unwrap returns the wrapped transport, for the methods that it has beyond [peer.Transport].
func (t *Transport) Unwrap() peer.Transport { return t.wrapped }

// Close closes the wrapped transport, if that is an [io.Closer]. The wrapper itself needs no closing.
func (t *Transport) Close() error {
	if closer, ok := t.wrapped.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
