package simtest

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/inputs"
	"github.com/isotick/isotick/kernel"
)

// command is an input that a hosted match must play once, and the tick that it was given for or played on.
type command struct {
	tick  kernel.Tick
	input string // encoded
}

// seatCommands is what became of one seat's commands.
type seatCommands struct{ given, played, handedBack []command }

// commandBook follows the commands of a hosted match, in which no seat has more than one owner.
type commandBook[S, I any] struct {
	inputType   *schema.Type[I]
	splitter    *inputs.Commands[S, I]
	hasCommands bool // the input type has once values
	seats       map[kernel.Seat]*seatCommands
	encoded     []byte

	givenCount, playedCount, handedBackCount int
}

func newCommandBook[S, I any](g kernel.Game[S, I], inputType *schema.Type[I]) commandBook[S, I] {
	once := inputType.Once()
	return commandBook[S, I]{
		inputType:   inputType,
		splitter:    inputs.NewCommands(g, inputType),
		hasCommands: once.Any(),
		seats:       map[kernel.Seat]*seatCommands{},
	}
}

func (b *commandBook[S, I]) of(seat kernel.Seat) *seatCommands {
	if b.seats[seat] == nil {
		b.seats[seat] = new(seatCommands)
	}
	return b.seats[seat]
}

// enter adds an input to a list and a count, if it is a command.
func (b *commandBook[S, I]) enter(list *[]command, count *int, tick kernel.Tick, in I) {
	b.encoded = b.inputType.Append(b.encoded[:0], &in)
	if !bytes.Equal(b.splitter.Held(b.encoded), b.encoded) {
		*list = append(*list, command{tick, string(b.encoded)})
		*count++
	}
}

func (b *commandBook[S, I]) give(seat kernel.Seat, tick kernel.Tick, in I) {
	if b.hasCommands {
		b.enter(&b.of(seat).given, &b.givenCount, tick, in)
	}
}

func (b *commandBook[S, I]) handBack(seat kernel.Seat, tick kernel.Tick, in I) {
	b.enter(&b.of(seat).handedBack, &b.handedBackCount, tick, in)
}

func (b *commandBook[S, I]) play(at kernel.Tick, k tick[I]) {
	if !b.hasCommands {
		return
	}
	for seat := range k.present.All() {
		b.enter(&b.of(kernel.Seat(seat)).played, &b.playedCount, at, k.inputs[seat])
	}
}

// settled reports whether as many commands have been played or handed back as were given.
func (b *commandBook[S, I]) settled() bool { return b.playedCount+b.handedBackCount >= b.givenCount }

// audit describes a command that was neither played once and in its turn nor handed back, and returns its tick. The problem
// is empty if there is none.
func (b *commandBook[S, I]) audit() (problem string, tick kernel.Tick) {
	for _, seat := range slices.Sorted(maps.Keys(b.seats)) {
		if problem, tick := b.seats[seat].audit(); problem != "" {
			return fmt.Sprintf("a command of seat %d %s", seat, problem), tick
		}
	}
	return "", 0
}

func (s *seatCommands) audit() (problem string, tick kernel.Tick) {
	due := slices.Clone(s.given)
	for _, c := range s.handedBack {
		i := slices.Index(due, c)
		if i < 0 {
			return "was handed back twice, or never given", c.tick
		}
		due = slices.Delete(due, i, i+1)
	}
	for i, c := range s.played {
		if i == len(due) || c.input != due[i].input || c.tick < due[i].tick {
			return "was played twice, changed or out of turn", c.tick
		}
	}
	if len(due) > len(s.played) {
		return "was neither played nor handed back", due[len(s.played)].tick
	}
	return "", 0
}
