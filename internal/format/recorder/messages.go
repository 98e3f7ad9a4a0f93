package recorder

import (
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

const (
	// maxSenderBytes is the most that a replay keeps of one peer's messages, so that a flood cannot fill the disk.
	maxSenderBytes = 16 << 20
	// messageCost is what a message counts beyond its data.
	messageCost = 16
)

// messages is the game's messages that have yet to be written.
type messages struct {
	label   replayfile.Label // of their chunk
	payload []byte
	last    kernel.Tick     // of the newest message so far
	spent   map[peer.ID]int // of maxSenderBytes
}

// Message records a message of the game, or counts it as left out if its sender has used up its room. A tick that lies before
// an earlier message's, or before the next to be recorded, is moved up to that. The data is not kept.
func (r *Recorder[S, I]) Message(m replayfile.Message) error {
	if r.err != nil {
		return r.err
	}
	m.Tick = max(m.Tick, r.messages.last, kernel.Tick(r.next))
	r.messages.add(&m)
	if len(r.messages.payload) >= replayfile.PartSize {
		r.writeMessages()
	}
	return r.err
}

func (q *messages) add(m *replayfile.Message) {
	if q.empty() {
		q.label = replayfile.Label{Kind: replayfile.KindMessages, Tick: int64(m.Tick)}
	}
	q.last = m.Tick
	spent := q.spent[m.From] + len(m.Data) + messageCost
	if spent > maxSenderBytes || len(m.Data) > replayfile.MaxMessageData {
		q.label.Part++
		return
	}
	if q.spent == nil {
		q.spent = map[peer.ID]int{}
	}
	q.spent[m.From] = spent
	q.payload = m.Append(q.payload)
	q.label.Count++
}

func (q *messages) empty() bool { return q.label.Kind != replayfile.KindMessages }

func (r *Recorder[S, I]) writeMessages() {
	q := &r.messages
	if !q.empty() {
		r.write(q.label, q.payload)
		q.label = replayfile.Label{}
		q.payload = q.payload[:0]
	}
}
