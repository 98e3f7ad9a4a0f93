package handshake

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/isotick/isotick/internal/wire"
)

// Rules is what the players of a mesh may not do. Package session documents the fields.
//
//	byte        1: NoPause, 2: NoSpeed, 4: NoRemove, 8: NoResume, 16: TurnBased
//	2 uvarint   Pauses, PauseLength
type Rules struct {
	NoPause     bool
	Pauses      int
	PauseLength time.Duration
	TurnBased   bool
	NoSpeed     bool
	NoRemove    bool
	NoResume    bool
}

const (
	flagNoPause = 1 << iota
	flagNoSpeed
	flagNoRemove
	flagNoResume
	flagTurnBased
)

// LimitsPauses reports whether a player may not stop the match for as long and as often as it likes.
func (r *Rules) LimitsPauses() bool { return r.NoPause || r.Pauses > 0 || r.PauseLength > 0 }

// AllowsThinking reports whether the match waits for a player whose Ready says no.
func (r *Rules) AllowsThinking() bool { return r.TurnBased || !r.LimitsPauses() }

func (r *Rules) append(b []byte) []byte {
	flags := wire.Flag(r.NoPause, flagNoPause) | wire.Flag(r.NoSpeed, flagNoSpeed)
	flags |= wire.Flag(r.NoRemove, flagNoRemove) | wire.Flag(r.NoResume, flagNoResume) | wire.Flag(r.TurnBased, flagTurnBased)
	b = append(b, flags)
	b = binary.AppendUvarint(b, uint64(r.Pauses))
	return binary.AppendUvarint(b, uint64(r.PauseLength))
}

func readRules(r *wire.Reader) Rules {
	flags := r.Byte()
	return Rules{
		NoPause:     flags&flagNoPause != 0,
		NoSpeed:     flags&flagNoSpeed != 0,
		NoRemove:    flags&flagNoRemove != 0,
		NoResume:    flags&flagNoResume != 0,
		TurnBased:   flags&flagTurnBased != 0,
		Pauses:      r.Count(math.MaxInt32),
		PauseLength: time.Duration(r.Uvarint()),
	}
}

// differ is Terms.Differ for rules that are not equal.
func (r *Rules) differ(o *Rules) string {
	switch {
	case o.NoPause != r.NoPause:
		return otherRule("NoPause", o.NoPause, r.NoPause)
	case o.Pauses != r.Pauses:
		return otherRule("Pauses", o.Pauses, r.Pauses)
	case o.PauseLength != r.PauseLength:
		return otherRule("PauseLength", o.PauseLength, r.PauseLength)
	case o.TurnBased != r.TurnBased:
		return otherRule("TurnBased", o.TurnBased, r.TurnBased)
	case o.NoSpeed != r.NoSpeed:
		return otherRule("NoSpeed", o.NoSpeed, r.NoSpeed)
	case o.NoRemove != r.NoRemove:
		return otherRule("NoRemove", o.NoRemove, r.NoRemove)
	default:
		return otherRule("NoResume", o.NoResume, r.NoResume)
	}
}

func otherRule[T bool | int | time.Duration](name string, there, here T) string {
	return fmt.Sprintf("plays by other rules: Config.Rules.%s is %v there and %v here", name, there, here)
}
