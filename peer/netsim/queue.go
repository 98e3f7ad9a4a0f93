package netsim

import (
	"math/bits"
	"time"

	"github.com/isotick/isotick/internal/deque"
)

type packet struct {
	data    []byte
	departs time.Duration // when its last byte leaves the sender
	arrives time.Duration // never, while a cut holds it
	delay   time.Duration // the filter's
}

// queue holds one lane's packets in order of delivery.
type queue struct {
	packets deque.Deque[packet]
	bytes   int
	idle    time.Duration // when the lane has sent all it holds
}

func (q *queue) push(p packet) {
	*q.packets.Push() = p
	q.bytes += len(p.data)
}

// insert adds p in order of arrival. Jitter moves a packet only a few places, so this beats a heap.
func (q *queue) insert(p packet) {
	i := q.packets.Len()
	for i > 0 && q.packets.At(i-1).arrives > p.arrives {
		i--
	}
	q.packets.Insert(i, p)
	q.bytes += len(p.data)
}

func (q *queue) pop() []byte {
	data := q.packets.PopFront().data
	q.bytes -= len(data)
	return data
}

func (q *queue) popLast() []byte {
	data := q.packets.PopBack().data
	q.bytes -= len(data)
	return data
}

// nextArrival returns when the first packet arrives, or never if there is none.
func (q *queue) nextArrival() time.Duration {
	if q.packets.Len() == 0 {
		return never
	}
	return q.packets.At(0).arrives
}

// pool recycles buffers. Class i holds those with a capacity of 64<<i, up to peer.MaxMessage.
type pool [18][][]byte

func class(size int) int { return bits.Len(uint(max(size, 1)-1) >> 6) }

func (p *pool) clone(data []byte) []byte {
	c := class(len(data))
	last := len(p[c]) - 1
	if last < 0 {
		return append(make([]byte, 0, 64<<c), data...)
	}
	buf := p[c][last]
	p[c] = p[c][:last]
	return append(buf, data...)
}

func (p *pool) put(buf []byte) {
	if buf != nil {
		c := class(cap(buf))
		p[c] = append(p[c], buf[:0])
	}
}
