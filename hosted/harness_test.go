package hosted_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// input has a held part and both kinds of once value.
type input struct {
	Stick uint16
	// Shot numbers a command, so that a test can follow it.
	Shot  uint64 `isotick:"once"`
	Cargo []byte
}

// world is a state that every input, absence and new owner changes for good.
type world struct {
	Sum     uint64
	Ballast []byte
}

// newGame returns a game that ends after so many ticks, or with 0 never. Match.Options gives its ballast in KiB.
func newGame(ticks kernel.Tick) kernel.Game[world, input] {
	return kernel.Game[world, input]{
		Name: "relay race", Version: "1", TickRate: 60, MaxSeats: kernel.SeatLimit,
		Init: func(w *world, m kernel.Match) error {
			w.Sum = m.Seed
			var kibibytes int
			_, _ = fmt.Sscan(string(m.Options), &kibibytes) // With no options there is no ballast.
			w.Ballast = make([]byte, kibibytes<<10)
			for i := range w.Ballast {
				w.Ballast[i] = byte(arena.Noise(m.Seed, 0, kernel.Tick(i)))
			}
			return nil
		},
		Step: func(w *world, f *kernel.Frame[input]) {
			f.Mark("inputs")
			for seat, in := range f.Inputs {
				if f.Present(kernel.Seat(seat)) {
					w.Sum = hashchain.Link(w.Sum, uint64(seat)<<48^uint64(in.Stick)<<32^in.Shot^uint64(len(in.Cargo)))
				}
				if f.Fresh(kernel.Seat(seat)) {
					w.Sum = hashchain.Link(w.Sum, ^uint64(seat))
				}
			}
			if f.Tick+1 == ticks {
				f.End()
			}
		},
	}
}

// serverID is the peer that serves first. Clients are numbered from 1.
const serverID peer.ID = 2000

type setup = arena.Setup[world, input]

// venue is a hosted match on a virtual network.
type venue struct {
	*arena.Arena[world, input]
	machines []*machine
	sticks   func(kernel.Seat, kernel.Tick) uint16
}

// machine is one session, with all that its callbacks have seen.
type machine struct {
	*arena.Peer[world, input]
	// Shoot says whether the input of a tick is a command, and how many bytes of cargo that has.
	Shoot func(t kernel.Tick) (cargo int, shoots bool)

	Played     []played
	Given      []uint64 // the numbers of its commands
	HandedBack []uint64
	Captures   []*desync.Capture
}

// played is what OnConfirm saw.
type played struct {
	Tick           kernel.Tick
	Inputs         []input
	Present, Fresh seats.Set
	Hash           uint64
}

func oneWay(latency time.Duration, loss float64) netsim.Link {
	return netsim.Link{Latency: latency, Loss: loss}
}

// usualLink has a round trip of 60 ms.
var usualLink = oneWay(30*time.Millisecond, 0)

func newVenue(t testing.TB, seed uint64, l netsim.Link, owners ...peer.ID) *venue {
	v := &venue{Arena: arena.New[world, input](t, seed, newGame(0), nil, l, owners...), sticks: arena.Held(seed, 6)}
	v.Config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	return v
}

// serve starts the server with the venue's config.
func (v *venue) serve(o hosted.ServerOptions, change ...func(*setup)) *machine {
	v.T.Helper()
	return v.start(serverID, arena.With(hosted.Serve[world, input], o), change)
}

// join starts a client that knows nothing of the match.
func (v *venue) join(id peer.ID, o hosted.Options, change ...func(*setup)) *machine {
	v.T.Helper()
	if o.Server == peer.None {
		o.Server = serverID
	}
	forget := func(s *setup) { s.Match, s.MatchID, s.Owners, s.Resume = kernel.Match{}, 0, nil, nil }
	return v.start(id, arena.With(hosted.Join[world, input], o), slices.Insert(change, 0, forget))
}

