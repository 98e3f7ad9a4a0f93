package brawl

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Bot chases the nearest opponent, strikes crates at it, and finds its way back to the island.
type Bot struct {
	seat   kernel.Seat
	random kernel.Rand
	last   Input
}

// NewBot returns a bot for a seat. Bots with one seed and different seats play differently.
func NewBot(seat kernel.Seat, seed uint64) *Bot {
	return &Bot{seat: seat, random: kernel.NewRand(seed ^ uint64(seat+1)<<32)}
}

// Input returns the bot's input for the next tick.
func (b *Bot) Input(s *State) Input {
	me := &s.Fighters[b.seat]
	var in Input
	switch {
	case !me.OnStage:
	case me.Mover.Pos.X.Abs() > ledgeX-halfWidth || me.Mover.Pos.Y < 0:
		in = b.comeBack(me)
	default:
		in = b.fight(s, me)
	}
	// A button must come up before it can go down again.
	in &^= b.last & (Jump | Jab | Smash | Uppercut)
	b.last = in
	return in
}

// towards returns the button that leads along an offset.
func towards(x fixed.Q32) Input {
	if x < 0 {
		return Left
	}
	return Right
}

// comeBack heads for the island, and spends the jump and then the uppercut as each is needed.
func (b *Bot) comeBack(me *Fighter) Input {
	pos := me.Mover.Pos
	in := towards(-pos.X)
	if underIsland := pos.Y < -fixed.One && pos.X.Abs() < ledgeX+halfWidth; underIsland {
		in = towards(pos.X)
	}
	sinking := me.Mover.Vel.Y <= 0 && pos.Y < ledgeY+2*fixed.One
	switch {
	case me.Mover.Grounded && pos.X.Abs() < ledgeX+halfWidth:
		return in
	case me.Mover.Grounded, sinking && !me.UsedAirJump:
		return in | Jump
	case sinking:
		return in | Uppercut
	}
	return in
}

func (b *Bot) fight(s *State, me *Fighter) Input {
	target, found := b.nearestOpponent(s)
	if !found {
		return 0
	}
	offset := target.Sub(me.Mover.Pos)
	ahead := towards(offset.X)
	level := offset.Y.Abs() < fixed.One
	overhead := offset.X.Abs() < fixed.One && offset.Y >= fixed.One && offset.Y < 3*fixed.One
	// The chances stand for a person's time to react.
	switch {
	case level && offset.X.Abs() < fixed.One*14/10 && b.random.Chance(1, 10):
		return ahead | Jab
	case level && offset.X.Abs() < 2*fixed.One && b.random.Chance(1, 14):
		return ahead | Smash
	case overhead && b.random.Chance(1, 20):
		return ahead | Uppercut
	case crateAhead(s, me, offset.X) && b.random.Chance(1, 8):
		return ahead | Smash
	}

	var in Input
	atLedge := me.Mover.Pos.X.Abs() > ledgeX-3*fixed.One/2 && ahead == towards(me.Mover.Pos.X)
	if offset.X.Abs() > fixed.One && !atLedge {
		in = ahead
	}
	below := offset.Y < -fixed.One
	perched := s.crateOf(me.Mover.Ground) != nil
	wantsHeight := offset.Y > 3*fixed.One/2 || me.Mover.Wall != 0
	switch {
	case wantsHeight && me.Mover.Vel.Y <= 0 && b.random.Chance(1, 12):
		in |= Jump
	case below && perched:
		in = towards(fixed.Q32(me.Facing)) // it cannot drop through, so it walks off
	case below:
		in |= Drop
	}
	return in
}

func (b *Bot) nearestOpponent(s *State) (nearest fixed.Vec2, found bool) {
	from := s.Fighters[b.seat].Mover.Pos
	for seat := range s.seats() {
		other := &s.Fighters[seat]
		if seat == b.seat || !other.OnStage {
			continue
		}
		if !found || from.CompareDist(other.Mover.Pos, nearest) < 0 {
			nearest, found = other.Mover.Pos, true
		}
	}
	return nearest, found
}

// crateAhead reports whether a crate is in reach, on the side of a direction.
func crateAhead(s *State, me *Fighter, direction fixed.Q32) bool {
	reach := me.Mover.Pos.Add(facing(cm(100, 0), int8(direction.Sign())))
	for _, crate := range s.Crates {
		if reach.Within(s.World.Pos(crate.Body), fixed.One*7/10) {
			return true
		}
	}
	return false
}
