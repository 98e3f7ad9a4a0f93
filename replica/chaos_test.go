package replica_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// TestChaos plays random matches with random mishaps. ISOTICK_SOAK=1 runs 5,000 seeds, and ISOTICK_SEEDS any other number, from
// ISOTICK_SEED on.
func TestChaos(t *testing.T) {
	events := testkit.PlaySeeds(t, testkit.SeedCount(12, 5_000), func(t *testing.T, seed uint64, events map[string]bool) error {
		return newChaos(t, seed, events).play()
	})
	for _, event := range []string{"a takeover", "a split core", "a drop", "a pause"} {
		if events[event] == 0 {
			t.Errorf("no match has had %s", event)
		}
	}
}

const (
	chaosTimeout  = 4 * time.Second
	chaosPlayTime = 12 // seconds
	spectatorID   = peer.ID(50)
)

// chaos is one random match.
type chaos struct {
	*match
	rand    *rand.Rand
	events  map[string]bool
	turmoil turmoil
	guests  []*chaosClient
	// The servers are updated once in so many frames.
	frames, serverFrames int
	// undo holds the ends of the mishaps that are under way.
	undo []remedy
}

// panicker turns a failure in the harness into a panic, which testkit.PlaySeeds reports with its seed.
type panicker struct{ testing.TB }

func (panicker) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

type remedy struct {
	at  time.Time
	run func()
}

