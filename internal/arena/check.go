package arena

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/schema"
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
		for _, p := range a.Peers {
			if !p.Stopped {
				peers = append(peers, p)
			}
		}
	}
	var ticks [][]Confirmed[I]
	for _, p := range peers {
		if err := p.VerifyCalls(); err != nil {
			return fmt.Errorf("peer %d: %w", p.ID, err)
		}
		ticks = append(ticks, p.Ticks)
	}
	sim, err := a.first()
	if err != nil {
		return err
	}
	for t := sim.Tick(); ; t++ {
		ran := false
		for i := range ticks {
			if len(ticks[i]) == 0 || ticks[i][0].Tick != t {
				continue
			}
			c := ticks[i][0]
			if ticks[i] = ticks[i][1:]; !ran {
				ran = true
				for seat := range c.Inputs {
					sim.SetPresent(kernel.Seat(seat), c.Present&(1<<seat) != 0)
				}
				sim.Step(c.Inputs)
			}
			if err := a.verifyTick(c, sim); err != nil {
				return fmt.Errorf("peer %d, tick %d: %w", peers[i].ID, t, err)
			}
		}
		if !ran {
			break
		}
	}
	for i, left := range ticks {
		if len(left) > 0 {
			return fmt.Errorf("peer %d confirmed tick %d out of order", peers[i].ID, left[0].Tick)
		}
	}
	return nil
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
		for i, t := range ticks {
			readmitted := func(n session.Notice) bool { return n.Kind == session.PeerJoined && n.Peer == p.ID && n.Tick == t }
			if i > 0 && t != ticks[i-1]+1 && (t <= ticks[i-1] || !slices.ContainsFunc(p.Seen, readmitted)) {
				return fmt.Errorf("the input was pulled for seat %d and tick %d after tick %d", seat, t, ticks[i-1])
			}
		}
	}
	if n := len(p.Ticks); n > 0 && p.Ticks[n-1].Tick+1 != p.Confirmed() && len(p.Told(session.Started)) == 1 {
		return fmt.Errorf("OnConfirm stopped at tick %d, and Confirmed is %d", p.Ticks[n-1].Tick, p.Confirmed())
	}
	return nil
}

func (a *Arena[S, I]) verifyTick(c Confirmed[I], sim *kernel.Sim[S, I]) error {
	inputType, err := schema.For[I]()
	if err != nil {
		return err
	}
	for seat := range c.Inputs {
		var want I
		if c.Present&(1<<seat) != 0 {
			want = a.Input(kernel.Seat(seat), c.Tick)
		}
		if inputType.Hash(&want) != inputType.Hash(&c.Inputs[seat]) {
			return fmt.Errorf("seat %d has the input %v, and its owner gave %v", seat, c.Inputs[seat], want)
		}
	}
	if c.Hash != sim.Hash() {
		return fmt.Errorf("the hash is %x, with seats %b present, and a forward run gives %x", c.Hash, c.Present, sim.Hash())
	}
	return nil
}
