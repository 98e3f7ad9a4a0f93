package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// The chaos simulation plays one random match for each seed.
//
//	chaos_seeds_test.go     the tests, which share out the seeds
//	chaos_test.go           sets the match up
//	chaos_faults_test.go    disturbs the network, the processes and their clocks
//	chaos_liar_test.go      makes one player lie
//	chaos_liveness_test.go  checks that the match recovers, reunites or ends
//	chaos_told_test.go      checks that each game is told why its ticks stop, and of a different ending
//	chaos_mail_test.go      sends messages, and checks that they arrive
//	chaos_safety_test.go    checks what was confirmed and recorded
//
// Every choice comes from one generator, so a new draw changes the match of every seed. For that reason no seed is kept
// as a regression test: write the fault that a seed finds as a scenario in chaos_found_test.go.

// process is one run of a peer's program. A restart makes a new process under the same ID.
type process struct {
	*player
	sums            []uint64 // Tally.Sum after each of Ticks
	loads           []int    // the indices in Ticks at which the process began from a new state
	replay          bytes.Buffer
	line            *line
	standstill      standstill
	ending          *ending // nil until the session is Done
	watchDelay      time.Duration
	hitchesInResync bool
}

// chaos is one seed's match, peers and faults.
type chaos struct {
	*field
	random     *rand.Rand
	ids        []peer.ID // the owners, then a latecomer, then two spectators
	latecomer  peer.ID
	rollback   bool
	desyncTick kernel.Tick // the tick on which peer 2 goes wrong, or -1
	bandwidth  int         // of a thin link, or 0 if there are none
	ends       bool        // the game has a last tick
	lie        *lie        // what one player will do, or nil
	disturbing bool        // faults are being injected
	posted     []*posted
	untold     error // the first standstill that a game was not told of
	events     map[string]bool
	removed    map[peer.ID]bool
	latest     map[peer.ID]*process // each peer's newest process, which may have stopped
	all        []*process
	onStart    func(*player) // optional: alters each new process
}

func newChaos(t *testing.T, seed uint64) *chaos {
	c := &chaos{
		random:     rand.New(rand.NewPCG(seed, 7)),
		desyncTick: -1,
		events:     map[string]bool{},
		removed:    map[peer.ID]bool{},
		latest:     map[peer.ID]*process{},
	}
	players := 2 + c.random.IntN(4)
	c.ids = arena.Owners(players + 3)
	c.latecomer = peer.ID(players + 1)
	c.rollback = c.oneIn(2)

	owners := append(arena.Owners(players), peer.None) // the latecomer claims the empty seat
	if c.oneIn(3) {
		owners = append(owners, 1)
	}
	c.field = arena.NewTally(t, seed, nil, near, owners...)
	c.Game.TickRate = pick(c.random, 20, 30, 60)
	c.Input = arena.Held(seed, pick[uint64](c.random, 1, 6))
	c.Config.Timeout = time.Second + c.upTo(2*time.Second)
	c.Config.MaxEvidence = c.random.IntN(2) // the default, or a single byte
	c.Config.Admit = admitAll
	if c.oneIn(4) {
		c.Config.Repairs = 50
		c.desyncTick = kernel.Tick(c.random.IntN(10 * c.Game.TickRate))
	}
	c.Config.Reunite = c.oneIn(5)
	if c.oneIn(10) {
		c.planThinLinks()
	} else if c.oneIn(10) {
		c.Game = arena.WithBallast(c.Game, 6000+c.random.IntN(50_000)) // A repair of such a state takes several rounds.
	}
	c.Net.SetAll(c.randomLink())
	return c
}

// planThinLinks limits every link, and often makes the state large enough to take seconds on such a link.
func (c *chaos) planThinLinks() {
	c.bandwidth = pick(c.random, 5000, 5000, 12_000, 50_000)
	c.note("thin links")
	if c.oneIn(2) {
		c.Game = arena.WithBallast(c.Game, 2000+c.random.IntN(14_000))
		c.note("ballast")
	}
}

// planPlot gives some matches an ending, a liar or both.
func (c *chaos) planPlot() {
	if c.oneIn(7) {
		c.planEnding()
	}
	if c.oneIn(10) {
		c.planLie(pick(c.random, lies...))
	}
}

// planEnding makes the match end while the faults go on. Often one of the last ticks goes wrong.
func (c *chaos) planEnding() {
	rate := c.Game.TickRate
	length := rate + c.random.IntN(4*rate)
	step := c.Game.Step
	c.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
		step(s, f)
		if int(f.Tick)+1 == length {
			f.End()
		}
	}
	c.ends = true
	if c.oneIn(2) {
		c.Config.Repairs = 50
		c.desyncTick = kernel.Tick(length - pick(c.random, 1, 1, 2, 10))
	}
}

// play starts the peers, disturbs them, mends the network and checks the outcome.
func (c *chaos) play() error {
	for _, id := range c.ids {
		if id < c.latecomer || c.oneIn(2) {
			c.start(id)
			c.Run(c.upTo(100 * ms))
		}
	}
	if c.lie == nil {
		c.disturb(1 + c.random.IntN(30))
	} else if err := c.playWithLiar(); err != nil {
		return err
	}
	return c.judge()
}

// disturb injects so many faults, with messages between them, and then mends the network.
func (c *chaos) disturb(faults int) {
	c.disturbing = true
	for range faults {
		c.Run(c.mostlyShort(2 * time.Second))
		c.chatter()
		c.injectFault()
	}
	c.disturbing = false
	c.mendNetwork()
}

