package replicacheck

import (
	"math/rand/v2"
	"time"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// mostClients is how many seats have a client. The server plays the others, which costs far less.
const mostClients = 4

// longOutage is longer than a server waits for the ack of a packet, at the default rate.
const longOutage = 3500 * time.Millisecond

// calmLink is the network when nothing goes wrong.
var calmLink = netsim.Link{Latency: 30 * time.Millisecond}

// weather is what goes wrong in one match, and who comes and goes.
type weather struct {
	rand  *rand.Rand
	seats int
	// The client of leaver goes after leavesAt ticks. A new one takes the seat of newcomer once that is free, and arrivesAt ticks
	// have run. Either seat may be layout.Nobody.
	leaver, newcomer    int
	leavesAt, arrivesAt int
	// changesAt is when the spell of each client's link ends.
	changesAt map[peer.ID]time.Time
}

// newWeather leaves every seat taken in half of the matches, since many games end when one is empty.
func newWeather(seed uint64, number, seatCount, ticks int) *weather {
	w := &weather{rand: rand.New(rand.NewPCG(seed, 2)), seats: seatCount, leaver: layout.Nobody, newcomer: layout.Nobody}
	w.changesAt = map[peer.ID]time.Time{}
	w.leavesAt, w.arrivesAt = ticks/4, ticks/3
	switch last := seatCount - 1; {
	case seatCount == 1:
	case number%4 == 1:
		w.leaver, w.newcomer = last, last
	case number%4 == 3:
		w.newcomer = last
	}
	return w
}

// owners gives the clients the last seats, which are the likeliest to be past some limit of the game's.
func (w *weather) owners() []peer.ID {
	owners := make([]peer.ID, w.seats)
	for seat := range owners {
		switch {
		case seat < w.seats-mostClients:
			owners[seat] = serverID
		case seat != w.newcomer || seat == w.leaver:
			owners[seat] = firstClientID + peer.ID(seat)
		}
	}
	return owners
}

func (w *weather) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.rand.Int64N(int64(most-least)))
}

// stir begins a new spell on a client's link, if the last has ended. bytes is the cap.
func (w *weather) stir(net *netsim.Network, id peer.ID, bytes int) {
	if net.Now().Before(w.changesAt[id]) {
		return
	}
	up, down := w.link(bytes), w.link(bytes)
	spell := w.between(300*time.Millisecond, 2*time.Second)
	if isOutage := up.Loss == 1 || down.Loss == 1; isOutage && w.rand.IntN(3) == 0 {
		spell = longOutage
	}
	w.changesAt[id] = net.Now().Add(spell)
	net.SetLink(id, serverID, up)
	net.SetLink(serverID, id, down)
}

// link returns one direction for one spell. It may be an outage, be narrower than the cap, or be good.
func (w *weather) link(bytes int) netsim.Link {
	l := netsim.Link{Latency: w.between(0, 120*time.Millisecond)}
	switch w.rand.IntN(10) {
	case 0:
		l.Loss = 1
	case 1:
		l.Bandwidth = bytes/4 + w.rand.IntN(bytes/2)
	case 2, 3, 4:
	default:
		l.Jitter = w.between(0, 40*time.Millisecond)
		l.Loss = 0.3 * w.rand.Float64()
		l.Burst = float64(w.rand.IntN(5))
		l.Duplicate = 0.1 * w.rand.Float64()
		l.Reorder = 0.2 * w.rand.Float64()
	}
	return l
}