// chaosClient is a client with a frame rate of its own.
type chaosClient struct {
	*client
	frame  time.Duration
	nextAt time.Time
	// rumoursFrom holds the server that had told each rumour that it has heard.
	rumoursFrom map[int32]peer.ID
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newChaos(t *testing.T, seed uint64, events map[string]bool) *chaos {
	r := rand.New(rand.NewPCG(seed, 16))
	c := &chaos{match: newMatch(panicker{t}, 1+r.IntN(4), usualLink), rand: r, events: events}
	c.serverFrames = oneOf(r, 1, 1, 1, 2, 6, 30)
	c.game.TickRate = oneOf(r, 2, 5, 20, 30, 60, 60)
	c.turmoil = turmoil{calmAt: kernel.Tick(chaosPlayTime * c.game.TickRate), mostThings: oneOf(r, 3, 20, 80), largeBlob: oneOf(r, 9, 1500, 5000)}
	c.rules.Rate = min(oneOf(r, 2, 5, 10, 20, 30), c.game.TickRate)
	c.rules.Bytes = oneOf(r, 160*(c.rules.Rate+1), 6000, 0, 200_000)
	c.turmoil.largeBlob = min(c.turmoil.largeBlob, cmp.Or(c.rules.Bytes, replica.DefaultBytes))
	c.script, c.see = c.turmoil.run, seeByManner
	c.net.SetAll(c.randomLink())
	c.options = replica.ServerOptions{Seed: seed + 1, Standbys: []peer.ID{standbyID}, Sparse: r.IntN(2) == 0}
	c.config.Timeout = chaosTimeout
	c.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	players := slices.Clone(c.config.Owners)
	if listens := len(players) > 1 && r.IntN(3) == 0; listens {
		c.config.Owners[0], players = serverID, players[1:]
		c.config.Input = func(_ kernel.Seat, t kernel.Tick) input { return c.inputOn(t) }
	}
	c.serve()
	standby := config{Transport: c.net.Endpoint(standbyID), Admit: c.config.Admit, Timeout: chaosTimeout}
	c.standby = testkit.Must(replica.Standby(c.game, c.rules, standby, replica.Options{Server: serverID, AsServer: c.options}))
	for _, id := range append(players, spectatorID) {
		c.guests = append(c.guests, c.newGuest(id))
	}
	return c
}

func (c *chaos) newGuest(id peer.ID) *chaosClient {
	g := &chaosClient{client: c.join(id, replica.Options{}), rumoursFrom: map[int32]peer.ID{}}
	g.frame = oneOf(c.rand, frame/3, frame, frame, 2*frame, 6*frame, 30*frame)
	g.play = c.inputOn
	return g
}

func (c *chaos) inputOn(t kernel.Tick) input {
	if t >= c.turmoil.calmAt {
		return input{}
	}
	in := wander(t)
	in.Fire = c.rand.IntN(12) == 0
	return in
}

func (c *chaos) randomLink() netsim.Link {
	r := c.rand
	l := netsim.Link{
		Latency:   time.Duration(oneOf(r, 0, 10, 50, 150)) * time.Millisecond,
		Jitter:    time.Duration(oneOf(r, 0, 5, 40)) * time.Millisecond,
		Loss:      oneOf(r, 0, 0.02, 0.2),
		Burst:     oneOf(r, 0.0, 3),
		Duplicate: oneOf(r, 0, 0.1),
		Reorder:   oneOf(r, 0, 0.2),
	}
	// A server that sends a few datagrams a second would time out on such a link, and rightly.
	if c.serverFrames > 2 || c.rules.Rate < 10 {
		l.Loss, l.Burst = min(l.Loss, 0.05), 0
	}
	return l
}

// serving returns the session that serves the match, or is about to.
func (c *chaos) serving() *session.Session[world, input] {
	if c.server != nil {
		return c.server
	}
	return c.standby
}

func (c *chaos) play() error {
	const patience = 2 * time.Minute
	deadline := c.net.Now().Add(patience)
	wait := func(done func() error, each func()) error {
		for done() != nil && c.net.Now().Before(deadline) {
			each()
			if err := c.advance(); err != nil {
				return err
			}
		}
		return done()
	}
	if err := wait(c.isCalm, c.maybeMishap); err != nil {
		return err
	}
	if err := wait(c.haveConverged, func() {}); err != nil {
		return err
	}
	for range time.Second / frame {
		if err := c.advance(); err != nil {
			return err
		}
	}
	for _, g := range c.guests {
		c.noteIf("a split core", g.Stats().SplitCores > 0)
		c.noteIf("a drop", g.told(session.PeerDropped) > 0)
	}
	return wait(c.haveConverged, func() {})
}

func (c *chaos) noteIf(event string, happened bool) {
	if happened {
		c.events[event] = true
	}
}

func (c *chaos) isCalm() error {
	if tick := c.serving().Tick(); tick < c.turmoil.calmAt {
		return fmt.Errorf("the match is stuck on tick %d", tick)
	}
	return nil
}

func (c *chaos) haveConverged() error {
	w := c.serving().State()
	if len(c.undo) > 0 || w.Bullets.Len() > 0 {
		return errors.New("the match has not come to rest")
	}
	for _, g := range c.guests {
		seat := kernel.Seat(slices.Index(c.config.Owners, g.id))
		if !g.Started() || g.State().Clock <= c.turmoil.calmAt {
			return fmt.Errorf("peer %d is stuck on tick %d of %d, while %v", g.id, g.State().Clock, w.Clock, g.Progress().Phase)
		}
		if err := compareFiltered(g.State(), w, seat); err != nil {
			return fmt.Errorf("peer %d: %w", g.id, err)
		}
	}
	return nil
}

// advance runs one frame of the servers, and the frames of the clients that fall in it.
func (c *chaos) advance() error {
	c.undo = slices.DeleteFunc(c.undo, func(r remedy) bool {
		due := !c.net.Now().Before(r.at)
		if due {
			r.run()
		}
		return due
	})
	const slicesPerFrame = 3
	for range slicesPerFrame {
		c.net.Advance(frame / slicesPerFrame)
		for _, g := range c.guests {
			if err := c.update(g); err != nil {
				return fmt.Errorf("peer %d on tick %d: %w", g.id, c.serving().Tick(), err)
			}
		}
	}
	c.frames++
	switch {
	case c.frames%c.serverFrames != 0:
		return nil
	case c.server == nil:
		return c.standby.Update(c.net.Now())
	}
	return errors.Join(c.server.Update(c.net.Now()), c.standby.Update(c.net.Now()))
}

func (c *chaos) update(g *chaosClient) error {
	now := c.net.Now()
	if g.stuck || now.Before(g.nextAt) {
		return nil
	}
	g.nextAt = now.Add(g.frame - time.Millisecond)
	if err := g.Update(now); err != nil {
		return err
	}
	g.note(c.t)
	if refused := g.RefusedSnapshots(); refused > 0 {
		return fmt.Errorf("it has refused %d snapshots", refused)
	}
	for _, e := range kernel.Events[rumour](g) {
		if g.rumoursFrom[e.Value.Number] == g.Server() {
			return fmt.Errorf("it hears %v twice", e)
		}
		g.rumoursFrom[e.Value.Number] = g.Server()
	}
	return nil
}

func (c *chaos) maybeMishap() {
	if c.rand.IntN(50) != 0 || !c.standby.Started() {
		return
	}
	g, server := oneOf(c.rand, c.guests...), c.serving()
	serverPeer := server.Server()
	// A client that is out of touch for long during a takeover gives up, so the server only goes when all else is well.
	takingOver := c.server == nil && serverPeer != standbyID
	switch kind := c.rand.IntN(7); {
	case takingOver:
	case kind == 0:
		c.net.SetLink(serverPeer, g.id, c.randomLink())
		c.net.SetLink(g.id, serverPeer, c.randomLink())
	case kind < 3 && len(c.undo) == 0:
		from, to := g.id, serverPeer
		if kind == 2 {
			from, to = to, from
		}
		c.net.Cut(from, to)
		c.after(oneOf(c.rand, chaosTimeout/40, chaosTimeout/8, chaosTimeout/3), func() { c.net.Heal(from, to) })
	case kind == 3 && !g.stuck:
		g.stuck = true
		c.after(oneOf(c.rand, chaosTimeout/8, chaosTimeout*3/2), func() { g.stuck = false })
	case kind == 4:
		c.events["a pause"] = true
		server.Pause()
		c.after(oneOf(c.rand, frame, time.Second), server.Unpause)
	case kind == 5 && len(c.undo) == 0 && c.server != nil && c.standby.Tick() > 3 && c.allPlay():
		c.endServer()
	case kind == 6 && c.server != nil && len(c.undo) == 0:
		c.net.Restart(g.id)
		*g = *c.newGuest(g.id)
	}
}

func (c *chaos) after(span time.Duration, run func()) {
	c.undo = append(c.undo, remedy{c.net.Now().Add(span), run})
}

func (c *chaos) allPlay() bool {
	return !slices.ContainsFunc(c.guests, func(g *chaosClient) bool {
		return !g.Started() || len(g.Waiting()) > 0 || g.Progress().Phase == session.Loading
	})
}

func (c *chaos) endServer() {
	c.events["a takeover"] = true
	if closes := c.rand.IntN(2) == 0; closes {
		testkit.OK(c.t, c.server.Close())
	}
	c.server = nil
}
