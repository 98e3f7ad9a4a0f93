// Package setup holds what the player chooses with flags or in the menu.
package setup

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/peer/badnet"
	"github.com/isotick/isotick/peer/quicnet"
)

// Mode says who the opponent is.
type Mode string

// The modes.
const (
	Bot      Mode = "bot"
	Local    Mode = "local"
	Online   Mode = "online"
	Training Mode = "training"
)

// Settings describe the next match.
type Settings struct {
	Game              string
	Mode              Mode
	Seats, Units      int           // of a skirmish; Seats is also that of a brawl
	Hunters           int           // seats in a hunt
	Ping              time.Duration // to the server of an offline hunt
	Length            time.Duration // of a hunt, or of turf
	Seed              uint64
	Lobby, Room, Name string
	RelayOnly, Mute   bool
	Replay, Record    string
	SkipMenu          bool
	Rooms             bool   // begin at the list of rooms
	Join              string // the code of a room at whose screen to begin
	FixedLobby        bool   // the site of a web client allows no other lobby

	Save   string // the file of the saved skirmish, or "" for the default
	Resume bool   // a skirmish begins from that file

	Link badnet.Link // what is added to the real network

	Ticket   *quicnet.Ticket // of a hosted match, or nil
	Spectate bool
	Identity string
}

const helpHint = "; --help lists the flags"

// Parse reads the command line. For --help it writes the flags to help, and returns flag.ErrHelp.
func Parse(args []string, help io.Writer) (Settings, error) {
	var s Settings
	flags := flag.NewFlagSet("play", flag.ContinueOnError)
	flags.StringVar(&s.Game, "game", "", "skip the menu and play duel, skirmish, hunt or brawl")
	flags.StringVar((*string)(&s.Mode), "mode", "", "skip the menu and play in this mode: bot, local (duel and brawl), training (duel), or online (not hunt)")
	seats := flags.Int("seats", 0, "seats in a skirmish or a brawl (default 2) or, with --game hunt, in a hunt (default 12)")
	flags.DurationVar(&s.Ping, "ping", 80*time.Millisecond, "round trip to the server of a hunt against bots")
	flags.IntVar(&s.Units, "units", 60, "units in all at the start of a skirmish")
	flags.Uint64Var(&s.Seed, "seed", 0, "seed of an offline match; 0 picks one")
	flags.StringVar(&s.Lobby, "lobby", "ws://127.0.0.1:7780", "address of an isotick serve")
	flags.StringVar(&s.Room, "room", "", "skip the menu and play online in the room with this code")
	flags.StringVar(&s.Join, "join", "", "skip the menu and show the open room with this code, of any game")
	flags.BoolVar(&s.Rooms, "rooms", false, "skip the menu and show the list of rooms")
	flags.StringVar(&s.Name, "name", "", "name that the others in a room see")
	flags.BoolVar(&s.RelayOnly, "relay-only", false, "use no direct path to the others")
	ticket := flags.String("server", "", "skip the menu and join the match of this `ticket`, which isotick host prints")
	flags.BoolVar(&s.Spectate, "spectate", false, "with --server or --join: watch, and take no seat")
	flags.StringVar(&s.Identity, "identity", "", "key file, made if need be; with the same one a restarted player gets its seat back")
	flags.BoolVar(&s.Mute, "mute", false, "open no audio device")
	flags.StringVar(&s.Replay, "replay", "", "skip the menu and watch this file")
	flags.StringVar(&s.Record, "record", "", "file that holds the last match (default: in the user's cache folder)")
	flags.StringVar(&s.Save, "save", "", "file that holds the saved skirmish (default: in the user's configuration folder)")
	flags.BoolVar(&s.Resume, "resume", false, "skip the menu and go on with the saved skirmish")
	flags.DurationVar(&s.Link.Latency, "latency", 0, "online, delay all that this window receives by this long")
	flags.DurationVar(&s.Link.Jitter, "jitter", 0, "online, vary that delay by up to this much either way")
	flags.Float64Var(&s.Link.Loss, "loss", 0, "online, lose this share of what this window receives, such as 0.05")
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(help)
		flags.Usage()
		return s, err
	}
	if err != nil {
		return s, fmt.Errorf("%w%s", err, helpHint)
	}
	if flags.NArg() > 0 {
		// It is not quoted, because it may be a ticket, which holds a token.
		return s, errors.New("an argument is no flag; to watch a file use --replay, and to join with a ticket use --server")
	}
	if err := s.readTicket(*ticket); err != nil {
		return s, err
	}
	s.SkipMenu = s.Game != "" || s.Mode != "" || s.Room != "" || s.Resume
	if s.Rooms && (s.SkipMenu || s.Replay != "" || s.Ticket != nil) {
		return s, errors.New("--rooms lets you choose on the screen; leave out --game, --mode, --room, --resume, --replay and --server")
	}
	if s.Join != "" && (s.Rooms || s.SkipMenu || s.Replay != "" || s.Ticket != nil) {
		return s, errors.New("--join leads to a room that says what is played; leave out --game, --mode, --room, --rooms, --resume, --replay and --server")
	}
	if s.Resume {
		s.Game = cmp.Or(s.Game, skirmish.Game.Name)
	}
	if s.Room != "" {
		s.Mode = cmp.Or(s.Mode, Online)
	}
	s.Game = cmp.Or(s.Game, duel.Game.Name)
	s.Mode = cmp.Or(s.Mode, Bot)
	s.Seats, s.Hunters = 2, 12
	s.Length = 3 * time.Minute
	flags.Visit(func(given *flag.Flag) {
		if given.Name == "seats" {
			s.setSeats(*seats)
		}
	})
	return s, cmp.Or(s.check(), s.checkLink())
}

