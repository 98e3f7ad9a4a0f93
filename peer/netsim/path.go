package netsim

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"time"

	"github.com/isotick/isotick/peer"
)

const (
	never = time.Duration(math.MaxInt64)

	maxDatagrams = 1024    // on their way or unreceived, in one direction
	maxMessages  = 1 << 16 // in a reliable lane, where empty ones cost no bytes
	maxBacklog   = 250 * time.Millisecond
	segment      = 1200 // bytes of a reliable message that are lost together
	ackDelay     = 25 * time.Millisecond
	maxRetries   = 64
)

// path is one direction of a link.
type path struct {
	net      *Network
	from, to peer.ID
	link     Link
	invalid  error
	random   rand.PCG
	cut      bool
	down     bool // cut, or losing everything
	losing   bool // the last datagram was lost
	lanes    [3]queue
	traffic  [peer.Bulk + 1]Traffic
}

func newPath(n *Network, from, to peer.ID) *path {
	p := &path{net: n, from: from, to: to}
	p.random.Seed(n.seed, (uint64(from)<<16|uint64(to))*0x9e3779b97f4a7c15)
	p.setLink(n.link)
	return p
}

func (p *path) setLink(l Link) {
	p.invalid = l.Validate()
	if p.invalid == nil {
		p.link = l
		p.setCut(p.cut)
	}
}

func (p *path) setCut(cut bool) {
	wasDown := p.down
	p.cut = cut
	p.down = cut || p.link.Loss == 1
	if p.down == wasDown {
		return
	}
	now := p.net.now
	datagrams := &p.lanes[peer.Datagram]
	for datagrams.packets.Len() > 0 && datagrams.packets.Back().arrives > now {
		p.net.buffers.put(datagrams.popLast())
	}
	for lane := range p.lanes {
		p.lanes[lane].idle = now
	}
	for lane := peer.Reliable; lane <= peer.Bulk; lane++ {
		packets := &p.lanes[lane].packets
		for i := range packets.Len() {
			if pk := packets.At(i); pk.arrives > now {
				p.schedule(lane, pk)
			}
		}
	}
}

// clear loses every message on first and the lanes after it.
func (p *path) clear(first peer.Lane) {
	for lane := first; lane <= peer.Bulk; lane++ {
		q := &p.lanes[lane]
		for q.packets.Len() > 0 {
			p.net.buffers.put(q.pop())
		}
		q.idle = p.net.now
	}
}

func (p *path) send(lane peer.Lane, data []byte) error {
	if p.invalid != nil {
		return p.invalid
	}
	q := &p.lanes[lane]
	if held := q.packets.Len(); lane != peer.Datagram && held > 0 {
		if held >= maxMessages || len(data) > cmp.Or(p.link.Queue, DefaultQueue)-q.bytes {
			return peer.ErrBusy
		}
	}
	p.traffic[lane].Messages++
	p.traffic[lane].Bytes += int64(len(data))

	pk := packet{data: p.net.buffers.clone(data)}
	verdict := Deliver
	if p.net.filter != nil {
		verdict = p.net.filter(p.from, p.to, lane, pk.data)
	}
	// The cap keeps arrival times from overflowing.
	pk.delay = min(time.Duration(verdict), never/4)
	switch {
	case verdict < 0:
		p.net.buffers.put(pk.data)
	case lane == peer.Datagram:
		p.sendDatagram(pk)
	default:
		p.schedule(lane, &pk)
		q.push(pk)
	}
	return nil
}

func (p *path) sendDatagram(pk packet) {
	if p.down || p.lanes[peer.Datagram].idle > p.net.now+maxBacklog {
		p.net.buffers.put(pk.data)
		return
	}
	pk.departs = p.transmit(peer.Datagram, len(pk.data))
	if p.lose() {
		p.net.buffers.put(pk.data)
		return
	}
	if p.chance(p.link.Duplicate) {
		duplicate := pk
		duplicate.data = p.net.buffers.clone(pk.data)
		p.launch(duplicate)
	}
	p.launch(pk)
}

func (p *path) launch(pk packet) {
	pk.arrives = pk.departs + pk.delay + p.flight()
	if p.chance(p.link.Reorder) {
		pk.arrives += 20*time.Millisecond + p.upTo(40*time.Millisecond)
	}
	q := &p.lanes[peer.Datagram]
	q.insert(pk)
	if q.packets.Len() <= maxDatagrams {
		return
	}
	if q.nextArrival() <= p.net.now {
		// Nobody is reading, and the oldest datagram is worth least.
		p.net.buffers.put(q.pop())
	} else {
		p.net.buffers.put(q.popLast())
	}
}

// schedule times a reliable message. Only a lane's head is ever delivered, which gives head-of-line blocking.
func (p *path) schedule(lane peer.Lane, pk *packet) {
	if p.down {
		pk.departs, pk.arrives = 0, never
		return
	}
	retries := 0
	for left := max(len(pk.data), 1); left > 0 && p.link.Loss > 0; left -= segment {
		n := 0
		for n < maxRetries && p.chance(p.link.Loss) {
			n++
		}
		retries = max(retries, n)
	}
	timeout := 2*(p.link.Latency+p.link.Jitter) + ackDelay
	pk.departs = p.transmit(lane, len(pk.data))
	pk.arrives = pk.departs + pk.delay + time.Duration(retries)*timeout + p.flight()
}

// transmit books the link for size bytes, ahead of the lanes that yield to this one, and returns when they have left.
func (p *path) transmit(lane peer.Lane, size int) time.Duration {
	now := p.net.now
	if p.link.Bandwidth == 0 {
		return now
	}
	takes := time.Duration(int64(size) * int64(time.Second) / int64(p.link.Bandwidth))
	start := now
	for l := peer.Datagram; l <= lane; l++ {
		start = max(start, p.lanes[l].idle)
	}
	p.lanes[lane].idle = start + takes
	for l := lane + 1; l <= peer.Bulk; l++ {
		q := &p.lanes[l]
		if q.idle <= now {
			continue
		}
		q.idle += takes
		for i := q.packets.Len() - 1; i >= 0 && q.packets.At(i).departs > now; i-- {
			pk := q.packets.At(i)
			pk.departs += takes
			pk.arrives += takes
		}
	}
	return start + takes
}

// lose draws from a two-state (Gilbert) model whose share of losses is Loss and whose runs average Burst.
func (p *path) lose() bool {
	loss := p.link.Loss
	if p.link.Burst <= 1 || loss == 0 {
		return p.chance(loss)
	}
	// A high share of losses cannot be made of short runs.
	burst := max(p.link.Burst, loss/(1-loss))
	if p.losing {
		p.losing = !p.chance(1 / burst)
	} else {
		p.losing = p.chance(loss / (1 - loss) / burst)
	}
	return p.losing
}

func (p *path) flight() time.Duration {
	if p.link.Jitter == 0 {
		return p.link.Latency
	}
	return max(p.link.Latency-p.link.Jitter+p.upTo(2*p.link.Jitter), 0)
}

func (p *path) chance(share float64) bool {
	return share > 0 && float64(p.random.Uint64()>>11) < share*(1<<53)
}

func (p *path) upTo(d time.Duration) time.Duration {
	hi, _ := bits.Mul64(p.random.Uint64(), uint64(d)+1)
	return time.Duration(hi)
}
