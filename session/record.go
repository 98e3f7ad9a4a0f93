package session

import (
	"slices"
	"time"

	"github.com/isotick/isotick/kernel"
)

// begun notes that the first state is here, or a new one that a spectator has skipped to.
func (d *driver) begun() {
	if !d.started {
		d.recording, d.written = d.game.StartRecording(slices.Clone(d.owners)), d.head.Tick
	}
	d.started = true
	d.notify(Notice{Kind: Started, Tick: kernel.Tick(d.head.Tick)})
}

// write records the confirmed ticks before this one. With repair on they wait until they are verified, so that a replay
// holds only the history that the match kept.
func (d *driver) write(end int64) {
	for ; d.recording && d.written < end; d.written++ {
		d.game.Write(d.written, d.history.At(d.written+1).Hash, false)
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
