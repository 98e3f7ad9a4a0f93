package netsim

import (
	"math/bits"
	"time"
)

type packet struct {
	data    []byte
	departs time.Duration // when its last byte leaves the sender
	arrives time.Duration // never, while a cut holds it
	delay   time.Duration // the filter's
}

// queue holds one lane's packets in order of delivery.
type queue struct {
	packets []packet
	head    int
	bytes   int
	idle    time.Duration // when the lane has sent all it holds
}

func (q *queue) all() []packet { return q.packets[q.head:] }

func (q *queue) push(p packet) {
	// Slide down only when that frees half, which keeps a push constant time on average.
	if len(q.packets) == cap(q.packets) && q.head >= len(q.packets)/2 {
		q.packets, q.head = q.packets[:copy(q.packets, q.all())], 0
	}
	q.packets = append(q.packets, p)
	q.bytes += len(p.data)
}

// insert adds p in order of arrival. Jitter moves a packet only a few places, so this beats a heap.
func (q *queue) insert(p packet) {
	q.push(p)
	all := q.all()
	for i := len(all) - 1; i > 0 && all[i-1].arrives > p.arrives; i-- {
		all[i], all[i-1] = all[i-1], all[i]
	}
}

func (q *queue) pop() []byte {
	data := q.packets[q.head].data
	q.packets[q.head].data = nil
	q.head++
	q.bytes -= len(data)
	return data
}

func (q *queue) popLast() []byte {
	last := len(q.packets) - 1
	data := q.packets[last].data
	q.packets = q.packets[:last]
	q.bytes -= len(data)
	return data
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
