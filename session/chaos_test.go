package session_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// foundFaults are the seeds that have found a fault.
var foundFaults = []uint64{65, 67, 378, 2613, 3486, 4425, 4720, 5021, 14756, 17273}

// TestChaos is a simulation of the whole system. ISOTICK_SOAK=1 runs 20,000 seeds, from ISOTICK_SEED on.
func TestChaos(t *testing.T) {
	for _, seed := range seedsToPlay(t, seedCount(200, 20_000), foundFaults...) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if err := newChaos(t, seed).play(); err != nil {
				t.Error(err)
			}
		})
	}
}

// seedsToPlay returns the seeds that have found a fault, and so many from ISOTICK_SEED on.
func seedsToPlay(t *testing.T, count uint64, found ...uint64) []uint64 {
	first, err := strconv.ParseUint(cmp.Or(os.Getenv("ISOTICK_SEED"), "0"), 10, 64)
	if err != nil {
		t.Fatal("ISOTICK_SEED:", err)
	}
	seeds := slices.Clone(found)
	for i := range count {
		if seed := first + i; !slices.Contains(found, seed) {
			seeds = append(seeds, seed)
		}
	}
	return seeds
}

// process is one life of a peer.
type process struct {
	*player
	sums   []uint64 // Tally.Sum after each of Ticks
	loads  []int    // where in Ticks it got a state
	replay bytes.Buffer
}

// chaos is one seed's match, peers and faults.
type chaos struct {
	*field
	r        *rand.Rand
	ids      []peer.ID // the owners, then a latecomer, then two spectators
	late     peer.ID
	rollback bool
	planted  kernel.Tick // on which peer 2 goes wrong, or -1
	removed  map[peer.ID]bool
	live     map[peer.ID]*process
	all      []*process
	change   func(*player) // optional: alters each new process
}

func (c *chaos) chance(n int) bool { return c.r.IntN(n) == 0 }

func (c *chaos) upTo(d time.Duration) time.Duration { return time.Duration(c.r.Int64N(int64(d))) }

func newChaos(t *testing.T, seed uint64) *chaos {
	c := &chaos{r: rand.New(rand.NewPCG(seed, 7)), planted: -1, removed: map[peer.ID]bool{}, live: map[peer.ID]*process{}}
	players := 2 + c.r.IntN(4)
	c.ids, c.late, c.rollback = arena.Owners(players+3), peer.ID(players+1), c.chance(2)
	owners := append(arena.Owners(players), peer.None)
	if c.chance(3) {
		owners = append(owners, 1)
	}
	c.field = arena.NewTally(t, seed, nil, c.link(), owners...)
	c.Game.TickRate = []int{20, 30, 60}[c.r.IntN(3)]
	c.Input = arena.Held(seed, []uint64{1, 6}[c.r.IntN(2)])
	c.Config.Timeout, c.Config.MaxEvidence = time.Second+c.upTo(2*time.Second), c.r.IntN(2)
	c.Config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	if c.chance(4) {
		c.Config.Repairs, c.planted = 50, kernel.Tick(c.r.IntN(10*c.Game.TickRate))
	}
	return c
}

func (c *chaos) link() netsim.Link {
	l := netsim.Link{Latency: c.upTo(120 * ms), Jitter: c.upTo(40 * ms), Loss: c.r.Float64() * c.r.Float64() * 0.3, Burst: float64(c.r.IntN(4))}
	if c.chance(2) {
		l.Duplicate, l.Reorder = 0.1, 0.1
	}
	if c.chance(4) {
		l.Queue = 100
	}
	return l
}

// start gives a peer a new process.
func (c *chaos) start(id peer.ID) {
	if old := c.live[id]; old != nil {
		old.Stopped = true
	}
	p := new(process)
	p.player = c.Join(id, func(s *setup) {
		sparse, ahead := arena.Noise(c.Config.Match.Seed, 0, kernel.Tick(len(c.all)))%3 == 0, int(id)%3
		s.Mode = arena.With(lockstep.New[tally, uint16], lockstep.Options{Turn: 1 + c.r.IntN(3), Delay: c.r.IntN(2) * (8 + c.r.IntN(8)), Sparse: sparse, RunAhead: ahead})
		if c.rollback {
			s.Mode = rolling(rollback.Options{Delay: c.r.IntN(4), Window: 6 + c.r.IntN(8), AutoDelay: c.chance(2), Sparse: sparse, RunAhead: ahead})
		}
		confirm := s.OnConfirm
		if s.MaxSpectators = 1 + c.r.IntN(2); c.chance(5) || c.planted >= 0 {
			s.Record = &p.replay
		}
		s.OnConfirm = func(f *kernel.Frame[uint16], after *tally) { p.sums = append(p.sums, after.Sum); confirm(f, after) }
		switch {
		case id == c.late:
			s.Claim = []kernel.Seat{kernel.Seat(id - 1)}
		case id > c.late:
			s.WatchDelay = time.Duration(c.r.IntN(2)) * time.Second
		case id == 2:
			plant(c.planted)(s)
		}
	})
	p.Follow(func() { p.loads = append(p.loads, len(p.Ticks)) })
	p.loads = []int{0}
	p.Jitter, p.Drift = c.upTo(3*ms), (c.r.Float64()-0.5)/100
	p.Frame = []time.Duration{arena.Frame, arena.Frame, 2 * arena.Frame, 11 * ms}[c.r.IntN(4)]
	c.live[id], c.all = p, append(c.all, p)
	if c.change != nil {
		c.change(p.player)
	}
}

