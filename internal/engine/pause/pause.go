// Package pause agrees on pauses and on the speed of the game.
//
// A player puts an order into its input record, so every peer meets it on the same confirmed tick. The order takes effect
// a stated number of ticks later, further than any peer can have predicted. An unpause cannot travel so, because no ticks
// run. It needs no agreement either: the pause has fixed the tick.
package pause

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Speeds are in thousandths of the game's tick rate.
const (
	Normal   = 1000
	MinSpeed = Normal / 10
	MaxSpeed = Normal * 16
)

// Order is what a player asks for on one tick.
//
//	byte      Lead
//	uvarint   Pause
//	uvarint   Speed
type Order struct {
	Lead  uint8 // it takes effect this many ticks after the next
	Pause int64 // 0, or the number of the pause that it asks for; so two players who press together get one
	Speed int   // 0, or the new speed
}

// Append appends the encoding.
func (o Order) Append(b []byte) []byte {
	b = append(b, o.Lead)
	b = binary.AppendUvarint(b, uint64(o.Pause))
	return binary.AppendUvarint(b, uint64(o.Speed))
}

// ReadOrder reads what Append wrote.
func ReadOrder(r *wire.Reader) Order {
	o := Order{Lead: r.Byte(), Pause: r.Tick(), Speed: r.Count(MaxSpeed)}
	if o.Speed != 0 && o.Speed < MinSpeed {
		r.Fail(wire.ErrRange)
	}
	return o
}

// Change is a pause or a new speed, with the tick before which it happens.
type Change struct {
	Tick  int64
	By    peer.ID
	Speed int
}

// Schedule is one peer's knowledge of the tempo. The zero value runs at Normal speed.
type Schedule struct {
	pauses, unpaused int64 // how many have been ordered, and ended
	pause            Change
	unpausedBy       peer.ID
	speed            int
	speeds           []Change // those still to come, by tick
	// begun counts each peer's pauses, if the rules ration them. A peer that rejoins has no more than it had.
	begun map[peer.ID]int

	request   Order // not yet in a record
	awaited   int64 // the pause that this peer has ordered
	withdrawn bool  // it was unpaused here before its order was confirmed
}

// AskPause requests a pause, unless there is one.
func (s *Schedule) AskPause() {
	s.withdrawn = false
	if s.unpaused >= s.pauses && s.awaited <= s.pauses {
		s.request.Pause = s.unpaused + 1
	}
}

// PauseBefore begins a pause without an order, unless there is one. It is for a peer that has nobody to agree with.
func (s *Schedule) PauseBefore(tick int64, by peer.ID) {
	if s.pauses == s.unpaused {
		s.pauses++
	}
	s.pause = Change{Tick: tick, By: by}
}

// Jump is for such a peer when it goes to another tick. A pause and a change of speed that were due stay due.
func (s *Schedule) Jump(tick int64) {
	s.pause.Tick = tick
	for i := range s.speeds {
		s.speeds[i].Tick = tick
	}
}

// SetSpeedBefore changes the speed without an order, for such a peer.
func (s *Schedule) SetSpeedBefore(tick int64, by peer.ID, speed int) {
	s.speeds = append(s.speeds[:0], Change{Tick: tick, By: by, Speed: speed})
}

// AskSpeed requests a speed.
func (s *Schedule) AskSpeed(speed int) { s.request.Speed = speed }

// AskUnpause ends the pause, or withdraws the request for one.
func (s *Schedule) AskUnpause(self peer.ID) {
	s.Withdraw()
	s.Unpause(s.pauses, self)
}

// Withdraw takes back this peer's request for a pause.
func (s *Schedule) Withdraw() {
	s.request.Pause = 0
	s.withdrawn = s.awaited > s.pauses
}

// HasOrder reports whether there is an order to take.
func (s *Schedule) HasOrder() bool { return s.request.Pause != 0 || s.request.Speed != 0 }

// Take returns the order for the next record.
func (s *Schedule) Take(lead uint8) Order {
	o := s.request
	o.Lead = lead
	s.request = Order{}
	s.awaited = max(s.awaited, o.Pause)
	return o
}

// Apply takes an order on a confirmed tick.
func (s *Schedule) Apply(tick int64, by, self peer.ID, o Order) {
	c := Change{Tick: tick + 1 + int64(o.Lead), By: by, Speed: o.Speed}
	if o.Pause == s.pauses+1 {
		s.pauses, s.pause = o.Pause, c
		s.unpaused = max(s.unpaused, s.pauses-1)
		if s.withdrawn {
			s.AskUnpause(self)
		}
	}
	if o.Speed == 0 {
		return
	}
	// The later order wins, even if it has the shorter lead.
	for n := len(s.speeds); n > 0 && s.speeds[n-1].Tick >= c.Tick; n-- {
		s.speeds = s.speeds[:n-1]
	}
	s.speeds = append(s.speeds, c)
}

