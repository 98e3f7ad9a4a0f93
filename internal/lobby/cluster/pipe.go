package cluster

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// NATS keeps one sender's messages in order, and may lose any. So all the frames from one node to another are counted, and a gap
// or a silence ends every pipe between the two. The clients then come again.
//
//	26 byte   the sender's ID
//	uint64    the count
//	byte      the kind; the top bit says that the sender opened the pipe
//	uint64    the pipe's number, which its opener chose
//	...       the payload
const (
	frameBeat byte = iota
	frameOpen
	frameAccept
	frameData
	frameClose

	fromOpener  = 0x80
	frameHeader = idSize + 8 + 1 + 8

	// forgetAfter is how long a silent node is remembered.
	forgetAfter = 10 * time.Minute
)

// Why a pipe could not be opened.
var (
	ErrRefused = errors.New("cluster: the node has refused the pipe")
	ErrSilent  = errors.New("cluster: the node does not answer")
)

// Receiver takes what comes through a pipe. Its methods must not block.
type Receiver interface {
	Receive(message []byte)
	// Closed is called once, unless this end closes first. last is what the other end gave to Close, and nil if the pipe broke.
	Closed(last []byte)
}

// Pipe carries messages between two nodes, in order, until it is closed or breaks.
type Pipe struct {
	other *other
	key   pipeKey
	// receiver is set before any frame is delivered. answer is nil once the pipe is open. other.mu guards both.
	receiver Receiver
	answer   chan error
}

type pipeKey struct {
	ours   bool // this node opened it
	number uint64
}

// other is what a node knows of another.
type other struct {
	node *Node
	id   ID

	sending sync.Mutex // keeps the frames in the order of their counts
	sent    uint64

	mu       sync.Mutex
	advert   []byte
	advertAt time.Time
	received uint64
	heardAt  time.Time // the latest frame, or when the first pipe was opened after a silence
	opened   uint64
	pipes    map[pipeKey]*Pipe
}

func (n *Node) other(id ID) *other {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.others[id] == nil {
		n.others[id] = &other{node: n, id: id, heardAt: time.Now(), pipes: map[pipeKey]*Pipe{}}
	}
	return n.others[id]
}

func (n *Node) known() []*other {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Values(n.others))
}

// Dial opens a pipe to another node, whose handler is given hello.
func (n *Node) Dial(ctx context.Context, id ID, hello []byte, r Receiver) (*Pipe, error) {
	if !n.Listening(ctx, id) {
		return nil, ErrSilent
	}
	o := n.other(id)
	answer := make(chan error, 1)
	o.mu.Lock()
	o.opened++
	p := &Pipe{other: o, key: pipeKey{ours: true, number: o.opened}, receiver: r, answer: answer}
	if len(o.pipes) == 0 {
		o.heardAt = time.Now()
	}
	o.pipes[p.key] = p
	o.mu.Unlock()
	o.send(frameOpen, p.key, hello)

	timeout := time.NewTimer(requestTimeout)
	defer timeout.Stop()
	select {
	case err := <-answer:
		return p, err
	case <-timeout.C:
	case <-ctx.Done():
	}
	o.mu.Lock()
	unanswered := p.answer != nil
	if unanswered {
		delete(o.pipes, p.key)
	}
	o.mu.Unlock()
	if !unanswered {
		return p, <-answer
	}
	o.send(frameClose, p.key, nil)
	return nil, ErrSilent
}

// Send sends a message. If that is lost, the pipe breaks.
func (p *Pipe) Send(message []byte) { p.other.send(frameData, p.key, message) }

// Close ends the pipe, and gives the other end a last word.
func (p *Pipe) Close(last []byte) {
	o := p.other
	o.mu.Lock()
	open := o.pipes[p.key] == p
	if open {
		delete(o.pipes, p.key)
	}
	o.mu.Unlock()
	if open {
		o.send(frameClose, p.key, last)
	}
}