// joinOwners starts a client for each owner but the server.
func (v *venue) joinOwners() (clients []*machine) {
	v.T.Helper()
	for _, id := range slices.Compact(slices.Clone(v.Config.Owners)) {
		if id != peer.None && id != serverID {
			clients = append(clients, v.join(id, hosted.Options{}))
		}
	}
	return clients
}

func (v *venue) start(id peer.ID, mode arena.Mode[world, input], change []func(*setup)) *machine {
	v.T.Helper()
	m := new(machine)
	serial := uint64(len(v.machines)+1) << 20
	v.machines = append(v.machines, m)
	wire := func(s *setup) {
		s.Mode = mode
		s.Input = func(seat kernel.Seat, t kernel.Tick) input {
			m.Pulled[seat] = append(m.Pulled[seat], t)
			return m.command(input{Stick: v.sticks(seat, t)}, t, serial)
		}
		s.OnConfirm = func(f *kernel.Frame[input], _ *world) { m.Played = append(m.Played, playedOf(f, m.Hash())) }
		s.OnOverBudget = func(_ kernel.Seat, _ kernel.Tick, in input) { m.HandedBack = append(m.HandedBack, in.Shot) }
		s.OnDesync = func(c *desync.Capture) { m.Captures = append(m.Captures, c) }
	}
	m.Peer = v.Join(id, slices.Insert(change, 0, wire)...)
	return m
}

func (m *machine) command(in input, t kernel.Tick, serial uint64) input {
	if m.Shoot == nil {
		return in
	}
	if cargo, shoots := m.Shoot(t); shoots {
		in.Shot, in.Cargo = serial+uint64(len(m.Given)), make([]byte, cargo)
		m.Given = append(m.Given, in.Shot)
	}
	return in
}

// every returns a Shoot for one tick in n.
func every(n kernel.Tick, cargo int) func(kernel.Tick) (int, bool) {
	return func(t kernel.Tick) (int, bool) { return cargo, t%n == 0 }
}

func playedOf(f *kernel.Frame[input], hash uint64) played {
	var present, fresh seats.Bitmap
	for seat := range f.Inputs {
		if f.Present(kernel.Seat(seat)) {
			present.Add(seat)
		}
		if f.Fresh(kernel.Seat(seat)) {
			fresh.Add(seat)
		}
	}
	return played{Tick: f.Tick, Inputs: f.Inputs, Present: present.Set(), Fresh: fresh.Set(), Hash: hash}
}

// until runs until a condition holds, and fails the test if that takes longer than limit.
func (v *venue) until(limit time.Duration, what string, holds func() bool) time.Duration {
	v.T.Helper()
	start := v.Net.Now()
	if !v.Try(limit, holds) {
		for _, m := range v.machines[:min(len(v.machines), 8)] {
			v.T.Logf("peer %d: tick %d, confirmed %d, %v, error %v, notices %v", m.ID, m.Tick(), m.Confirmed(), m.Progress(), m.Err, m.Seen)
		}
		v.T.Fatalf("after %v it is not so that %s", limit, what)
	}
	return v.Net.Now().Sub(start)
}

// loseFragmentsOf drops all that a machine sends on its reliable channels, until the network's filter is removed.
func (v *venue) loseFragmentsOf(m *machine) {
	v.Net.Filter(func(from, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		if from == m.ID && packet.KindOf(data) == packet.KindFragment {
			return netsim.Drop
		}
		return netsim.Deliver
	})
}

func (m *machine) playing() bool { return m.Progress().Phase == session.Playing }

// settle stops all shooting, and runs until every command must have been played or have expired.
func (v *venue) settle() {
	for _, m := range v.machines {
		m.Shoot = nil
	}
	v.Run(3 * time.Second)
}

