package lockstep_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
)

type command struct {
	Kind   uint8
	Unit   uint32
	X, Y   int32
	Queued bool
}

type (
	player = arena.Peer[uint64, []command]
	field  = arena.Arena[uint64, []command]
)

const (
	ms     = time.Millisecond
	period = 50 * ms
)

// orders is a game whose state depends on every command, its seat, its tick and its place in the list.
var orders = kernel.Game[uint64, []command]{
	Name: "orders", Version: "1", TickRate: 20,
	Init: func(*uint64, kernel.Match) error { return nil },
	Step: func(sum *uint64, f *kernel.Frame[[]command]) {
		for seat, list := range f.Inputs {
			for _, c := range list {
				*sum = hashchain.Link(*sum, uint64(c.Unit)<<32^uint64(c.X^c.Y)^uint64(f.Tick)<<8^uint64(seat))
			}
		}
	},
}

func commands(seat kernel.Seat, t kernel.Tick, n int) (list []command) {
	for i := range n {
		v := arena.Noise(uint64(i), seat, t)
		list = append(list, command{Kind: uint8(v % 5), Unit: uint32(v>>8) % 10_000, X: int32(v>>16) % 50_000, Y: int32(v>>24) % 50_000})
	}
	return list
}

// busy gives each seat 300 commands a minute, as many as a professional makes.
func busy(seat kernel.Seat, t kernel.Tick) []command {
	if arena.Noise(99, seat, t)%4 != 0 {
		return nil
	}
	return commands(seat, t, 1)
}

func mode(o lockstep.Options) arena.Mode[uint64, []command] {
	return arena.With(lockstep.New[uint64, []command], o)
}

func match(t testing.TB, seed uint64, o lockstep.Options, l netsim.Link, peers int) *field {
	a := arena.New(t, seed, orders, mode(o), l, arena.Owners(peers)...)
	a.Input = busy
	return a
}

// ticksIn returns how many ticks a peer runs in a while, and how long it stalls.
func ticksIn(a *field, p *player, d time.Duration) (ticks int, stalled time.Duration) {
	tick, before := p.Tick(), p.Stats().StallTime
	a.Run(d)
	return int(p.Tick() - tick), p.Stats().StallTime - before
}