func (c *chaos) running(id peer.ID) bool {
	p := c.live[id]
	return p != nil && !p.Stopped && p.Err == nil
}

func (c *chaos) links(each func(x, y peer.ID)) {
	for _, x := range c.ids {
		for _, y := range c.ids {
			each(x, y)
		}
	}
}

func (c *chaos) fault() {
	x, y := c.ids[c.r.IntN(len(c.ids))], c.ids[c.r.IntN(int(c.late))]
	p := c.live[x]
	if !c.running(x) {
		if c.chance(2) {
			c.Net.Restart(x)
		}
		c.start(x)
		return
	}
	switch c.r.IntN(17) {
	case 0:
		c.Net.SetAll(c.link())
	case 1:
		c.Net.SetLink(x, y, c.link())
	case 2:
		c.Net.Cut(x, y)
	case 3:
		cut(c.field, x, y)
	case 4:
		side := c.r.Uint32()
		c.links(func(x, y peer.ID) {
			if (side>>x^side>>y)&1 != 0 {
				c.Net.Cut(x, y)
			}
		})
	case 5, 6, 7:
		c.links(c.Net.Heal)
	case 8:
		p.Stopped = true
	case 9: // it dies with its last words heard by some only
		c.Net.Cut(x, y)
		c.Run(c.upTo(200 * ms))
		p.Stopped = true
	case 10:
		_, p.Stopped = p.Close(), true
	case 11:
		c.start(x)
	case 12:
		p.Sleep(c.upTo(c.upTo(4*time.Second) + 1))
	case 13:
		c.Net.Reset(x, y)
	case 14:
		p.Pause()
		c.Run(c.upTo(time.Second))
		p.Unpause()
	case 15:
		_ = p.SetSpeed(0.5 + c.r.Float64())
		_ = p.SetDelay(c.r.IntN(12))
	case 16:
		if c.chance(3) && p.Remove(y) == nil {
			c.removed[y] = true
		}
	}
}

func (c *chaos) play() error {
	for _, id := range c.ids {
		if id < c.late || c.chance(2) {
			c.start(id)
			c.Run(c.upTo(100 * ms))
		}
	}
	for range 1 + c.r.IntN(30) {
		c.Run(c.upTo(c.upTo(2*time.Second) + 1))
		c.fault()
	}
	c.links(func(x, y peer.ID) {
		c.Net.Heal(x, y)
		c.Net.SetLink(x, y, netsim.Link{Latency: 30 * ms, Jitter: 5 * ms})
	})
	err := c.recovers()
	if err == nil {
		err = c.together()
	}
	return errors.Join(err, c.safe())
}

// recovers checks liveness: once the faults stop, all who run get back to full speed, and all others can come back.
func (c *chaos) recovers() error {
	for round := range 2 {
		for _, id := range c.ids {
			if !c.running(id) && !c.removed[id] && (round == 1 || id == 1 || c.chance(2)) {
				c.start(id)
			}
		}
		before := slices.DeleteFunc(slices.Clone(c.ids), func(id peer.ID) bool { return !c.running(id) })
		var err error
		for range 15 {
			if err = c.fullSpeed(); err == nil {
				break
			}
		}
		if err != nil {
			return err
		}
		// Those who were on their way in during the faults may have been turned away, and so may those who relied on them.
		for _, id := range before {
			if p := c.live[id]; round == 1 && p.Err != nil && !c.removed[id] && len(c.removed) == 0 {
				return fmt.Errorf("peer %d could not come back: %w", id, p.Err)
			}
		}
	}
	return nil
}

func (c *chaos) fullSpeed() error {
	const span = 3 * time.Second
	from := map[peer.ID]kernel.Tick{}
	for id, p := range c.live {
		if p.Unpause(); p.Speed() != 1 {
			_ = p.SetSpeed(1)
		}
		p.SetAutoDelay()
		if phase := p.Progress().Phase; phase == session.Playing || phase == session.Watching {
			from[id] = p.Confirmed()
		}
	}
	c.Run(span)
	for _, id := range c.ids {
		if !c.running(id) {
			continue
		}
		p := c.live[id]
		start, ready := from[id]
		if share := float64(p.Confirmed()-start) / span.Seconds() / float64(c.Game.TickRate); !ready || share < 0.9 || share > 1.1 {
			return fmt.Errorf("peer %d runs at %.2f of full speed: %+v, tick %d, waiting for %v, told %v", id, share, p.Progress(), p.Confirmed(), p.Waiting(), p.Seen)
		}
	}
	return nil
}

