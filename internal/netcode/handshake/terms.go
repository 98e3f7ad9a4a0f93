package handshake

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/wire"
)

// Protocol is the version of the messages between sessions.
const Protocol = 2

const maxText = 256

// Terms is all that two peers must agree on before they play. Fields of type Digest are hashes.
type Terms struct {
	Protocol      uint64
	Game, Version string
	Mode          string
	TickRate      uint64
	State, Input  Digest // the schemas
	Tags          Digest // the struct tags that the mode heeds
	Seats, Seed   uint64
	Options       Digest
	Owners        Digest
	MaxInput      uint64
	Budget        uint64
	Repairs       uint64
	Reunite       uint64 // 0 or 1
	Rules         Rules
	Start         uint64 // the first tick
	Const         Digest
	First         Digest // the state before it
	Seating       Digest // the owners once each has the seats that it held in a saved game; 0 if that moves nobody
}

// Digest is a hash.
type Digest = uint64

func (t *Terms) numbers() [16]*uint64 {
	return [...]*uint64{&t.TickRate, &t.State, &t.Input, &t.Tags, &t.Seats, &t.Seed, &t.Options, &t.Owners, &t.MaxInput, &t.Budget, &t.Repairs,
		&t.Reunite, &t.Start, &t.Const, &t.First, &t.Seating}
}

func (t *Terms) append(b []byte) []byte {
	for _, s := range [...]string{t.Game, t.Version, t.Mode} {
		b = wire.AppendBytes(b, s)
	}
	for _, n := range t.numbers() {
		b = binary.AppendUvarint(b, *n)
	}
	return t.Rules.append(b)
}

// WithOrigin returns the terms with all that a saved game decides taken from other terms.
func (t *Terms) WithOrigin(o *Terms) Terms {
	terms := *t
	terms.Seed, terms.Options = o.Seed, o.Options
	terms.Const = o.Const
	terms.Start, terms.First = o.Start, o.First
	terms.Seating = o.Seating
	return terms
}

// OfGame returns the terms that do not depend on the match.
func (t *Terms) OfGame() Terms {
	return Terms{Protocol: t.Protocol, Game: t.Game, Version: t.Version, Mode: t.Mode, TickRate: t.TickRate, State: t.State, Input: t.Input, Tags: t.Tags}
}

// Public returns the terms without what would tell a client about hidden state.
func (t *Terms) Public() Terms {
	terms := *t
	terms.Seed, terms.First = 0, 0
	return terms
}

// Hash is the same for equal terms.
func (t *Terms) Hash() uint64 { return xxhash.Sum64(t.append(nil)) }

func (t *Terms) parse(r *wire.Reader) {
	t.Game = r.Text(maxText)
	t.Version = r.Text(maxText)
	t.Mode = r.Text(maxText)
	for _, n := range t.numbers() {
		*n = r.Uvarint()
	}
	t.Rules = readRules(r)
}

// Differ says how the other peer's terms differ, as the rest of a sentence that begins with that peer, or returns "".
// Causes come before their effects: other settings also give another first state.
func (t *Terms) Differ(o *Terms) string {
	switch {
	case o.Protocol != t.Protocol:
		return fmt.Sprintf("speaks Isotick protocol %d and this is protocol %d; build both with one release", o.Protocol, t.Protocol)
	case o.Game != t.Game || o.Version != t.Version:
		what := "version"
		if o.Game != t.Game {
			what = "name"
		}
		return fmt.Sprintf("runs %s %s and this is %s %s: the game's %s differs", plain(o.Game), plain(o.Version), t.Game, t.Version, what)
	case o.State != t.State:
		return "has another schema: the state types differ under one Game.Version; run the same build on both"
	case o.Input != t.Input:
		return "has another schema: the input types differ under one Game.Version; run the same build on both"
	case o.TickRate != t.TickRate:
		return fmt.Sprintf("has a tick rate of %d and this has %d", o.TickRate, t.TickRate)
	case o.Mode != t.Mode:
		return fmt.Sprintf("plays in %s and this plays in %s", plain(o.Mode), t.Mode)
	case o.Tags != t.Tags:
		return "has other isotick tags on its types, or other Rules.Events, under one Game.Version; run the same build on both"
	case o.Rules != t.Rules:
		return t.Rules.differ(&o.Rules)
	case o.Seats != t.Seats:
		return fmt.Sprintf("has other match settings: Match.Seats is %d there and %d here", o.Seats, t.Seats)
	case o.Seed != t.Seed:
		return fmt.Sprintf("has other match settings: Match.Seed is %d there and %d here", o.Seed, t.Seed)
	case o.Options != t.Options:
		return "has other match settings: Match.Options differs"
	case o.Owners != t.Owners:
		return "has other match settings: Config.Owners differs"
	case o.MaxInput != t.MaxInput:
		return fmt.Sprintf("has other match settings: Config.MaxInput is %d there and %d here", o.MaxInput, t.MaxInput)
	case o.Budget != t.Budget:
		return fmt.Sprintf("has other match settings: Config.Budget is %d there and %d here", o.Budget, t.Budget)
	case o.Repairs != t.Repairs:
		return fmt.Sprintf("has other match settings: Config.Repairs is %d there and %d here", o.Repairs, t.Repairs)
	case o.Reunite != t.Reunite:
		return fmt.Sprintf("has other match settings: Config.Reunite is %v there and %v here", o.Reunite != 0, t.Reunite != 0)
	case o.Start != t.Start:
		return fmt.Sprintf("has another first state: it starts on tick %d and this on tick %d; give Config.Resume to one peer, or the same to both", o.Start, t.Start)
	case o.Const != t.Const:
		return "loaded other const data; give both the same game data"
	case o.Seating != t.Seating:
		return "gives the players other seats of the saved game; give Config.Resume to one peer, or let Config.Identify say the same on both"
	case o.First != t.First:
		return "has another first state from the same settings: Init is not deterministic, or Config.Resume differs"
	}
	return ""
}

// plain keeps a remote peer's text from acting on a terminal.
func plain(s string) string {
	if q := strconv.Quote(s); strings.Trim(q, `"`) != s {
		return q
	}
	return s
}
