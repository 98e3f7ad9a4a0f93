package pacing

import "time"

// SlowestLink is the thinnest link that a transfer must get through, in bytes a second.
const SlowestLink = 5000

// Deadline measures how long something has been awaited in vain. Give it the time of [Pacer.Awake], which a hitch does not
// advance. The zero value has just begun.
//
// A transfer buys time, so that a wait on a thin link does not fail. It buys only as much as its bytes need at a stated
// rate, and only up to an allowance, so that a peer cannot stretch the wait by sending a little now and then.
type Deadline struct {
	spent    time.Duration
	moved    int64 // the link's count of bytes when it was last looked at
	credited int64 // bytes that have bought time
}

// Restart begins the wait anew, when the link has carried so many bytes in all.
func (d *Deadline) Restart(moved int64) { *d = Deadline{moved: moved} }

// ForgiveAllBut makes the wait count as no longer than a span.
func (d *Deadline) ForgiveAllBut(span time.Duration) { d.spent = min(d.spent, span) }

// Pass lets time go by.
func (d *Deadline) Pass(span time.Duration) { d.spent += span }

// Credit takes the link's count of bytes, and returns how much time the new ones have bought.
func (d *Deadline) Credit(moved, allowance, bytesPerSecond int64) time.Duration {
	bytes := min(moved-d.moved, allowance-d.credited)
	d.moved = moved
	if bytes <= 0 {
		return 0
	}
	d.credited += bytes
	bought := time.Duration(bytes) * time.Second / time.Duration(bytesPerSecond)
	d.spent = max(d.spent-bought, 0)
	return bought
}

// Spent returns how long the wait has lasted, less the time that transfers have bought.
func (d *Deadline) Spent() time.Duration { return d.spent }

// Passed reports whether the wait has outlasted a limit. A negative limit means never.
func (d *Deadline) Passed(limit time.Duration) bool { return limit >= 0 && d.spent >= limit }
