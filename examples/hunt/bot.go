package hunt

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	// A bot holds its fire for so long after it has sighted a hunter, as a person would.
	botReaction = TickRate / 2
	// botSpread is the most that a bot's aim is off, in radians.
	botSpread = fixed.One / 7
	// botTurnRate is the most that a bot turns in a tick, in radians.
	botTurnRate = fixed.One / 6
	// botLookAhead is how far ahead a bot notices a wall.
	botLookAhead = fixed.One / 2
)

// Bot roams, collects what it needs, and shoots at the nearest hunter. It uses only what its seat may see, so it plays alike from a
// client's state and from the whole one.
type Bot struct {
	seat   kernel.Seat
	random kernel.Rand

	x, y    int8
	facing  fixed.Vec2
	miss    fixed.Q32 // the present error of its aim
	sighted int       // ticks for which it has had a target
}

// NewBot returns a bot for a seat. Bots with one seed and different seats play differently.
func NewBot(seat kernel.Seat, seed uint64) *Bot {
	return &Bot{seat: seat, random: kernel.NewRand(seed ^ uint64(seat+1)<<32), facing: point(1, 0)}
}

// Input returns the bot's input for the next tick.
func (b *Bot) Input(s *State) Input {
	me := s.HunterOf(b.seat)
	if me == nil || me.Down {
		b.sighted = 0
		return Input{}
	}
	target := b.nearestHunter(s, me)
	b.steer(s, me, target != nil)
	in := Input{X: b.x, Y: b.y}
	if target == nil {
		b.sighted = 0
		b.turnTowards(point(int(b.x), int(b.y)))
	} else {
		b.sighted++
		b.aimAt(target.Pos.Sub(me.Pos))
	}
	in.Aim = AimAlong(b.facing)
	if b.sighted > botReaction && me.Reload <= 1 {
		in.Rocket = me.Rockets > 0 && b.random.Chance(1, 4)
		in.Rifle = !in.Rocket
	}
	return in
}

func (b *Bot) nearestHunter(s *State, me *Hunter) (nearest *Hunter) {
	for _, h := range s.Hunters.All() {
		if h.Seat == b.seat || h.Down || !me.Pos.Within(h.Pos, RifleRange) {
			continue
		}
		nearer := nearest == nil || me.Pos.CompareDist(h.Pos, nearest.Pos) < 0
		if nearer && s.Arena.Clear(me.Pos, h.Pos) {
			nearest = h
		}
	}
	return nearest
}

// steer dodges in a fight, and otherwise makes for a pickup or keeps its course.
func (b *Bot) steer(s *State, me *Hunter, fighting bool) {
	ahead := me.Pos.Add(point(int(b.x), int(b.y)).Scale(botLookAhead))
	stuck := ahead == me.Pos || !s.Arena.fits(ahead)
	patience := 3 * TickRate
	if fighting {
		patience = TickRate / 2
	}
	switch {
	case stuck || b.random.Chance(1, patience):
		b.x = int8(b.random.Range(-1, 1))
		b.y = int8(b.random.Range(-1, 1))
	case !fighting && b.random.Chance(1, 6):
		b.seekPickup(s, me)
	}
}

func (b *Bot) seekPickup(s *State, me *Hunter) {
	for _, p := range s.Pickups.All() {
		if me.Needs(p.Kind) && me.Pos.Within(p.Pos, Sight/2) && s.Arena.Clear(me.Pos, p.Pos) {
			b.x = stickTowards(p.Pos.X - me.Pos.X)
			b.y = stickTowards(p.Pos.Y - me.Pos.Y)
			return
		}
	}
}

func stickTowards(offset fixed.Q32) int8 {
	if offset.Abs() < BodyRadius {
		return 0
	}
	return int8(offset.Sign())
}

func (b *Bot) aimAt(offset fixed.Vec2) {
	if b.sighted%RifleReload == 1 {
		b.miss = b.random.FixedRange(-botSpread, botSpread)
	}
	b.turnTowards(offset.Rotate(b.miss))
}

func (b *Bot) turnTowards(direction fixed.Vec2) {
	turn := b.facing.AngleTo(direction).Clamp(-botTurnRate, botTurnRate)
	b.facing = b.facing.Rotate(turn)
}
