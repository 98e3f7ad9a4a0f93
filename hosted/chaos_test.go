package hosted_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// TestChaos is a simulation of the whole system. ISOTICK_SOAK=1 runs 20,000 seeds, and ISOTICK_SEEDS any other number, from
// ISOTICK_SEED on.
func TestChaos(t *testing.T) {
	testkit.PlaySeeds(t, testkit.SeedCount(80, 20_000), func(t *testing.T, seed uint64, events map[string]bool) error {
		return newChaos(t, seed, events).play()
	})
}

// In these matches one server after another goes, and each leaves a sound successor. No player may give up.
func TestChaosOfSuccessions(t *testing.T) {
	events := testkit.PlaySeeds(t, testkit.SeedCount(30, 5_000), func(t *testing.T, seed uint64, events map[string]bool) error {
		c := newChaos(t, seed, events)
		c.mishap = c.endServer
		return c.play()
	})
	if events["a takeover"] == 0 {
		t.Error("no successor has taken over")
	}
}

// chaos is one random match, with random mishaps.
type chaos struct {
	*venue
	rand   *rand.Rand
	events map[string]bool
	story  []string
	mishap func()

	length  kernel.Tick
	timeout time.Duration
	options hosted.ServerOptions
	actors  []*actor
	// later holds what undoes a mishap, such as the end of an outage.
	later  []plan
	nextID peer.ID
	// serverLost says that a server has gone or has been cut off, after which a match may rightly find no other.
	serverLost bool
}

type plan struct {
	at time.Time
	do func()
}

// actor is a machine, with what the simulation knows of it.
type actor struct {
	*machine
	errOn kernel.Tick // the tick on which its build goes wrong; 0 for none
	// troubled says that it has had an outage or a hitch for which it may rightly give up. expelled says that it may be refused.
	troubled, expelled bool
	sent               uint32 // messages

	// Once it has served: the first tick that it ordered, and its hash before that.
	served    bool
	firstTick kernel.Tick
	firstHash uint64
	// OnConfirm does not repeat the ticks before announced, which it had confirmed under an earlier server. ordered holds those
	// of them that it has run as a server, without their hashes.
	announced kernel.Tick
	ordered   map[kernel.Tick]played
}

func newChaos(t *testing.T, seed uint64, events map[string]bool) *chaos {
	c := &chaos{rand: rand.New(rand.NewPCG(seed, 2)), events: events, nextID: 20}
	c.mishap = c.anyMishap
	owners := make([]peer.ID, 2+c.rand.IntN(6))
	for seat := range owners {
		owners[seat] = pick(c, peer.None, serverID, 1, peer.ID(seat+1), peer.ID(seat+1), peer.ID(seat+1), peer.ID(seat+1))
	}
	c.venue = newVenue(t, seed, c.link(), owners...)
	c.length = kernel.Tick(300 + c.rand.IntN(900))
	c.Game = newGame(c.length)
	if c.chance(0.2) {
		c.Game.Predict = func(w *world, _ kernel.Seat, last input, age int) input {
			return input{Stick: last.Stick>>min(age/3, 16) ^ uint16(w.Sum&1), Shot: 1}
		}
	}
	c.timeout = pick(c, 2*time.Second, 2*time.Second, 5*time.Second)
	c.Config.Timeout = c.timeout
	c.Config.StartTimeout = 10 * time.Second
	c.Config.Match.Options = []byte(pick(c, "", "", "", "3", "40"))
	c.Config.Budget = pick(c, 0, 0, 3000)
	c.Config.MaxInput = pick(c, 0, 0, 4000)
	c.Config.Reunite = c.chance(0.5)
	c.options = hosted.ServerOptions{CommandBytes: pick(c, 0, 0, 1, 200), Sparse: c.chance(0.2)}
	for _, id := range c.rand.Perm(4)[:c.rand.IntN(4)] {
		c.options.Successors = append(c.options.Successors, peer.ID(id+1))
	}
	return c
}

