package simtest

import (
	"cmp"
	"fmt"
	"math/rand"
	randv2 "math/rand/v2"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// seatLimit returns the most seats that the game says it can take.
func (c *checker[S, I]) seatLimit() int {
	return min(max(cmp.Or(c.game.MaxSeats, kernel.MaxSeats), 1), kernel.SeatLimit)
}

// findSeats settles on the usual number of seats, and on whether to try more.
func (c *checker[S, I]) findSeats() error {
	given := c.Match.Seats != 0
	limit := c.seatLimit()
	c.Match.Seats = cmp.Or(c.Match.Seats, min(2, limit))
	c.triesFull = !given && c.game.MaxSeats > 0
	try := func(m kernel.Match) (err error) {
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("%s panics in Init: %v", c.game.Name, p)
			}
		}()
		c.cold, err = kernel.New(c.game, m)
		return err
	}
	err := try(c.Match)
	if err == nil {
		if !given && limit > c.Match.Seats {
			c.extraSeats = min(largerMatchSeats, limit)
		}
		return nil
	}
	if !given {
		for seats := 1; seats <= limit; seats++ {
			c.Match.Seats = seats
			if retryErr := try(c.Match); retryErr == nil {
				return nil
			}
		}
	}
	return fmt.Errorf("simtest: no match can start; if Init needs other seats or options, set Suite.Match: %w", err)
}

// initRefuses reports whether Init returns an error for a number of seats. A panic is no refusal.
func (c *checker[S, I]) initRefuses(m kernel.Match, seatCount int) bool {
	var err error
	m.Seats = seatCount
	attempt(func() { _, err = kernel.New(c.game, m) })
	return err != nil
}

// mostSeats returns the largest number of seats that Init accepts.
func (c *checker[S, I]) mostSeats() int {
	if c.fullSeats == 0 {
		c.fullSeats = c.seatLimit()
		for c.fullSeats > c.Match.Seats && c.initRefuses(c.Match, c.fullSeats) {
			c.fullSeats--
		}
	}
	return c.fullSeats
}

// refusesSeats reports whether f may mean only that the game cannot run with this many seats. A game that sets MaxSeats has
// said that it can, unless its Init returns an error.
func (t *testCase[S, I]) refusesSeats(f *Failure) bool {
	initFailed := t.want.digests == nil
	panicked := f.Stack != ""
	if t.game.MaxSeats > 0 {
		return initFailed && !panicked
	}
	return initFailed || panicked || f.Property == Invariant || f.Property == Network
}

// crowding is how many times a match's seats exceed kernel.MaxSeats, rounded up. It is 1 for an ordinary match.
func crowding(seatCount int) int { return max((seatCount+kernel.MaxSeats-1)/kernel.MaxSeats, 1) }

// presence returns a function that gives the seats that are present on the next tick.
func (t *testCase[S, I]) presence(r *rand.Rand) func() seats.Set {
	seatCount := t.match.Seats
	usual := t.present
	if usual.Empty() {
		usual = seats.First(seatCount)
	}
	present := usual
	pace := 10 << r.Intn(6)
	if seatCount > kernel.MaxSeats {
		pace = 10 // such a match can afford few ticks
	}
	toggle := func() {
		for range crowding(seatCount) {
			if next := present.Toggled(r.Intn(seatCount)); !next.Empty() { // a match with nobody in it does not run
				present = next
			}
		}
	}
	return func() seats.Set {
		switch {
		case seatCount == 1 || t.absences == noAbsences:
		case t.absences == frequentAbsences:
			// A change is likelier on the first tick.
			if r.Intn(pace) == 0 || len(t.ticks) == 0 && r.Intn(4) == 0 {
				toggle()
			}
		case present == usual && r.Intn(200) == 0:
			toggle()
		case present != usual && r.Intn(20) == 0:
			present = usual
		}
		return present
	}
}

// newOwners returns a function that gives those of the next tick's seats that have changed hands: half of the seats that
// come back, and now and then one that was never empty. It has random numbers of its own, so that a seed gives the same
// inputs and absences with or without it.
func (t *testCase[S, I]) newOwners() func(present seats.Set) seats.Set {
	r := randv2.New(randv2.NewPCG(t.seed, 1))
	pace := 400
	if t.absences == frequentAbsences {
		pace = 64
	}
	var previous seats.Set
	return func(present seats.Set) seats.Set {
		if t.absences == noAbsences {
			return seats.Set{}
		}
		var fresh seats.Bitmap
		if present != previous && len(t.ticks) > 0 {
			for seat := range present.Difference(previous).All() {
				if r.IntN(2) == 0 {
					fresh.Add(seat)
				}
			}
		}
		previous = present
		for range crowding(t.match.Seats) {
			if r.IntN(pace) == 0 {
				fresh.Add(r.IntN(t.match.Seats))
			}
		}
		return fresh.Set()
	}
}

// tenure keeps made-up and edited ticks to what a session can give: a seat is fresh when it is first played, and never
// while it is absent.
type tenure struct {
	tick   int
	played seats.Set
}

func tenureAt(o origin) tenure {
	if o.first == 0 {
		return tenure{}
	}
	return tenure{o.first, o.present}
}

// next returns the fresh seats of the next tick, given those that are wanted. On tick 0 the kernel needs no marks.
func (n *tenure) next(present, wanted seats.Set) (fresh seats.Set) {
	fresh = wanted.Intersection(present)
	if !present.Within(n.played) {
		fresh = fresh.Union(present.Difference(n.played))
		n.played = n.played.Union(present)
	}
	if n.tick == 0 {
		fresh = seats.Set{}
	}
	n.tick++
	return fresh
}
