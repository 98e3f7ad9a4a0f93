package session

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/tempo"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// The limits of [Session.SetSpeed].
const (
	MinSpeed = float64(tempo.MinSpeed) / tempo.Normal
	MaxSpeed = float64(tempo.MaxSpeed) / tempo.Normal
)

// Pause stops the match for everyone, before one agreed tick: the input delay from now, and in rollback the window too.
// Nobody times out during a pause.
func (s *Session[S, I]) Pause() { s.driver.tempo.AskPause() }

// Unpause ends the pause, whoever asked for it. A spectator cannot, nor can a joiner that has yet to be admitted.
func (s *Session[S, I]) Unpause() {
	if d := &s.driver; d.follower != nil {
		d.tempo.Withdraw()
	} else {
		d.tempo.AskUnpause(d.self)
	}
}

// Paused reports whether the match stands at a pause.
func (s *Session[S, I]) Paused() bool { return s.driver.paused }

// SetSpeed makes the match run at a multiple of the game's tick rate, for everyone and from one agreed tick. It is
// rounded to thousandths. The simulation cannot tell.
func (s *Session[S, I]) SetSpeed(speed float64) error {
	if !(speed >= MinSpeed && speed <= MaxSpeed) {
		return fmt.Errorf("session: a speed of %v; it must be from %v to %v", speed, MinSpeed, MaxSpeed)
	}
	s.driver.tempo.AskSpeed(int(math.Round(speed * tempo.Normal)))
	return nil
}

// Speed returns the agreed speed, which is 1 at first.
func (s *Session[S, I]) Speed() float64 { return s.driver.agreedSpeed() }

func (d *driver) agreedSpeed() float64 { return float64(d.tempo.Speed()) / tempo.Normal }

func (d *driver) followSpeed() { d.clock.SetRate(float64(d.terms.TickRate) * d.agreedSpeed()) }

// lead returns how far any player may predict.
func (d *driver) lead() uint8 {
	lead := uint8(d.policy.Window)
	for _, r := range d.players {
		lead = max(lead, r.member.terms.Window)
	}
	return lead
}

// held applies the tempo of the next tick, and reports whether a pause keeps it from running.
func (d *driver) held() bool {
	for c, ok := d.tempo.Reach(d.head.Tick); ok; c, ok = d.tempo.Reach(d.head.Tick) {
		d.followSpeed()
		d.notify(Notice{Kind: SpeedChanged, Tick: kernel.Tick(c.Tick), Peer: c.By, Speed: d.agreedSpeed()})
	}
	if d.head.Tick < d.fed && d.tempo.Holds(d.head.Tick) {
		d.tempo.EndPause()
	}
	holds := d.tempo.Holds(d.head.Tick) && !d.head.Ended
	if holds {
		d.clock.Hold()
	}
	if holds == d.paused {
		return holds
	}
	pause := d.tempo.LastPause()
	n := Notice{Kind: Paused, Tick: kernel.Tick(pause.Tick), Peer: pause.By}
	if d.paused = holds; !holds {
		n.Kind = Unpaused
		if _, n.Peer = d.tempo.Unpaused(); d.head.Ended {
			n.Peer = peer.None
		}
	}
	for _, r := range d.players {
		if holds {
			r.flush = true // a game may stop calling Update once it is paused
		} else {
			r.watch.Answer()
			r.load.since = d.now
		}
	}
	d.notify(n)
	return holds
}

// sendUnpause repeats word of the last unpause until each player is seen to have gone on.
//
//	uvarint   how many pauses have ended
//	uint16    who ended the last
func (d *driver) sendUnpause() {
	unpaused, by := d.tempo.Unpaused()
	for _, r := range d.players {
		if r.unpaused < unpaused && d.now >= r.unpauseAt {
			r.unpauseAt = d.now + voteEvery
			if d.tempo.Passed(r.witness.Confirmed()) || d.finished(r) {
				r.unpaused = unpaused
			}
			d.transmit(r, peer.Datagram, r.out, binary.LittleEndian.AppendUint16(binary.AppendUvarint(d.message(packet.KindUnpause), uint64(unpaused)), uint16(by)))
		}
	}
}

func (d *driver) onUnpause(body []byte) bool {
	r := wire.NewReader(body)
	pauses, by := r.Tick(), peer.ID(r.Uint16())
	if r.Finish() != nil {
		return false
	}
	d.tempo.Unpause(pauses, by)
	return true
}