func (s *Settings) setSeats(seats int) {
	if s.Game == hunt.Game.Name {
		s.Hunters = seats
	} else {
		s.Seats = seats
	}
}

func (s *Settings) readTicket(text string) error {
	switch {
	case text == "" && s.Spectate && s.Join == "":
		return errors.New("--spectate needs a match to watch; add --server or --join")
	case text == "":
		return nil
	case s.Game != "" || s.Mode != "" || s.Room != "" || s.Replay != "" || s.Resume:
		return errors.New("--server says what is played and where; leave out --game, --mode, --room, --resume and --replay")
	}
	ticket, err := quicnet.ParseTicket(text)
	if err != nil {
		return fmt.Errorf("--server takes the line that isotick host prints: %w", err)
	}
	s.Ticket = &ticket
	return nil
}

// Modes returns the modes of the chosen game. One mouse cannot serve two players of skirmish. A room of hunt is entered
// from the list of rooms.
func (s *Settings) Modes() []Mode {
	switch s.Game {
	case duel.Game.Name:
		return []Mode{Bot, Local, Online, Training}
	case brawl.Game.Name:
		return []Mode{Bot, Local, Online}
	case hunt.Game.Name:
		return []Mode{Bot}
	}
	return []Mode{Bot, Online}
}

// Games are the names of the games.
var Games = []string{duel.Game.Name, skirmish.Game.Name, hunt.Game.Name, brawl.Game.Name}

func (s *Settings) check() error {
	switch {
	case !slices.Contains(Games, s.Game):
		return fmt.Errorf("--game is %q; use %s", s.Game, strings.Join(Games, " or "))
	case !slices.Contains(s.Modes(), s.Mode):
		return fmt.Errorf("--mode is %q; for %s use one of %v", s.Mode, s.Game, s.Modes())
	case s.Room != "" && s.Mode != Online:
		return fmt.Errorf("--room is for playing online, but --mode is %s; leave one out", s.Mode)
	case s.Resume && s.Game != skirmish.Game.Name:
		return fmt.Errorf("--resume is for skirmish, but --game is %s; leave one out", s.Game)
	case s.Game == brawl.Game.Name && (s.Seats < brawl.MinSeats || s.Seats > brawl.MaxSeats):
		return fmt.Errorf("--seats is %d; use %d to %d", s.Seats, brawl.MinSeats, brawl.MaxSeats)
	case s.Seats < skirmish.MinSeats || s.Seats > skirmish.MaxSeats:
		return fmt.Errorf("--seats is %d; use %d to %d", s.Seats, skirmish.MinSeats, skirmish.MaxSeats)
	case s.Hunters < 2 || s.Hunters > hunt.MaxSeats:
		return fmt.Errorf("--seats is %d; use 2 to %d", s.Hunters, hunt.MaxSeats)
	case s.Ping < 0 || s.Ping > time.Second:
		return fmt.Errorf("--ping is %v; use 0 to 1s", s.Ping)
	case s.Units < 0 || s.Units > skirmish.MaxUnits:
		return fmt.Errorf("--units is %d; use 0 to %d", s.Units, skirmish.MaxUnits)
	}
	return nil
}

// SavePath returns the file that --save names, or the default.
func (s *Settings) SavePath() (string, error) {
	if s.Save != "" {
		return s.Save, nil
	}
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "isotick", "skirmish.save"), err
}

// BadNetwork reports whether the flags ask for a worse network than the real one.
func (s *Settings) BadNetwork() bool { return s.Link != badnet.Link{} }

func (s *Settings) checkLink() error {
	const longest = 2 * time.Second // with more, the players would time out
	lossInRange := s.Link.Loss >= 0 && s.Link.Loss < 1
	offline := s.Replay != "" || s.SkipMenu && s.Mode != Online
	switch {
	case s.Link.Latency < 0 || s.Link.Latency > longest:
		return fmt.Errorf("--latency is %v; use 0 to %v", s.Link.Latency, longest)
	case s.Link.Jitter < 0 || s.Link.Jitter > longest:
		return fmt.Errorf("--jitter is %v; use 0 to %v", s.Link.Jitter, longest)
	case !lossInRange:
		return fmt.Errorf("--loss is %v; use a share below 1, such as 0.05", s.Link.Loss)
	case s.BadNetwork() && offline:
		return errors.New("--latency, --jitter and --loss are for playing online; add --room or --server")
	}
	return nil
}