func pick[T any](c *chaos, choices ...T) T { return choices[c.rand.IntN(len(choices))] }

func (c *chaos) chance(p float64) bool { return c.rand.Float64() < p }

func (c *chaos) upTo(d time.Duration) time.Duration { return time.Duration(c.rand.Int64N(int64(d))) }

func (c *chaos) link() netsim.Link {
	latency := c.upTo(pick(c, time.Millisecond, 40*time.Millisecond, 40*time.Millisecond, 200*time.Millisecond))
	return netsim.Link{
		Latency:   latency,
		Jitter:    c.upTo(latency/2 + 1),
		Loss:      pick(c, 0, 0, 0.02, 0.05, 0.2),
		Burst:     pick(c, 0.0, 0, 3),
		Duplicate: pick(c, 0, 0, 0.05),
		Reorder:   pick(c, 0, 0, 0.05),
		Bandwidth: pick(c, 0, 0, 0, 200_000),
	}
}

func (c *chaos) note(event string, details ...any) {
	c.events[event] = true
	c.story = append(c.story, fmt.Sprint(c.Net.Now().Format("04:05.000 "), event, " ", details))
}

func (c *chaos) after(d time.Duration, do func()) {
	c.later = append(c.later, plan{at: c.Net.Now().Add(d), do: do})
}

func (c *chaos) startServer() {
	a := new(actor)
	a.machine = c.serve(c.options)
	a.served, a.firstHash = true, a.Hash()
	c.enlist(a)
}

func (c *chaos) startClient(id peer.ID, anySeat bool) *actor {
	o := hosted.Options{AnySeat: anySeat, Delay: pick(c, 0, 0, 0, 3), Sparse: c.chance(0.15)}
	if server := c.server(); server != nil {
		o.Server = server.ID
	}
	if o.Server == id {
		return nil
	}
	if c.chance(0.25) {
		o.Lockstep = true
	} else {
		o.Window = pick(c, 0, 0, 0, 2, 12)
	}
	a := new(actor)
	wrong := func(t kernel.Tick) bool { return t == a.errOn && t > 0 && !a.served }
	delay := func(s *setup) { s.WatchDelay = pick(c, 0, 0, 700*time.Millisecond) }
	a.machine = c.join(id, o, errOn(wrong), delay, a.noteOrderedTicks)
	c.enlist(a)
	return a
}

func (a *actor) noteOrderedTicks(s *setup) {
	a.ordered = map[kernel.Tick]played{}
	step := s.Game.Step
	s.Game.Step = func(w *world, f *kernel.Frame[input]) {
		if a.served && f.Tick >= a.firstTick && f.Tick < a.announced {
			tick := playedOf(f, 0)
			tick.Inputs = slices.Clone(f.Inputs)
			for seat, in := range tick.Inputs {
				tick.Inputs[seat].Cargo = slices.Clone(in.Cargo)
			}
			a.ordered[f.Tick] = tick
		}
		step(w, f)
	}
}

func (c *chaos) enlist(a *actor) {
	a.Frame = pick(c, time.Second/60, time.Second/60, time.Second/60, time.Second/144, time.Second/25)
	a.Jitter = pick(c, 0, 0, 3*time.Millisecond)
	a.Drift = pick(c, 0, 0, 0.002, -0.002)
	period, cargo := kernel.Tick(pick(c, 1, 5, 5, 40)), pick(c, 0, 0, 30, 600, 5000)
	if cargo > 100 {
		period += 10
	}
	a.Shoot = every(period, cargo)
	a.After = func() {
		if !a.served && a.Server() == a.ID {
			c.note("a takeover", a.ID, a.Confirmed())
			c.serverLost = c.serverLost || c.mostPlayersAreTroubled(a.Confirmed())
			a.served, a.firstTick, a.firstHash = true, a.Confirmed(), a.Hash()
			if len(a.Played) > 0 {
				a.announced = a.Played[len(a.Played)-1].Tick + 1
			}
		}
		if a.Err != nil {
			c.note("an error", a.ID, a.Err)
			a.Stopped = true
		}
	}
	c.actors = append(c.actors, a)
}

