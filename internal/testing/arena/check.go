package arena

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// Check fails the test unless Verify passes.
func (a *Arena[S, I]) Check(peers ...*Peer[S, I]) {
	a.T.Helper()
	if err := a.Verify(peers...); err != nil {
		a.T.Fatal(err)
	}
}

// CheckWhole is Check for a match in which nobody may have been dropped.
func (a *Arena[S, I]) CheckWhole() {
	a.T.Helper()
	a.Check()
	for _, p := range a.Peers {
		if drops := p.Told(session.PeerDropped); len(drops) > 0 {
			a.T.Fatalf("peer %d: %v", p.ID, drops)
		}
	}
}

// Verify checks that the peers, by default all that run, were asked for each input once and in order, and confirmed
// exactly those inputs with the hashes of one plain forward run. One of them must have played from the start.
func (a *Arena[S, I]) Verify(peers ...*Peer[S, I]) error {
	if len(peers) == 0 {
		peers = slices.DeleteFunc(slices.Clone(a.Peers), func(p *Peer[S, I]) bool { return p.Stopped })
	}
	if !slices.ContainsFunc(peers, func(p *Peer[S, I]) bool { return len(p.Ticks) > 0 }) {
		return errors.New("no peer has confirmed a tick, so there is nothing to check")
	}
	for _, p := range peers {
		if err := cmp.Or(p.VerifyCalls(), p.verifyOrder()); err != nil {
			return fmt.Errorf("peer %d: %w", p.ID, err)
		}
	}
	return a.forward(peers)
}

// forward compares what the peers confirmed with one run. The first peer that has a tick says who was present
// on it, and who was new.
func (a *Arena[S, I]) forward(peers []*Peer[S, I]) error {
	sim, err := a.first()
	if err != nil {
		return err
	}
	next := make([]int, len(peers)) // for each peer, an index in its Ticks
	for t, ran := sim.Tick(), true; ran; t++ {
		ran = false
		var fresh seats.Set
		for i, p := range peers {
			if next[i] == len(p.Ticks) || p.Ticks[next[i]].Tick != t {
				continue
			}
			c := p.Ticks[next[i]]
			next[i]++
			if !ran {
				ran = true
				fresh = c.Fresh
				Step(sim, c)
			}
			if err := a.verifyTick(c, sim, fresh); err != nil {
				return fmt.Errorf("peer %d, tick %d: %w", p.ID, t, err)
			}
		}
	}
	for i, p := range peers {
		if next[i] < len(p.Ticks) {
			return fmt.Errorf("peer %d confirmed tick %d, which a forward run does not reach", p.ID, p.Ticks[next[i]].Tick)
		}
	}
	return nil
}

// Step runs a confirmed tick on a simulation.
func Step[S, I any](sim *kernel.Sim[S, I], c Confirmed[I]) {
	for seat := range c.Inputs {
		sim.SetPresent(kernel.Seat(seat), c.Present.Has(seat))
	}
	for seat := range c.Fresh.All() {
		sim.SetFresh(kernel.Seat(seat))
	}
	sim.Step(c.Inputs)
}

func (a *Arena[S, I]) first() (*kernel.Sim[S, I], error) {
	if a.Config.Resume != nil {
		return kernel.Load(a.Game, a.Config.Resume)
	}
	return kernel.New(a.Game, a.Config.Match)
}

// VerifyCalls checks that the peer has no error, and that its callbacks came in order.
func (p *Peer[S, I]) VerifyCalls() error {
	if p.Err != nil {
		return p.Err
	}
	for seat, ticks := range p.Pulled {
		for i := 1; i < len(ticks); i++ {
			last, t := ticks[i-1], ticks[i]
			if t == last+1 {
				continue
			}
			// The ticks of a side that loses a reunion are void, so their numbers may come again.
			mayBeginAnew := t > last || p.arena.Config.Reunite
			if !mayBeginAnew || !p.admittedOn(t) {
				return fmt.Errorf("the input was pulled for seat %d and tick %d after tick %d", seat, t, last)
			}
		}
	}
	// A peer that has started twice has loaded a snapshot, which moves Confirmed without a callback.
	if len(p.Ticks) == 0 || len(p.Told(session.Started)) != 1 {
		return nil
	}
	if last := p.Ticks[len(p.Ticks)-1].Tick; last+1 != p.Confirmed() {
		return fmt.Errorf("OnConfirm stopped at tick %d, and Confirmed is %d", last, p.Confirmed())
	}
	return nil
}

// verifyOrder checks that OnConfirm saw each tick once, and skipped only to a tick that the peer was told it begins on.
func (p *Peer[S, I]) verifyOrder() error {
	for i := 1; i < len(p.Ticks); i++ {
		last, t := p.Ticks[i-1].Tick, p.Ticks[i].Tick
		if t == last+1 {
			continue
		}
		beginsAnew := p.admittedOn(t) || p.startedOn(t)
		if t <= last || !beginsAnew {
			return fmt.Errorf("OnConfirm saw tick %d after tick %d", t, last)
		}
	}
	return nil
}

func (p *Peer[S, I]) admittedOn(t kernel.Tick) bool {
	return slices.ContainsFunc(p.Told(session.PeerJoined), func(n session.Notice) bool { return n.Peer == p.ID && n.Tick == t })
}

func (p *Peer[S, I]) startedOn(t kernel.Tick) bool {
	return slices.ContainsFunc(p.Told(session.Started), func(n session.Notice) bool { return n.Tick == t })
}

func (a *Arena[S, I]) verifyTick(c Confirmed[I], sim *kernel.Sim[S, I], fresh seats.Set) error {
	inputType, err := schema.For[I]()
	if err != nil {
		return err
	}
	for seat := range c.Inputs {
		var want I
		if c.Present.Has(seat) {
			want = a.Input(kernel.Seat(seat), c.Tick)
		}
		if inputType.Hash(&want) != inputType.Hash(&c.Inputs[seat]) {
			return fmt.Errorf("seat %d has the input %v, and its owner gave %v", seat, c.Inputs[seat], want)
		}
	}
	if c.Fresh != fresh {
		return fmt.Errorf("seats %v are fresh, and on another peer seats %v", c.Fresh, fresh)
	}
	if c.Hash != sim.Hash() {
		return fmt.Errorf("the hash is %x, with seats %v present, and a forward run gives %x", c.Hash, c.Present, sim.Hash())
	}
	return nil
}
