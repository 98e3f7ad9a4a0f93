package duel

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Bot plays one seat. It is a player and no part of the game: its generator and its plans live outside the [State],
// and only the inputs that it returns are sent and recorded.
type Bot struct {
	seat  kernel.Seat
	rand  kernel.Rand
	plan  plan
	ticks int // spent on plan[0]
}

// NewBot returns a bot for the seat, which is 0 or 1. Bots with one seed and different seats play differently.
func NewBot(seat kernel.Seat, seed uint64) *Bot {
	return &Bot{seat: seat, rand: kernel.NewRand(seed*Seats + uint64(seat))}
}

// Input returns what the bot holds next. Call it once for each tick, with the newest state, predicted or not.
func (b *Bot) Input(s *State) Input {
	// The bot rests only after a round. During Ready it already moves the stick, as a person would.
	if s.Phase >= RoundOver {
		b.plan = nil
		b.ticks = 0
		return 0
	}
	if len(b.plan) == 0 {
		b.plan = b.choose(s)
	}
	in := b.plan[0].input
	b.ticks++
	if b.ticks >= b.plan[0].ticks {
		b.plan = b.plan[1:]
		b.ticks = 0
	}
	if s.Fighters[b.seat].Facing == FacingLeft {
		return in.mirrored()
	}
	return in
}

// mirrored swaps left and right.
func (in Input) mirrored() Input { return in&^(Left|Right) | (in&Left)<<1 | (in&Right)>>1 }

// plan is a run of held inputs, written for a fighter who faces right. The bot looks at the game only between
// plans, which gives it a reaction time.
type plan []struct {
	input Input
	ticks int
}

var (
	advance   = plan{{Right, 12}}
	retreat   = plan{{Left, 10}}
	guardLow  = plan{{Down | Left, 14}}
	guardHigh = plan{{Left, 16}}
	jabs      = plan{{Light, 3}, {0, 16}, {Down | Light, 3}, {Down, 10}}
	straight  = plan{{Heavy, 4}, {0, 20}}
	overhead  = plan{{Kick, 4}, {0, 30}}
	sweep     = plan{{Down | Heavy, 4}, {Down | Left, 26}}
	grab      = plan{{Right, 8}, {Throw, 3}, {0, 12}}
	fireball  = plan{{Down, 3}, {Down | Right, 3}, {Right | Light, 3}, {0, 24}}
	uppercut  = plan{{Right, 2}, {Down, 2}, {Down | Right | Heavy, 3}, {0, 24}}
	kickCombo = plan{{Down | Kick, 8}, {Down | Right, 3}, {Right | Light, 3}, {0, 24}}
	jumpIn    = plan{{Up | Right, 6}, {0, 22}, {Kick, 4}, {0, 12}}

	againstJump       = []plan{uppercut, guardHigh, guardHigh}
	againstProjectile = []plan{guardLow, guardLow, jumpIn, fireball}
	fromAfar          = []plan{advance, advance, advance, advance, fireball, retreat}
	fromMidRange      = []plan{advance, advance, advance, jumpIn, fireball, guardLow}
	fromPokeRange     = []plan{kickCombo, kickCombo, sweep, straight, overhead, advance, retreat, guardLow}
	fromUpClose       = []plan{jabs, jabs, grab, kickCombo, straight, guardLow, retreat}
)

func (b *Bot) choose(s *State) plan {
	foe := opponent(b.seat)
	me, them := &s.Fighters[b.seat], &s.Fighters[foe]
	attack := s.Move(foe)
	distance := (them.Pos.X - me.Pos.X).Abs()
	near := distance < 220*fixed.One

	var choices []plan
	switch {
	case s.Projectiles[foe].Active:
		choices = againstProjectile
	case near && them.Airborne() && them.Stance != Falling:
		choices = againstJump
	case near && attack != nil && them.Frame < attack.Startup+attack.Active:
		if attack.Guard == High {
			return guardHigh
		}
		return guardLow
	case distance < 105*fixed.One:
		choices = fromUpClose
	case distance < 160*fixed.One:
		choices = fromPokeRange
	case distance < 300*fixed.One:
		choices = fromMidRange
	default:
		choices = fromAfar
	}
	return choices[b.rand.IntN(len(choices))]
}