// check fails the test unless truth's ticks are a forward run from the start, the clients have no error and confirmed the same
// ticks, and each of their commands was played once, in order, or handed back.
func (v *venue) check(truth *machine, clients ...*machine) {
	v.T.Helper()
	err := errors.Join(truth.Err, v.verifyForward(truth.Played))
	for _, c := range clients {
		if failed := errors.Join(c.Err, verifyTicks(truth.Played, c.Played), verifyCommands(truth.Played, c)); failed != nil {
			err = errors.Join(err, fmt.Errorf("peer %d: %w", c.ID, failed))
		}
	}
	if err != nil {
		v.T.Fatal(err)
	}
}

func (v *venue) verifyForward(truth []played) error {
	sim, err := kernel.New(v.Game, v.Config.Match)
	if v.Config.Resume != nil {
		sim, err = kernel.Load(v.Game, v.Config.Resume)
	}
	if err != nil || len(truth) == 0 {
		return errors.Join(err, errors.New("there is no tick to check"))
	}
	for _, p := range truth {
		if p.Tick != sim.Tick() {
			return fmt.Errorf("the server confirmed tick %d in place of tick %d", p.Tick, sim.Tick())
		}
		p.stepOn(sim)
		if sim.Hash() != p.Hash {
			return fmt.Errorf("the server's hash after tick %d is not that of a forward run", p.Tick)
		}
	}
	return nil
}

func (p played) stepOn(sim *kernel.Sim[world, input]) {
	for seat := range p.Inputs {
		sim.SetPresent(kernel.Seat(seat), p.Present.Has(seat))
	}
	for seat := range p.Fresh.All() {
		sim.SetFresh(kernel.Seat(seat))
	}
	sim.Step(p.Inputs)
}

func verifyTicks(truth, confirmed []played) error {
	if len(confirmed) == 0 {
		return errors.New("it has confirmed no tick")
	}
	for i, p := range confirmed {
		at := int(p.Tick - truth[0].Tick)
		switch {
		case i > 0 && p.Tick <= confirmed[i-1].Tick:
			return fmt.Errorf("it confirmed tick %d after tick %d", p.Tick, confirmed[i-1].Tick)
		case at >= len(truth):
			return fmt.Errorf("it confirmed tick %d, which the server has not played", p.Tick)
		case p.Hash != truth[at].Hash || p.Present != truth[at].Present || p.Fresh != truth[at].Fresh:
			return fmt.Errorf("its tick %d is not the server's", p.Tick)
		}
	}
	return nil
}

// shotsOf returns the commands of a machine that were played, in order.
func shotsOf(truth []played, m *machine) (shots []uint64) {
	for _, p := range truth {
		for _, in := range p.Inputs {
			if len(m.Given) > 0 && in.Shot>>20 == m.Given[0]>>20 {
				shots = append(shots, in.Shot)
			}
		}
	}
	return shots
}

// verifyOrder checks that each seat's commands were played in the order in which they were given, and so none twice.
func verifyOrder(truth []played) error {
	last := map[int]uint64{}
	for _, p := range truth {
		for seat, in := range p.Inputs {
			if in.Shot == 0 {
				continue
			}
			if sameMachine := in.Shot>>20 == last[seat]>>20; sameMachine && in.Shot <= last[seat] {
				return fmt.Errorf("seat %d played command %x after command %x", seat, in.Shot, last[seat])
			}
			last[seat] = in.Shot
		}
	}
	return nil
}

func verifyCommands(truth []played, m *machine) error {
	if err := verifyOrder(truth); err != nil {
		return err
	}
	shots := shotsOf(truth, m)
	settled := slices.Sorted(slices.Values(slices.Concat(shots, m.HandedBack)))
	if !slices.Equal(settled, m.Given) {
		return fmt.Errorf("it gave %d commands, of which %d were played and %d handed back, or some twice",
			len(m.Given), len(shots), len(m.HandedBack))
	}
	return nil
}

func serverStats(m *machine) session.ServerStats { return *m.Stats().Server }