// mostPlayersAreTroubled reports whether so many clients have had outages that the server may have been cut off by them.
// A successor whose log ends on a tick does not know of the players that began after it.
func (c *chaos) mostPlayersAreTroubled(logEnd kernel.Tick) bool {
	players, troubled := 0, 0
	for _, a := range c.actors {
		plays := slices.Contains(c.Config.Owners, a.ID) || len(a.Pulled) > 0
		isClient := !a.served && !a.Stopped
		mayVote := plays && (a.troubled || a.beganBy(logEnd))
		if !isClient || !mayVote {
			continue
		}
		players++
		if a.troubled {
			troubled++
		}
	}
	return 2*troubled > players
}

// arrived reports whether a machine plays or watches.
func (a *actor) arrived() bool { return a.playing() || a.Progress().Phase == session.Watching }

// beganBy reports whether a machine had loaded the match by a tick, and its first input was for no later one.
func (a *actor) beganBy(tick kernel.Tick) bool {
	for _, asked := range a.Pulled {
		if len(asked) > 0 && asked[0] > tick {
			return false
		}
	}
	started := a.Told(session.Started)
	return len(started) > 0 && started[0].Tick <= tick
}

// server returns the newest server that runs, or nil.
func (c *chaos) server() *actor {
	var newest *actor
	for _, a := range c.actors {
		if a.served && !a.Stopped && (newest == nil || a.firstTick >= newest.firstTick) {
			newest = a
		}
	}
	return newest
}

// client returns some client that runs, or nil.
func (c *chaos) client() *actor {
	running := slices.DeleteFunc(slices.Clone(c.actors), func(a *actor) bool { return a.served || a.Stopped })
	if len(running) == 0 {
		return nil
	}
	return pick(c, running...)
}

func (c *chaos) play() error {
	c.startServer()
	for _, id := range slices.Compact(slices.Sorted(slices.Values(c.Config.Owners))) {
		if id != peer.None && id != serverID {
			c.after(c.upTo(pick(c, time.Millisecond, time.Millisecond, time.Second)), func() { c.startClient(id, false) })
		}
	}
	rate := pick(c, 0.02, 0.05, 0.12)
	const step, storm, calm = 100 * time.Millisecond, 15 * time.Second, 150 * time.Second
	for elapsed := time.Duration(0); elapsed < storm || len(c.later) > 0 || !c.over(); elapsed += step {
		if elapsed > storm+calm {
			return c.explain(errors.New("the match does not end"))
		}
		c.carryOutPlans()
		if elapsed < storm {
			if c.chance(rate) {
				c.mishap()
			}
			c.talk()
		} else {
			c.unpauseServers()
		}
		c.Run(step)
	}
	return c.explain(c.verify())
}

// unpauseServers ends every pause. Two servers that each have half of the players both play on.
func (c *chaos) unpauseServers() {
	for _, a := range c.actors {
		if a.served && !a.Stopped {
			a.Unpause()
		}
	}
}

func (c *chaos) carryOutPlans() {
	for i := 0; i < len(c.later); i++ {
		if p := c.later[i]; !p.at.After(c.Net.Now()) {
			c.later = slices.Delete(c.later, i, i+1)
			i--
			p.do()
		}
	}
}

func (c *chaos) over() bool {
	return !slices.ContainsFunc(c.actors, func(a *actor) bool { return !a.Stopped && !a.Done() })
}

// talk sends a message that holds its sender's session and a rising number.
func (c *chaos) talk() {
	at := c.rand.IntN(len(c.actors))
	a := c.actors[at]
	if a.Stopped || !c.chance(0.3) {
		return
	}
	message := binary.BigEndian.AppendUint32([]byte{byte(at)}, a.sent)
	if a.Send(pick(c, session.Everyone, session.Everyone, 1, serverID), append(message, make([]byte, pick(c, 0, 0, 3000))...)) == nil {
		a.sent++
	}
}
