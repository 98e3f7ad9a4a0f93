// Package setup holds what the player chooses with flags or in the menu.
package setup

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/skirmish"
)

// Mode says who the opponent is.
type Mode string

// The modes.
const (
	Bot    Mode = "bot"
	Local  Mode = "local"
	Online Mode = "online"
)

// Settings describe the next match.
type Settings struct {
	Game              string
	Mode              Mode
	Seats, Units      int // of a skirmish
	Seed              uint64
	Lobby, Room, Name string
	RelayOnly, Mute   bool
	Replay, Record    string
	SkipMenu          bool
}

// Parse reads the command line. For --help it writes the flags to help, and returns flag.ErrHelp.
func Parse(args []string, help io.Writer) (Settings, error) {
	var s Settings
	flags := flag.NewFlagSet("play", flag.ContinueOnError)
	flags.StringVar(&s.Game, "game", "", "skip the menu and play duel or skirmish")
	flags.StringVar((*string)(&s.Mode), "mode", "", "skip the menu and play in this mode: bot, local (duel only) or online")
	flags.IntVar(&s.Seats, "seats", 2, "seats in a skirmish")
	flags.IntVar(&s.Units, "units", 60, "units in all at the start of a skirmish")
	flags.Uint64Var(&s.Seed, "seed", 0, "seed of an offline match; 0 picks one")
	flags.StringVar(&s.Lobby, "lobby", "ws://127.0.0.1:7780", "address of an isotick serve")
	flags.StringVar(&s.Room, "room", "", "skip the menu and play online in the room with this code")
	flags.StringVar(&s.Name, "name", "", "name that the others in a room see")
	flags.BoolVar(&s.RelayOnly, "relay-only", false, "use no direct path to the others")
	flags.BoolVar(&s.Mute, "mute", false, "open no audio device")
	flags.StringVar(&s.Replay, "replay", "", "skip the menu and watch this file")
	flags.StringVar(&s.Record, "record", "", "file that holds the last match (default: in the user's cache folder)")
	flags.SetOutput(io.Discard)
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(help)
		flags.Usage()
		return s, err
	} else if err != nil {
		return s, fmt.Errorf("%w; --help lists the flags", err)
	}
	if flags.NArg() > 0 {
		return s, fmt.Errorf("%q is no flag; to watch a file, use --replay", flags.Arg(0))
	}
	s.SkipMenu = s.Game != "" || s.Mode != "" || s.Room != ""
	if s.Room != "" {
		s.Mode = cmp.Or(s.Mode, Online)
	}
	s.Game, s.Mode = cmp.Or(s.Game, duel.Game.Name), cmp.Or(s.Mode, Bot)
	return s, s.check()
}

// Modes returns the modes of the chosen game. One mouse cannot serve two players of skirmish.
func (s *Settings) Modes() []Mode {
	if s.Game == duel.Game.Name {
		return []Mode{Bot, Local, Online}
	}
	return []Mode{Bot, Online}
}

// Games are the names of the games.
var Games = []string{duel.Game.Name, skirmish.Game.Name}

func (s *Settings) check() error {
	switch {
	case !slices.Contains(Games, s.Game):
		return fmt.Errorf("--game is %q; use %s", s.Game, strings.Join(Games, " or "))
	case !slices.Contains(s.Modes(), s.Mode):
		return fmt.Errorf("--mode is %q; for %s use one of %v", s.Mode, s.Game, s.Modes())
	case s.Room != "" && s.Mode != Online:
		return fmt.Errorf("--room is for playing online, but --mode is %s; leave one out", s.Mode)
	case s.Seats < skirmish.MinSeats || s.Seats > skirmish.MaxSeats:
		return fmt.Errorf("--seats is %d; use %d to %d", s.Seats, skirmish.MinSeats, skirmish.MaxSeats)
	case s.Units < 0 || s.Units > skirmish.MaxUnits:
		return fmt.Errorf("--units is %d; use 0 to %d", s.Units, skirmish.MaxUnits)
	}
	return nil
}
