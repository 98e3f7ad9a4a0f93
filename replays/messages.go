package replays

import (
	"bytes"
	"iter"
	"math"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// One Update or Step hands out messages until it reaches either of these, so a file cannot make it hold more.
const (
	maxBatchMessages = 4096
	maxBatchBytes    = 1 << 20
)

// Message is a message of the game that the recording peer sent or received, if its Config.RecordMessages was set. Like a
// [Listing], it is the recorder's own word.
type Message struct {
	// Tick is the tick that the recorder was to run next. It lies from the replay's Start to its End.
	Tick kernel.Tick
	// From is the sender. To is the recorder for a message that it received, whoever else got that too. For one that it sent,
	// To is the receiver, or peer.None for everyone.
	From, To peer.ID
	// FromSeat and ToSeat are the first seats that those peers owned at the time, or -1.
	FromSeat, ToSeat kernel.Seat
	// Data is the caller's to keep.
	Data []byte
}

// Messages yields the recorded messages in order, from a tick on, which lies from Start to End. It needs none of the game's
// code. An error ends the sequence.
func Messages(r *Replay, from kernel.Tick) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		source, err := r.fileFrom(from)
		if err != nil {
			yield(Message{}, err)
			return
		}
		reader := messageReader{replay: r, file: source.NewReader()}
		reader.moveTo(from)
		for {
			m, found, err := reader.next(r.End())
			if err != nil {
				yield(Message{}, err)
				return
			}
			if !found || !yield(m, nil) {
				return
			}
		}
	}
}

// Messages returns the recorded messages that the last Update or Step has reached. A seek passes over those before its tick. Of
// a flood, one call gets about 1 MiB or 4,096 messages, and the following calls get the rest.
func (p *Player[S, I]) Messages() []Message { return p.messages }

// collectMessages reads the messages up to the player's tick. It leaves any error in the playback.
func (p *Player[S, I]) collectMessages() {
	size := 0
	for p.play.err == nil && len(p.messages) < maxBatchMessages && size < maxBatchBytes {
		m, found, err := p.mail.next(p.Tick())
		if !found {
			p.play.err = err
			return
		}
		p.messages = append(p.messages, m)
		size += len(m.Data)
	}
}

// messageReader reads a replay's messages in order.
type messageReader struct {
	replay *Replay
	file   *replayfile.Reader
	cursor replayfile.MessageCursor
}

// moveTo goes to the first message that is not before a tick.
func (r *messageReader) moveTo(t kernel.Tick) {
	r.cursor = replayfile.Of(r.replay).MessagesFrom(r.file, t)
}

// next returns the next message, unless there is none up to a tick.
func (r *messageReader) next(upTo kernel.Tick) (m Message, found bool, err error) {
	end := r.replay.End()
	if upTo >= end {
		upTo = math.MaxInt64 // The recorder may have predicted ticks that it never confirmed.
	}
	stored, found, err := r.cursor.Next(upTo)
	if err != nil {
		return Message{}, false, locate(err, r.file.Offset(), r.replay.Start())
	}
	m = Message(stored)
	m.Tick = min(m.Tick, end)
	m.Data = bytes.Clone(m.Data)
	return m, found, nil
}