func (o *other) send(kind byte, key pipeKey, payload []byte) {
	if key.ours {
		kind |= fromOpener
	}
	o.sending.Lock()
	defer o.sending.Unlock()
	o.sent++
	frame := append(make([]byte, 0, frameHeader+len(payload)), o.node.ID...)
	frame = binary.LittleEndian.AppendUint64(frame, o.sent)
	frame = binary.LittleEndian.AppendUint64(append(frame, kind), key.number)
	_ = o.node.conn.Publish(o.node.subject(o.id, "pipes"), append(frame, payload...)) // The other end finds the gap.
}

func (n *Node) onFrame(m *nats.Msg) {
	if len(m.Data) < frameHeader {
		return
	}
	o, header, payload := n.other(ID(m.Data[:idSize])), m.Data[idSize:], m.Data[frameHeader:]
	count, kind := binary.LittleEndian.Uint64(header), header[8]
	key := pipeKey{ours: kind&fromOpener == 0, number: binary.LittleEndian.Uint64(header[9:])}
	o.mu.Lock()
	gap := count != o.received+1
	o.received, o.heardAt = count, time.Now()
	o.mu.Unlock()
	if gap {
		o.endPipes()
	}
	switch kind &^= fromOpener; kind {
	case frameOpen:
		o.accept(key, payload)
	case frameAccept, frameData, frameClose:
		o.deliver(kind, key, payload)
	}
}

func (o *other) accept(key pipeKey, hello []byte) {
	p := &Pipe{other: o, key: key}
	// The handler may send or close at once. Either opens the other end, so the acceptance need not come first.
	o.mu.Lock()
	o.pipes[key] = p
	o.mu.Unlock()
	receiver := o.node.handler.Accept(p, hello)
	if receiver == nil {
		p.Close(nil)
		return
	}
	o.mu.Lock()
	p.receiver = receiver
	open := o.pipes[key] == p
	o.mu.Unlock()
	if open {
		o.send(frameAccept, key, nil)
	} else {
		receiver.Closed(nil)
	}
}

func (o *other) deliver(kind byte, key pipeKey, payload []byte) {
	o.mu.Lock()
	p := o.pipes[key]
	if p == nil {
		o.mu.Unlock()
		return
	}
	if kind == frameClose {
		delete(o.pipes, key)
	}
	answer, receiver := p.answer, p.receiver
	p.answer = nil
	o.mu.Unlock()

	refused := answer != nil && kind == frameClose && len(payload) == 0
	switch {
	case refused:
		answer <- ErrRefused
		return
	case answer != nil:
		answer <- nil
	}
	switch {
	case kind == frameData:
		receiver.Receive(payload)
	case kind == frameClose && len(payload) > 0:
		receiver.Closed(payload)
	case kind == frameClose:
		receiver.Closed(nil)
	}
}

// endPipes breaks every pipe with the other node, and tells that node of each in case it can hear.
func (o *other) endPipes() {
	o.mu.Lock()
	var ended []Pipe
	for _, p := range o.pipes {
		ended = append(ended, *p)
		p.answer = nil
	}
	clear(o.pipes)
	o.mu.Unlock()
	for _, p := range ended {
		o.send(frameClose, p.key, nil)
		switch {
		case p.answer != nil:
			p.answer <- ErrSilent
		case p.receiver != nil: // Otherwise it is being accepted, and accept finds it gone.
			p.receiver.Closed(nil)
		}
	}
}

// tendPipes sends the heartbeats, and gives up on the nodes that are silent.
func (n *Node) tendPipes() {
	for _, o := range n.known() {
		o.mu.Lock()
		silence, inUse := time.Since(o.heardAt), len(o.pipes) > 0
		advertises := time.Since(o.advertAt) < forgetAfter
		o.mu.Unlock()
		switch {
		case inUse && silence >= LeaseTime:
			o.endPipes()
		case !inUse && !advertises && silence >= forgetAfter:
			n.mu.Lock()
			delete(n.others, o.id)
			n.mu.Unlock()
		default:
			o.send(frameBeat, pipeKey{}, nil)
		}
	}
}

// Listening reports whether a node is connected to NATS and answers. One whose process has died is found out at once.
func (n *Node) Listening(ctx context.Context, id ID) bool {
	_, err := n.Ask(ctx, id, nil)
	return err == nil
}
