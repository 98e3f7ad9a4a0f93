package spectate

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/engine/transfer"
)

// download is a snapshot that is arriving.
type download struct {
	transfer.Download
	start Start
	since time.Duration // on the clock of Pacer.Awake
	later transfer.Backlog
}

// onStart begins a download. A subscription has at most one, so that a source cannot make this peer load states for ever.
func (f *Follower) onStart(body []byte) bool {
	start, err := ParseStart(bytes.Clone(body))
	if err != nil || len(start.Owners) != len(f.Match.Owners) || f.downloaded {
		return false
	}
	f.download = &download{start: start, since: f.Pacer.Awake}
	f.downloaded = true
	f.hasBatch, f.batchReleased = false, false
	return true
}

// onChunk takes a chunk of the snapshot, and begins to load the snapshot after the last.
func (f *Follower) onChunk(body []byte) bool {
	d := f.download
	if d == nil {
		return false
	}
	valid := d.Add(body)
	if !valid || !d.Complete() {
		return valid
	}
	if ready := f.Match.Game.Preload(d.Value()); !ready {
		return true
	}
	f.download = nil
	return f.load(d) == nil
}

// loading reports whether a snapshot has all come, and is being decoded.
func (f *Follower) loading() bool { return f.download != nil && f.download.Complete() }

// finishLoad loads the snapshot, and takes the messages that have waited for that.
func (f *Follower) finishLoad() {
	d, source := f.download, f.source
	f.download = nil
	f.judge(f.load(d) == nil)
	for _, message := range d.later.Messages {
		f.onMessageOf(source, message)
	}
}

// downloadProgress returns how much of the snapshot has come, and its size. Both are 0 until the first bytes have come.
func (f *Follower) downloadProgress() (received, size int) {
	if f.download == nil {
		return 0, 0
	}
	return f.download.Progress(f.source.Bulk.Partial())
}

var errMembers = errors.New("the members make no sense")

// load replaces the match with a snapshot, if that has the hash that the players agreed on.
func (f *Follower) load(d *download) error {
	m, start := f.Match, &d.start
	tempo, err := pause.Parse(start.Tempo)
	if err != nil {
		return err
	}
	if err := m.Game.Load(d.Value(), start.Tick, start.Point.Hash); err != nil {
		return err
	}
	m.History.Reset(start.Tick, start.Point)
	m.ClearMembers()
	m.Owners = start.Owners
	m.Unplayed = start.Unplayed
	m.Banned = slices.Sorted(slices.Values(start.Banned))
	m.Tempo = tempo
	m.Ended = m.Head.Ended
	m.Fed = start.Tick
	f.buffer = NewBuffer(start.Tick, start.Point.Chains.Fold())
	f.allowed = start.Tick
	f.hasState = true
	f.Consumer.Loaded()
	for i := range start.Parts {
		if !f.startMember(&start.Parts[i], start.Tick) {
			return errMembers
		}
	}
	f.Consumer.Begin()
	return nil
}

// startMember enters a member of a snapshot, with its log begun at the snapshot's tick.
func (f *Follower) startMember(part *Part, tick int64) bool {
	member := f.member(part)
	if member == nil {
		return false
	}
	return member.Start >= tick || member.Skip(tick, part.Data)
}
