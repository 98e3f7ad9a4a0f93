package pagefeed

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/replication/delta"
)

// Line is the reliable way to one client.
type Line interface {
	// Ready reports whether the line has room for a message.
	Ready() bool
	// Post sends a message, which other lines may share.
	Post(message []byte)
	// Delivered reports whether the client has all that Post was given.
	Delivered() bool
}

// Work is counted in about the time that one byte takes to be read and compressed.
const (
	// uploadWork is what one call to Upload does for all clients, which is two to three milliseconds.
	uploadWork = 256 << 10
	// stepWork is the work of one step in a draft, and sentPerWork how many bytes are sent for one of work.
	stepWork, sentPerWork = 4, 2
	// leastPostWork is what any message counts for. It bounds how many chunks a client must unpack in a frame.
	leastPostWork = delta.ChunkBytes / 8
)

// mostCatchUps is how often a download sweeps what has changed meanwhile. What is left then goes under the cap.
const mostCatchUps = 3

// stage is how far a download has come.
type stage uint8

const (
	unbegun stage = iota
	inChunks
	catchingUp
	posted
	delivered
)

// download is one client's first copy of the fields.
type download struct {
	line  Line
	stage stage
	// began is the version of the lengths. No chunk lacks a change up to that.
	began int64
	units []int // by field, as the lengths had them
	// The next chunk is that of unit in field.
	field, unit int
	catchUps    int
}

// Upload does a bounded share of the work of all downloads, which take turns. Call it once a frame, after Refresh.
func (s *Source) Upload() {
	work, needsChunks := 0, false
	for idle := 0; idle < len(s.followers) && work < uploadWork; idle++ {
		s.turn = (s.turn + 1) % len(s.followers)
		if done := s.followers[s.turn].upload(); done > 0 {
			work, idle = work+done, -1
		}
	}
	for _, f := range s.followers {
		needsChunks = needsChunks || f.download.stage <= inChunks
	}
	if !needsChunks {
		s.dropChunks()
	}
}

// upload posts the next message of the download, if there is one and the line takes it. It returns the work.
func (f *Follower) upload() (work int) {
	d := &f.download
	if d.stage == posted && d.line.Delivered() {
		d.stage = delivered
	}
	if d.stage >= posted || !d.line.Ready() {
		return 0
	}
	message, work := f.nextMessage()
	d.line.Post(message)
	return work + max(len(message)/sentPerWork, leastPostWork)
}

func (f *Follower) nextMessage() (message []byte, work int) {
	d := &f.download
	if d.stage == unbegun {
		d.stage = inChunks
		return f.lengths(), 0
	}
	for d.field < len(d.units) && d.unit >= d.units[d.field] {
		d.field, d.unit = d.field+1, 0
	}
	if d.field < len(d.units) {
		field := f.source.fields[d.field]
		message, work = f.source.chunkAt(field, d.unit, d.began)
		d.unit += field.chunkUnits()
		return message, work
	}
	d.stage = catchingUp
	if f.debts.Len() == 0 && d.catchUps < mostCatchUps {
		d.catchUps++
		f.beginSweeps()
	}
	if f.debts.Len() > 0 {
		return f.changes()
	}
	d.stage = posted
	return []byte{packet.BulkPages, delta.DownloadEnd}, 0
}

func (f *Follower) lengths() []byte {
	d := &f.download
	d.began = f.source.journal.end
	message := []byte{packet.BulkPages, delta.DownloadLengths}
	for i, field := range f.source.fields {
		f.accounts[i].swept = field.version
		d.units = append(d.units, field.units())
		message = binary.AppendUvarint(message, uint64(field.held.Len()))
	}
	return message
}

// changes pays debts on the line, which loses nothing.
func (f *Follower) changes() (message []byte, work int) {
	var w delta.Writer
	_, steps := f.pay(&w, 8*delta.ChangesBytes-1, nil)
	w.Small(0)
	return w.Append([]byte{packet.BulkPages, delta.DownloadChanges}), steps * stepWork
}
