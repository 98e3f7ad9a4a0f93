// Package cluster lets the nodes of a lobby share their work through NATS. It knows nothing of rooms.
//
// Each thing that is shared has one node as its home, which a [Record] in a key-value bucket names. A record is only ever written
// on the condition that it is unchanged, so of two nodes that claim it one wins. A node is alive while its lease, a key in a bucket
// with a short time to live, is there. A client that reaches another node than the home is carried there in a [Pipe].
//
//	bucket  NAME_records        the records
//	bucket  NAME_leases         a key for each node
//	subject NAME.adverts        what each node tells all the others, twice a second
//	subject NAME.node.ID.ask    questions to one node
//	subject NAME.node.ID.pipes  the frames of its pipes
package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// beat is the interval of renewals, adverts and heartbeats.
	beat = 500 * time.Millisecond
	// LeaseTime is how long a node may be silent before it counts as dead.
	LeaseTime = 2500 * time.Millisecond
	// requestTimeout bounds one exchange with NATS. A request to a bucket whose leader has died gets no answer at all.
	requestTimeout = 1500 * time.Millisecond
	idSize         = 26 // of rand.Text
)

// ID names a node's process. A node that restarts has a new one.
type ID string

// Handler is what a node serves. Its methods must not block.
type Handler interface {
	// Advert returns what the other nodes should know of this one.
	Advert() []byte
	// Answer replies to another node's question.
	Answer(question []byte) []byte
	// Accept takes a new pipe and returns its receiver, or refuses it with nil.
	Accept(p *Pipe, hello []byte) Receiver
	// Regained says that the lease had lapsed, so other nodes may have taken records over.
	Regained()
}

// Config is what a Node is made from.
type Config struct {
	URL     string // or several, with commas between
	Name    string // of the lobby, so that several can share one NATS
	Options []nats.Option
	Log     *slog.Logger
}

// Node is one process of a lobby. It is safe for concurrent use.
type Node struct {
	ID ID

	name            string
	log             *slog.Logger
	handler         Handler
	conn            *nats.Conn
	records, leases jetstream.KeyValue
	renewedAt       atomic.Pointer[time.Time]
	reportedAway    bool // only renew touches it

	life    context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu     sync.Mutex
	others map[ID]*other
}

// Connect opens the buckets, which it makes if need be, and takes a lease. Nothing is served until Start.
func Connect(ctx context.Context, c Config) (*Node, error) {
	options := append([]nats.Option{
		nats.Name("isotick lobby"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(LeaseTime),
		nats.ReconnectBufSize(-1), // What is sent during an outage must fail, and not arrive when it is stale.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.Log.Warn("NATS reports an error", "error", err) }),
	}, c.Options...)
	conn, err := nats.Connect(c.URL, options...)
	if err != nil {
		return nil, fmt.Errorf("cannot reach NATS: %w", err)
	}
	n := &Node{ID: ID(rand.Text()[:idSize]), name: c.Name, log: c.Log, conn: conn, others: map[ID]*other{}}
	n.life, n.cancel = context.WithCancel(context.Background())
	if err := n.openBuckets(ctx); err != nil {
		n.cancel()
		conn.Close()
		return nil, err
	}
	return n, nil
}

// Start begins to serve the other nodes.
func (n *Node) Start(h Handler) error {
	n.handler = h
	for subject, receive := range map[string]nats.MsgHandler{
		n.name + ".adverts":      n.onAdvert,
		n.subject(n.ID, "ask"):   func(m *nats.Msg) { _ = m.Respond(h.Answer(m.Data)) }, // The asker's wait ends by itself.
		n.subject(n.ID, "pipes"): n.onFrame,
	} {
		if _, err := n.conn.Subscribe(subject, receive); err != nil {
			return fmt.Errorf("cannot subscribe to %s in NATS: %w", subject, err)
		}
	}
	n.every(n.renew)
	n.every(n.advertise)
	n.every(n.tendPipes)
	return n.conn.FlushTimeout(requestTimeout)
}

func (n *Node) subject(id ID, topic string) string {
	return n.name + ".node." + string(id) + "." + topic
}

// every does some work now and on each beat. Each has a goroutine of its own, so that a slow store does not silence the node.
func (n *Node) every(work func()) {
	n.workers.Go(func() {
		ticker := time.NewTicker(beat)
		defer ticker.Stop()
		for {
			work()
			select {
			case <-n.life.Done():
				return
			case <-ticker.C:
			}
		}
	})
}

// Close gives the lease up, unless ctx has ended, so that the others take over at once.
func (n *Node) Close(ctx context.Context) {
	n.cancel()
	n.workers.Wait()
	if ctx.Err() == nil {
		n.endPipes()
		bounded, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		_ = n.leases.Delete(bounded, string(n.ID)) // It lapses by itself otherwise.
	}
	n.conn.Close()
	n.endPipes()
}

func (n *Node) endPipes() {
	for _, o := range n.known() {
		o.endPipes()
	}
}

// Connected reports whether there is a connection to NATS.
func (n *Node) Connected() bool { return n.conn.IsConnected() }

func (n *Node) advertise() {
	_ = n.conn.Publish(n.name+".adverts", append([]byte(n.ID), n.handler.Advert()...)) // The next follows soon.
}

func (n *Node) onAdvert(m *nats.Msg) {
	if len(m.Data) < idSize || ID(m.Data[:idSize]) == n.ID {
		return
	}
	o := n.other(ID(m.Data[:idSize]))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.advert, o.advertAt = bytes.Clone(m.Data[idSize:]), time.Now()
}

// Adverts returns the newest advert of each other node that has lately sent one.
func (n *Node) Adverts() map[ID][]byte {
	adverts := map[ID][]byte{}
	for _, o := range n.known() {
		o.mu.Lock()
		if time.Since(o.advertAt) < LeaseTime {
			adverts[o.id] = o.advert
		}
		o.mu.Unlock()
	}
	return adverts
}

// Ask returns another node's answer to a question.
func (n *Node) Ask(ctx context.Context, id ID, question []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := n.conn.RequestWithContext(ctx, n.subject(id, "ask"), question)
	if err != nil {
		return nil, err
	}
	return answer.Data, nil
}
