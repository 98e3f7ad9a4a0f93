package reliable

import (
	"encoding/binary"
	"time"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/wire"
)

const (
	// overhead is counted for each queued message, so that empty messages are bounded too.
	overhead = 64
	// probeAfter is how long, beyond two round trips, a sender waits for an ack before it sends a probe.
	probeAfter = 300 * time.Millisecond
	// keptBuffer is the largest buffer that is kept for reuse.
	keptBuffer = 64 << 10
)

// message is one message of the stream.
type message struct {
	start int64  // its offset
	head  []byte // its length, and then its bytes if they were copied
	body  []byte // its bytes if they were not
}

func (m *message) end() int64 { return m.start + int64(len(m.head)+len(m.body)) }

// Sender queues messages and cuts them into fragments.
type Sender struct {
	queue deque.Deque[message] // those that are not wholly acknowledged
	next  int                  // the first in the queue that is not wholly sent

	// Offsets in the stream. Each is at most the next.
	acked, sent, furthest, posted int64
	// flushed is the offset up to which bytes need not wait for room in the window.
	flushed int64

	round  int64
	window window
	// waitingSince is when an ack last made progress, or a probe or the first byte in flight was sent.
	waitingSince time.Duration
}

// Post queues a message, which must not change afterwards.
func (s *Sender) Post(data []byte) { s.post(nil, data) }

// PostCopy queues a copy of a message.
func (s *Sender) PostCopy(data []byte) { s.post(data, nil) }

func (s *Sender) post(copied, shared []byte) {
	m := s.queue.Push()
	m.start = s.posted
	m.head = binary.AppendUvarint(m.head[:0], uint64(len(copied)+len(shared)))
	m.head = append(m.head, copied...)
	m.body = shared
	s.posted = m.end()
}

// PostAll queues the messages of a sender that has sent none of them.
func (s *Sender) PostAll(unsent *Sender) {
	for i := range unsent.queue.Len() {
		m := s.queue.Push()
		*m = *unsent.queue.At(i)
		m.start = s.posted
		s.posted = m.end()
	}
}

// Queued returns the bytes that are not acknowledged, with some overhead for each message.
func (s *Sender) Queued() int64 { return s.posted - s.acked + overhead*int64(s.queue.Len()) }

// Fits reports whether one more message would leave Queued within a limit.
func (s *Sender) Fits(size int, limit int64) bool { return s.Queued()+int64(size)+overhead <= limit }

// Backlogged reports whether bytes are waiting for room in the window or in the transport.
func (s *Sender) Backlogged() bool { return s.sent < s.posted }

// QuickestAck returns the least time in which a fragment has been acknowledged, or 0.
func (s *Sender) QuickestAck() time.Duration { return s.window.quickest }

// Acked returns how many bytes the receiver is known to have.
func (s *Sender) Acked() int64 { return s.acked }

// Posted returns how many bytes have been queued in all.
func (s *Sender) Posted() int64 { return s.posted }

// Flush lets all that is queued be sent at once, for a sender that will not stay for the acks.
func (s *Sender) Flush() { s.flushed = s.posted }

// AppendFragment appends the next fragment or probe, and reports whether one is due. If the transport takes it, call Sent.
func (s *Sender) AppendFragment(dst []byte, now, roundTrip time.Duration) ([]byte, bool) {
	end := s.fragmentEnd()
	probeDue := s.acked < s.sent && now-s.waitingSince > probeAfter+2*roundTrip
	if end == s.sent && !probeDue {
		return dst, false
	}
	dst = binary.AppendUvarint(dst, uint64(s.round))
	dst = binary.AppendUvarint(dst, uint64(s.sent))
	for i := s.next; i < s.queue.Len() && s.queue.At(i).start < end; i++ {
		m := s.queue.At(i)
		dst = append(dst, overlap(m.head, m.start, s.sent, end)...)
		dst = append(dst, overlap(m.body, m.start+int64(len(m.head)), s.sent, end)...)
	}
	return dst, true
}

// overlap returns the part of data, which lies at an offset of the stream, that is between from and end.
func overlap(data []byte, offset, from, end int64) []byte {
	size := int64(len(data))
	return data[min(max(from-offset, 0), size):min(max(end-offset, 0), size)]
}

// fragmentEnd returns where the next fragment ends. It is s.sent if there is nothing to send, or no room in the window.
func (s *Sender) fragmentEnd() int64 {
	end := min(s.sent+s.window.fragmentSize(), s.posted)
	if end > s.acked+s.window.size() && s.sent >= s.flushed {
		return s.sent
	}
	return end
}

// Sent notes that the transport has taken what AppendFragment has just appended.
func (s *Sender) Sent(now time.Duration) {
	end := s.fragmentEnd()
	if end == s.sent || s.acked == s.sent {
		s.waitingSince = now
	}
	if end > s.sent {
		s.window.sent(end, now)
		s.seek(end)
	}
}

// seek makes an offset the next to send. It is not before s.acked.
func (s *Sender) seek(offset int64) {
	if offset < s.sent {
		s.next = 0
	}
	s.sent = offset
	s.furthest = max(s.furthest, offset)
	for s.next < s.queue.Len() && s.queue.At(s.next).end() <= offset {
		s.next++
	}
}

// ReceiveAck reads an ack. It is an error if the ack is for bytes that were never sent.
func (s *Sender) ReceiveAck(body []byte, now time.Duration) error {
	r := wire.NewReader(body)
	received := r.Tick()
	gapRound := r.Tick() - 1
	if received > s.furthest {
		r.Fail(wire.ErrRange)
	}
	if err := r.Finish(); err != nil {
		return err
	}
	if received > s.acked {
		s.window.acked(s.acked, received, s.sent, now)
		s.acknowledge(received)
		s.waitingSince = now
	}
	if gapRound == s.round && received == s.acked && s.acked < s.sent {
		s.round++
		s.window.lost()
		s.seek(s.acked)
	}
	return nil
}

func (s *Sender) acknowledge(offset int64) {
	s.acked = offset
	s.seek(max(s.sent, offset))
	for s.queue.Len() > 0 && s.queue.At(0).end() <= offset {
		m := s.queue.At(0)
		m.body = nil
		if cap(m.head) > keptBuffer {
			m.head = nil
		}
		s.queue.DropFront(1)
		s.next--
	}
}
