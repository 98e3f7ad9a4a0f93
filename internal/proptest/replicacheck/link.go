package replicacheck

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/publish"
)

// link stands for a twin's client. It keeps what it is sent, and acknowledges some of that late. Two links with one seed give the
// same acks for as long as they are sent the same.
type link struct {
	subscriber *publish.Subscriber
	rand       *rand.Rand
	sent       [][]byte // by round
	// download is the hash of each message of the download. It counts as a part of the first round.
	download []byte

	sequence int64
	ack      delta.Ack
	// acks holds those that are on their way, of which each takes delay rounds.
	acks  []delta.Ack
	delay int
	loss  float64
}

func newLink(s *publish.Subscriber, seed uint64) *link {
	r := rand.New(rand.NewPCG(seed, 3))
	return &link{subscriber: s, rand: r, delay: r.IntN(4), loss: 0.3 * r.Float64()}
}

func (l *link) serve(m *publish.Moment) {
	if len(l.acks) > l.delay {
		l.subscriber.Acknowledge(l.acks[0].Append(nil), m.Now)
		l.acks = l.acks[1:]
	}
	l.sent, l.download = append(l.sent, l.download), nil
	l.subscriber.Serve(publish.Round{Moment: m, Outlet: l, Seated: true})
	l.ack.ArrivedAt = uint16(m.Now.Milliseconds())
	l.acks = append(l.acks, l.ack)
}

func (l *link) keep(data []byte) {
	round := &l.sent[len(l.sent)-1]
	*round = binary.AppendUvarint(*round, uint64(len(data)))
	*round = append(*round, data...)
}

// downloadPages takes the whole download of the Paged fields at once.
func (l *link) downloadPages(p *publish.Publisher, m *publish.Moment) {
	follower := p.FollowPages(l)
	l.subscriber.Carry(follower)
	for follower != nil && !follower.Settled() {
		p.Upload(m)
	}
}

// Ready implements pagefeed.Line.
func (l *link) Ready() bool { return true }

// Post implements pagefeed.Line.
func (l *link) Post(message []byte) {
	l.download = binary.LittleEndian.AppendUint64(l.download, xxhash.Sum64(message))
}

// Delivered implements pagefeed.Line.
func (l *link) Delivered() bool { return true }

// Datagram implements publish.Outlet.
func (l *link) Datagram(packet []byte) (size int) {
	l.keep(packet)
	l.sequence++
	if l.rand.Float64() >= l.loss {
		l.ack.Add(l.sequence)
	}
	return len(packet) + publish.Overhead
}

// Piece implements publish.Outlet.
func (l *link) Piece(data []byte, last bool) {
	l.keep(data)
	if last {
		l.ack.Downloads++
	}
}
