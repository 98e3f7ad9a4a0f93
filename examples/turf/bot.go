package turf

import "github.com/isotick/isotick/kernel"

// Bot wanders over the board, and splashes soon after it can.
type Bot struct {
	seat   kernel.Seat
	random kernel.Rand
	held   Input
}

// NewBot returns a bot for a seat. Bots with one seed and different seats play differently.
func NewBot(seat kernel.Seat, seed uint64) *Bot {
	return &Bot{seat: seat, random: kernel.NewRand(seed ^ uint64(seat+1)<<32)}
}

// Input returns the bot's input for the next tick. It turns on about one tick in six.
func (b *Bot) Input(s *State) Input {
	me := s.Players[b.seat]
	blocked := !s.onBoard(me.X+int16(b.held.X), me.Y+int16(b.held.Y))
	if blocked || b.random.Chance(1, 6) {
		b.held = Input{X: int8(b.random.Range(-1, 1)), Y: int8(b.random.Range(-1, 1))}
	}
	in := b.held
	in.Splash = me.Refill == 0 && b.random.Chance(1, TickRate)
	return in
}
