// Package script reads and writes a match's inputs as text that a person can edit. Only Play needs the game.
//
// CSV has settings, a header and a row for each tick:
//
//	match.game,duel
//	match.seed,7
//	tick,seat0.Stick.X,seat0.Fire,seat1.Stick.X,seat1.Fire,present0,present1
//	0,0.5,true,,,true,false
//
// JSON Lines has the same, with an object on each line:
//
//	{"game":"duel","seed":7}
//	{"tick":0,"inputs":[{"Stick":{"X":0.5},"Fire":true},null],"absent":[1]}
//
// A seat that has a new owner has the word fresh in its present column, or is listed in "fresh".
package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/jsonconv"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// Settings is what a script says about its match. Nil means that it does not say.
type Settings struct {
	Game, Version, Options *string
	Seats                  *int
	Seed                   *uint64
	// Start is the hash of the first state, if Init did not make that state.
	Start *string
}

var settingNames = []string{"game", "version", "seats", "seed", "options", "start"}

func (s *Settings) texts() map[string]**string {
	return map[string]**string{"game": &s.Game, "version": &s.Version, "options": &s.Options, "start": &s.Start}
}

// has reports whether a setting is given.
func (s *Settings) has(name string) bool {
	if text := s.texts()[name]; text != nil {
		return *text != nil
	}
	return name == "seats" && s.Seats != nil || name == "seed" && s.Seed != nil
}

// set takes a name in lower case.
func (s *Settings) set(name, value string) error {
	number := strings.TrimSpace(value)
	switch text := s.texts()[name]; {
	case !slices.Contains(settingNames, name):
		return fmt.Errorf("there is no setting %.40q; the settings are %s", name, strings.Join(settingNames, ", "))
	case text != nil && *text == nil:
		*text = &value
	case name == "seats" && s.Seats == nil:
		seats, err := jsonconv.ParseInt(number, 32)
		if err != nil || seats < 1 || seats > kernel.SeatLimit {
			return fmt.Errorf("%.40q is not a number of seats from 1 to %d", value, kernel.SeatLimit)
		}
		s.Seats = new(int(seats))
	case name == "seed" && s.Seed == nil:
		seed, err := jsonconv.ParseUint(number, 64)
		if err != nil {
			return fmt.Errorf("the seed %w", err)
		}
		s.Seed = &seed
	default:
		return fmt.Errorf("the setting %s comes twice; keep one", name)
	}
	return nil
}

// Row is one tick.
type Row struct {
	Tick    int64
	Present seats.Set
	Fresh   seats.Set // those of the present seats that have a new owner
	Inputs  [][]byte  // encodings by seat; an absent seat's means nothing
}

// Error is a fault at a place in a script.
type Error struct {
	Line   int
	Column string // may be empty
	Err    error
}

func (e *Error) Error() string {
	if e.Column == "" {
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	}
	return fmt.Sprintf("line %d, %s: %v", e.Line, e.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// maxLine bounds the text of one tick, and the encodings of its inputs together.
const maxLine = jsonconv.MaxJSON

var errLong = fmt.Errorf("a tick takes more than the limit of %d MiB", maxLine>>20)

// textField converts the settings that are text, as it would a string in an input.
var textField = func() jsonconv.Field {
	text, _ := schema.For[string]() // a string can always be saved
	return jsonconv.Root(text.Description().Graph)
}()

// Over returns s, with what it does not say taken from base.
func (s Settings) Over(base Settings) Settings {
	return Settings{
		cmp.Or(s.Game, base.Game), cmp.Or(s.Version, base.Version), cmp.Or(s.Options, base.Options),
		cmp.Or(s.Seats, base.Seats), cmp.Or(s.Seed, base.Seed), cmp.Or(s.Start, base.Start),
	}
}
