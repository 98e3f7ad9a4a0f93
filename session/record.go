package session

import (
	"slices"
	"time"
)

// startRecording begins the replay. A joiner's is held back until it plays, since it may have to load another snapshot.
func (d *driver) startRecording() {
	joins := d.follower != nil && d.follower.seats != 0
	d.recording, d.written = d.game.StartRecording(slices.Clone(d.owners), joins), d.head.Tick
}

// write records the confirmed ticks before this one. With repair on they wait until they are verified, so that a replay
// holds only the history that the match kept.
func (d *driver) write(end int64) {
	for ; d.recording && d.written < end; d.written++ {
		d.game.Write(d.written, d.history.At(d.written+1).Hash, d.written+1 == d.repairedTo)
	}
}

func (d *driver) tendRecording() {
	if d.now >= d.flushAt {
		d.flushAt = d.now + time.Second - choresEvery
		d.game.Flush()
	}
	if err := d.game.RecordErr(); err != nil && !d.recordFailed {
		d.recordFailed = true
		d.notify(Notice{Kind: RecordFailed, Err: err})
	}
}