// judge runs the checks that follow the faults. Each of the first ones needs the one before it to have passed.
func (c *chaos) judge() error {
	checks := []func() error{c.checkReunion, c.checkRecovery, c.checkAgreement, c.checkMail}
	if c.ends {
		checks = []func() error{c.checkAllFinish, c.checkEndings, c.checkMail}
	}
	var err error
	for _, check := range checks {
		err = check()
		if err != nil {
			break
		}
	}
	return errors.Join(err, c.untold, c.checkSafety())
}

// note records that something happened in this match, so that a test can tell that the simulation still reaches it.
func (c *chaos) note(event string) { c.events[event] = true }

// afterUpdate is the rest of a process's frame.
func (c *chaos) afterUpdate(p *process) {
	c.watchStandstill(p)
	if p.line.liar != nil {
		p.line.liar.act()
	}
	if c.disturbing && p.hitchesInResync && p.Progress().Phase == session.Resyncing {
		p.hitchesInResync = false
		p.Sleep(c.upTo(2 * c.Config.Timeout))
		c.note("a hitch in a resync")
	}
	if c.ends && p.Done() {
		c.finish(p)
	}
}

// start gives a peer a new process, and kills its old one.
func (c *chaos) start(id peer.ID) {
	if old := c.latest[id]; old != nil {
		old.Stopped = true
	}
	p := &process{loads: []int{0}}
	p.player = c.Join(id, func(s *setup) { c.configure(id, p, s) })
	p.Follow(func() { p.loads = append(p.loads, len(p.Ticks)) })
	p.Jitter = c.upTo(3 * ms)
	p.Drift = (c.random.Float64() - 0.5) / 100
	p.Frame = pick(c.random, arena.Frame, arena.Frame, 2*arena.Frame, 11*ms)
	p.hitchesInResync = c.hasDesync() && c.oneIn(4)
	p.After = func() { c.afterUpdate(p) }
	c.latest[id] = p
	c.all = append(c.all, p)
	if c.onStart != nil {
		c.onStart(p.player)
	}
}

// configure chooses the settings that may differ between processes.
func (c *chaos) configure(id peer.ID, p *process, s *setup) {
	p.line = &line{Transport: s.Transport, net: c.Net}
	s.Transport = p.line
	s.Mode = c.randomMode(id)
	s.MaxSpectators = 1 + c.random.IntN(2)
	if c.oneIn(5) || c.hasDesync() {
		s.Record = &p.replay
	}
	confirm := s.OnConfirm
	s.OnConfirm = func(f *kernel.Frame[uint16], after *tally) {
		p.sums = append(p.sums, after.Sum)
		confirm(f, after)
	}
	switch {
	case id == c.latecomer:
		s.Claim = []kernel.Seat{kernel.Seat(id - 1)}
	case c.isSpectator(id):
		s.WatchDelay = pick(c.random, 0, time.Second)
		p.watchDelay = s.WatchDelay
	case id == 2:
		plant(c.desyncTick)(s)
	}
}

func (c *chaos) randomMode(id peer.ID) arena.Mode[tally, uint16] {
	isSparse := arena.Noise(c.Config.Match.Seed, 0, kernel.Tick(len(c.all)))%3 == 0
	runAhead := int(id) % 3
	turn := 1 + c.random.IntN(3)
	fixedDelay := c.random.IntN(2) * (8 + c.random.IntN(8)) // half of the peers get 0, and so adapt
	if !c.rollback {
		return turns(lockstep.Options{Turn: turn, Delay: fixedDelay, Sparse: isSparse, RunAhead: runAhead})
	}
	return rolling(rollback.Options{
		Delay:     c.random.IntN(4),
		Window:    6 + c.random.IntN(8),
		AutoDelay: c.oneIn(2),
		Sparse:    isSparse,
		RunAhead:  runAhead,
	})
}

func (c *chaos) hasDesync() bool { return c.desyncTick >= 0 }

func (c *chaos) isSpectator(id peer.ID) bool { return id > c.latecomer }

func (c *chaos) running(id peer.ID) bool {
	p := c.latest[id]
	return p != nil && !p.Stopped && p.Err == nil
}

// players returns the running processes that are not spectators.
func (c *chaos) players() []*process {
	var players []*process
	for _, id := range c.ids[:c.latecomer] {
		if c.running(id) {
			players = append(players, c.latest[id])
		}
	}
	return players
}

// awaitStep is the time between two checks of await.
const awaitStep = 250 * ms

// await runs until a check passes, and returns its last error if that takes longer than limit.
func (c *chaos) await(limit time.Duration, check func() error) error {
	err := check()
	for waited := awaitStep; err != nil && waited <= limit; waited += awaitStep {
		c.Run(awaitStep)
		err = check()
	}
	return err
}

// errorf returns an error about a process, which also says where the process stands.
func (p *process) errorf(format string, args ...any) error {
	return fmt.Errorf("peer %d %s: %+v, tick %d, paused %v, waiting for %v, told %v",
		p.ID, fmt.Sprintf(format, args...), p.Progress(), p.Confirmed(), p.Paused(), p.Waiting(), p.Seen)
}

func (c *chaos) oneIn(n int) bool { return c.random.IntN(n) == 0 }

func (c *chaos) upTo(d time.Duration) time.Duration { return time.Duration(c.random.Int64N(int64(d))) }

// mostlyShort is upTo with a bias to short times, at which faults overlap.
func (c *chaos) mostlyShort(d time.Duration) time.Duration { return c.upTo(c.upTo(d) + 1) }
