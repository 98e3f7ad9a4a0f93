package session

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/isotick/isotick/kernel"
)

// choresEvery is the interval of the work that need not be done on every frame.
const choresEvery = 90 * time.Millisecond

// update is one frame, with the guards around it.
func (d *driver) update(now time.Time) (err error) {
	if d.updating {
		return errors.New("session: Update was called from inside one of its callbacks")
	}
	d.updating = true
	defer func() {
		if d.updating = false; d.head.Running { // a callback's panic is the caller's own, and goes on up
			d.panicked(recover())
		}
		if d.closing {
			d.close()
		}
		err = d.err
	}()
	if d.journal.Clear(); d.audit != nil && d.err == nil {
		if err := d.audit.check(); err != nil {
			d.fail(err)
		}
	}
	if d.frame(now); d.audit != nil && d.err == nil {
		d.audit.remember()
	}
	return nil
}

func (d *driver) panicked(value any) {
	e := &PanicError{Value: value, Stack: string(debug.Stack())}
	d.write(d.history.Confirmed())
	tick, inputs := d.game.Fault(d.history.Confirmed(), fmt.Sprint(value))
	e.Tick, e.Inputs, e.Predicted = kernel.Tick(tick), inputs, tick >= d.known()
	d.fail(e)
}

func (d *driver) frame(now time.Time) {
	d.notices, d.messages = d.notices[:0], nil
	if d.err != nil {
		return
	}
	elapsed := d.pass(now)
	if elapsed > 0 {
		d.cost.Frame(elapsed, d.ran, d.clock.Period())
	}
	if d.ran = 0; d.started {
		debt := max(d.policy.Window+d.delay, minDebt)
		if d.follower != nil {
			debt = max(debt, int(d.ticksIn(joinSpeed*time.Second/60)))
		}
		d.clock.Pass(elapsed, d.speed, debt)
	}
	d.watchLinks(elapsed)
	d.receive()
	chores := d.now >= d.choresAt
	if chores {
		d.choresAt = d.now + choresEvery
		d.large = d.game.StateSize() > 4<<10
		d.judgeLinks()
		d.adapt()
	}
	switch {
	case d.err != nil:
	case d.follower != nil:
		d.seek()
	case !d.started:
		d.greet(chores)
	}
	if d.accused {
		d.joinInquest()
	}
	switch {
	case !d.started || d.err != nil:
	case d.hearing != nil:
		d.inquire()
	case d.follower != nil:
		d.follow()
	default:
		d.play(elapsed, chores)
	}
	if d.policy.RunAhead > 0 && d.err == nil {
		d.runAhead()
	}
	if d.err == nil {
		if d.send(); len(d.guests) > 0 || d.departure != nil {
			d.host(chores || d.ended)
		}
	}
	if chores {
		d.trim()
		d.tendRecording()
	}
}

// pass moves the session's clock.
func (d *driver) pass(now time.Time) time.Duration {
	if d.nonce == 0 {
		// The core has no source of chance, and needs none: a restarted peer starts at another time, or finds another in takeOffer.
		d.nonce, d.last = uint64(now.UnixNano())<<1|1, now
	}
	const most = 24 * time.Hour
	elapsed := min(max(now.Sub(d.last), 0), most)
	d.last = now
	d.now += elapsed
	return elapsed
}

func (d *driver) ticksIn(span time.Duration) int64 { return int64(span / d.clock.Period()) }
