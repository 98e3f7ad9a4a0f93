package skirmish

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	thinkEvery  = TickRate // ticks, which leaves time for its last commands to take effect
	botWorkers  = 10
	botBarracks = 2
	botPatience = 4 * TickRate // ticks between orders to the army
)

var botAlarm = fixed.FromInt(20) // an enemy this near its home calls the army back

// Bot plays a seat: it gathers, builds, trains, defends its home, and attacks the nearest enemy once its army is
// large enough. It only reads the state, and is no part of it.
type Bot struct {
	rand  kernel.Rand
	wave  int // how many fighters it waits for
	plans [MaxSeats]plan
}

type plan struct {
	think, repeat kernel.Tick // the ticks on which the bot next thinks, and next orders its army
}

// NewBot returns a bot whose preferences and random choices come from seed. One bot can play several seats.
func NewBot(seed uint64) *Bot {
	b := &Bot{rand: kernel.NewRand(seed)}
	b.wave = b.rand.Range(6, 20)
	return b
}

// census is what a seat has.
type census struct {
	count        [kindCount]int
	fighters     int
	front        fixed.Vec2      // where its first fighter is
	idle         []kernel.Entity // workers
	free         []kernel.Entity // finished buildings with nothing to train
	worker, site kernel.Entity
	building     bool
}

func takeCensus(s *State, seat kernel.Seat) (c census) {
	for id, u := range s.Units.All() {
		if u.Owner() != seat {
			continue
		}
		c.count[u.Kind]++
		switch {
		case u.Kind.IsFighter():
			c.fighters++
			if c.fighters == 1 {
				c.front = u.Pos
			}
		case u.Kind == Worker:
			c.worker = id
			c.building = c.building || u.Order == Building
			if u.Order == Idle {
				c.idle = append(c.idle, id)
			}
		case u.Order == Unfinished:
			c.site = id
		case u.Queue[0] == None:
			c.free = append(c.free, id)
		}
	}
	return c
}

// Input returns the seat's commands for the state that it sees. On most ticks there are none.
func (b *Bot) Input(s *State, seat kernel.Seat) Input {
	seated := seat >= 0 && int(seat) < len(s.Players)
	if !seated || s.Over || s.Players[seat].Out {
		return nil
	}
	p := &b.plans[seat]
	// A longer wait than the bot ever plans means that the state has been rewound.
	if wait := p.think - s.Tick; wait > 0 && wait <= 2*thinkEvery {
		return nil
	}
	p.think = s.Tick + thinkEvery + kernel.Tick(b.rand.IntN(thinkEvery/2))
	c := takeCensus(s, seat)
	in := b.manage(s, &s.Players[seat], &c)
	return b.attack(in, s, seat, &c)
}

func (b *Bot) manage(s *State, me *Player, c *census) (in Input) {
	if _, gold := s.nearestMine(me.Home); gold && len(c.idle) > 0 && c.count[Base] > 0 {
		in = append(in, Command{Verb: Gather, Units: c.idle, Pos: b.near(me.Home)})
	}
	if c.site != 0 && !c.building && c.worker != 0 {
		in = append(in, Command{Verb: Assist, Units: []kernel.Entity{c.worker}, Target: c.site})
	}
	if me.Units >= s.UnitLimit {
		return in
	}
	gold := me.Gold
	if kind := c.wants(gold); kind != None && gold >= kind.stats().Cost {
		gold -= kind.stats().Cost // saved for the next try if the spot is taken
		at := b.near(me.Home)
		if s.CanBuild(at) {
			in = append(in, Command{Verb: Build, Units: []kernel.Entity{c.worker}, Kind: kind, Pos: at})
		}
	}
	for _, id := range c.free {
		kind := Worker
		if maker := s.Units.Get(id).Kind; maker == Barracks {
			kind = Soldier + Kind(b.rand.IntN(3))
		} else if maker != Base || c.count[Worker] >= botWorkers {
			continue
		}
		if gold >= kind.stats().Cost {
			gold -= kind.stats().Cost
			in = append(in, Command{Verb: Train, Units: []kernel.Entity{id}, Kind: kind})
		}
	}
	return in
}

// wants returns what to build next.
func (c *census) wants(gold int32) Kind {
	switch {
	case c.worker == 0 || c.site != 0:
		return None
	case c.count[Base] == 0:
		return Base
	case c.count[Barracks] < botBarracks:
		return Barracks
	case c.count[Tower] == 0 && gold > 2*Tower.stats().Cost:
		return Tower
	}
	return None
}

func (b *Bot) near(pos fixed.Vec2) fixed.Vec2 {
	return pos.Add(fixed.Vec2{X: fixed.FromInt(b.rand.Range(-10, 10)), Y: fixed.FromInt(b.rand.Range(-10, 10))})
}

func (b *Bot) attack(in Input, s *State, seat kernel.Seat, c *census) Input {
	p := &b.plans[seat]
	me := &s.Players[seat]
	wait := p.repeat - s.Tick
	orderedRecently := wait > 0 && wait <= botPatience
	if c.fighters == 0 || orderedRecently {
		return in
	}
	_, target := s.nearest(me.Home, func(u *Unit) bool { return u.Owner() != seat && u.Pos.Within(me.Home, botAlarm) })
	nothingInTraining := len(c.free) == int(me.Buildings)
	cannotGrow := nothingInTraining && (c.count[Worker] == len(c.idle) || c.count[Barracks] == 0)
	if target == nil && (c.fighters >= b.wave || cannotGrow) {
		_, target = s.nearest(c.front, func(u *Unit) bool { return u.Owner() != seat && u.Kind != Worker })
	}
	if target == nil {
		return in
	}
	p.repeat = s.Tick + botPatience
	return append(in, Command{Verb: AttackMove, Army: true, Pos: target.Pos})
}