// safe checks what every process has confirmed, dead ones too.
func (c *chaos) safe() error {
	for _, p := range c.all {
		for _, allowed := range []error{nil, session.ErrRemoved, session.ErrUnreachable, session.ErrClosed} {
			if errors.Is(p.Err, allowed) || c.planted >= 0 && c.Config.MaxEvidence > 0 && errors.Is(p.Err, session.ErrDesync) {
				p.Err = nil
			}
		}
		if err := errors.Join(p.VerifyCalls(), c.recorded(p)); err != nil {
			return fmt.Errorf("peer %d: %w", p.ID, err)
		}
	}
	return c.forward()
}

func (c *chaos) recorded(p *process) error {
	if told := p.Told(session.RecordFailed); len(told) > 0 && p.ID <= c.late {
		return told[0].Err
	}
	if p.replay.Len() == 0 {
		return nil
	}
	r, err := replays.Open(bytes.NewReader(p.replay.Bytes()), int64(p.replay.Len()))
	if err != nil {
		return err
	}
	if err = replays.Verify(c.Game, r); err != nil && c.planted >= 0 {
		// The planted fault is in the replay of a peer that had nobody to repair it.
		wrong := setup{Game: c.Game}
		plant(c.planted)(&wrong)
		return replays.Verify(wrong.Game, r)
	}
	return err
}

// run is a stretch of ticks that one process confirmed without a jump.
type run struct {
	*process
	first, next, end int                        // in Ticks
	at               *kernel.Sim[tally, uint16] // nil before its first tick
}

func (c *chaos) runs() (runs []*run) {
	for _, p := range c.all {
		for i, start := range p.loads {
			if end := append(p.loads, len(p.Ticks))[i+1]; end > start {
				runs = append(runs, &run{process: p, first: start, next: start, end: end})
			}
		}
	}
	return runs
}

// forward checks that each confirmed tick is one plain step, on its owners' inputs, from the tick that the process
// confirmed before. Partitions make the histories a tree, and a process that loads a snapshot may land on any branch.
func (c *chaos) forward() error {
	first, err := kernel.New(c.Game, c.Config.Match)
	if err != nil {
		return err
	}
	branches, runs := []*kernel.Sim[tally, uint16]{first}, c.runs()
	for t := kernel.Tick(0); len(runs) > 0; t++ {
		landing := slices.ContainsFunc(runs, func(r *run) bool { return r.at == nil && r.Ticks[r.next].Tick == t+1 })
		var grown []*kernel.Sim[tally, uint16]
		for _, r := range runs {
			if r.at == nil && r.Ticks[r.next].Tick > t {
				continue
			}
			good := r.at != nil && c.step(r, t)
			for i := 0; !good && r.Ticks[r.first].Tick == t && i < len(branches); i++ {
				r.at = branches[i].Clone()
				good = c.step(r, t)
			}
			if !good {
				return fmt.Errorf("peer %d's tick %d is not that of a forward run; it was told %v", r.ID, t, r.Seen)
			}
			if r.next++; landing {
				grown = append(grown, r.at.Clone())
			}
		}
		branches, runs = grown, slices.DeleteFunc(runs, func(r *run) bool { return r.next == r.end })
	}
	return nil
}

func (c *chaos) step(r *run, t kernel.Tick) bool {
	tick := r.Ticks[r.next]
	for seat, in := range tick.Inputs {
		present := tick.Present&(1<<seat) != 0
		if r.at.SetPresent(kernel.Seat(seat), present); present && in != c.Input(kernel.Seat(seat), t) {
			return false
		}
	}
	r.at.Step(tick.Inputs)
	// A planted fault changes the hash and not the sum.
	return tick.Tick == t && r.at.State().Sum == r.sums[r.next] && (c.planted >= 0 || r.at.Hash() == tick.Hash)
}

// together checks that the players who have stayed together confirm the same ticks.
func (c *chaos) together() error {
	for _, p := range c.live {
		for _, link := range p.Stats().Peers {
			if link.Dropped || !c.running(p.ID) || !c.running(link.Peer) {
				continue
			}
			q := c.live[link.Peer]
			// The sum after one tick stands for all the ticks before it.
			tick := min(p.Confirmed(), q.Confirmed())
			if p.sums[len(p.sums)-1-int(p.Confirmed()-tick)] != q.sums[len(q.sums)-1-int(q.Confirmed()-tick)] {
				return fmt.Errorf("peers %d and %d confirmed tick %d differently", p.ID, q.ID, tick-1)
			}
		}
	}
	return nil
}

func TestChaosCatchesABrokenAgreement(t *testing.T) {
	for seed := range uint64(200) {
		c := newChaos(t, seed)
		c.change = func(p *player) { p.After = p.DropWithoutAsking }
		if err := c.play(); errors.Is(err, session.ErrDesync) && c.planted < 0 {
			return
		}
	}
	t.Error("peers that drop a leaver where their own copy of its log ends were never caught")
}