// Unpause notes that so many pauses have ended. Word of it may come before the pause's own tick is confirmed here, and
// with a long delay even several pauses before. Only the next one is believed; the rest is repeated until it is needed.
func (s *Schedule) Unpause(pauses int64, by peer.ID) {
	pauses = min(pauses, s.pauses+1)
	if pauses > s.unpaused {
		s.unpaused, s.unpausedBy = pauses, by
	}
}

// Expire ends the pause in nobody's name.
func (s *Schedule) Expire() { s.Unpause(s.pauses, peer.None) }

// EndPause ends the pause for a peer whose feed shows that the match went on.
func (s *Schedule) EndPause() { s.unpaused = max(s.unpaused, s.pauses) }

// Credit tells such a peer who ended the last pause.
func (s *Schedule) Credit(by peer.ID) { s.unpausedBy = by }

// Passed reports whether a peer that has confirmed the ticks before this one is past every pause that has ended.
func (s *Schedule) Passed(confirmed int64) bool {
	if s.unpaused < s.pauses {
		return confirmed >= s.pause.Tick
	}
	return s.unpaused == s.pauses && confirmed > s.pause.Tick
}

// Unpaused returns how many pauses have ended, and who ended the last.
func (s *Schedule) Unpaused() (int64, peer.ID) { return s.unpaused, s.unpausedBy }

// LastPause returns the newest pause, which may be still to come or over.
func (s *Schedule) LastPause() Change { return s.pause }

// Holds reports whether a pause keeps a tick from running.
func (s *Schedule) Holds(tick int64) bool { return s.pauses > s.unpaused && tick >= s.pause.Tick }

// Reach returns the next change of speed that is due before a tick, if there is one, and makes it the speed.
func (s *Schedule) Reach(tick int64) (c Change, ok bool) {
	if len(s.speeds) == 0 || s.speeds[0].Tick > tick {
		return c, false
	}
	c, s.speeds = s.speeds[0], s.speeds[1:]
	s.speed = c.Speed
	return c, true
}

// Busy reports whether a pause or a change of speed is in force or to come.
func (s *Schedule) Busy() bool { return s.pauses > s.unpaused || len(s.speeds) > 0 }

// Speed returns the present speed.
func (s *Schedule) Speed() int {
	if s.speed == 0 {
		return Normal
	}
	return s.speed
}

// Append appends what a peer that joins must know, as uvarints: the pauses and how many have ended, the speed, the list of
// peers and their rationed pauses, and then the tick, peer and speed of the last pause and of each change to come.
func (s *Schedule) Append(b []byte) []byte {
	numbers := []int64{s.pauses, s.unpaused, int64(s.Speed()), int64(len(s.begun))}
	for _, id := range slices.Sorted(maps.Keys(s.begun)) {
		numbers = append(numbers, int64(id), int64(s.begun[id]))
	}
	for _, c := range append([]Change{s.pause}, s.speeds...) {
		numbers = append(numbers, c.Tick, int64(c.By), int64(c.Speed))
	}
	for _, n := range numbers {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

// Parse reads what Append wrote.
func Parse(data []byte) (Schedule, error) {
	const maxChanges = 1024
	r := wire.NewReader(data)
	s := Schedule{pauses: r.Tick(), unpaused: r.Tick(), speed: r.Count(MaxSpeed)}
	for count := r.Count(math.MaxUint16); count > 0 && r.Err() == nil; count-- {
		s.charge(peer.ID(r.Count(math.MaxUint16)), r.Count(math.MaxInt32))
	}
	s.pause = readChange(&r)
	if s.speed < MinSpeed {
		r.Fail(wire.ErrRange)
	}
	for r.Err() == nil && r.Len() > 0 {
		change := readChange(&r)
		if change.Speed < MinSpeed || len(s.speeds) == maxChanges {
			r.Fail(wire.ErrRange)
		}
		s.speeds = append(s.speeds, change)
	}
	return s, r.Err()
}

func readChange(r *wire.Reader) Change {
	return Change{Tick: r.Tick(), By: peer.ID(r.Count(math.MaxUint16)), Speed: r.Count(MaxSpeed)}
}
