package setup

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isotick/isotick/examples/skirmish"
)

// longestValue bounds what an error can quote from a link.
const longestValue = 256

var (
	// The flags that a link may set. Anyone can write a link, so it names no file and cannot send the saved game to a room.
	linkValues   = []string{"game", "mode", "seats", "units", "seed", "ping", "lobby", "room", "join", "name", "latency", "jitter", "loss"}
	linkSwitches = []string{"rooms", "spectate", "relay-only", "mute"}

	// refusals say why a link may not set the other flags. Any other key is ignored, since sites add their own to the links they show.
	refusals = map[string]string{
		"server":   "a ticket needs UDP, which a browser lacks; play in a room",
		"resume":   "a link may not use your saved game; choose it in the menu",
		"identity": "the browser keeps the key",
		"replay":   noFiles,
		"record":   noFiles,
		"save":     noFiles,
	}

	flagDashes = regexp.MustCompile(`(^| )--`)
)

const noFiles = "a page cannot use files"

// Page is what a browser knows in place of a command line.
type Page struct {
	Query string // of the link, without the question mark
	Own   string // what [Settings.OwnQuery] gave before a reload
	Lobby string // of the site. With "", the link may name any.
}

// ParsePage reads a link's query as flags.
func ParsePage(p Page) (Settings, error) {
	values, err := url.ParseQuery(p.Query)
	if err != nil {
		return Settings{}, fmt.Errorf("the link is damaged: %w; ask for it again", err)
	}
	own, _ := url.ParseQuery(p.Own) // what is damaged is left out
	maps.Copy(own, values)
	values = own
	if p.Lobby != "" {
		if values.Has("lobby") && values.Get("lobby") != p.Lobby {
			return Settings{}, errors.New("the link names another lobby, and this site uses only its own; leave out lobby")
		}
		values.Set("lobby", p.Lobby)
	}
	args, err := argsOf(values)
	if err != nil {
		return Settings{}, err
	}
	s, err := Parse(args, io.Discard)
	if err != nil {
		problem := strings.TrimSuffix(err.Error(), helpHint)
		return s, errors.New("the link cannot be followed: " + flagDashes.ReplaceAllString(problem, "$1"))
	}
	s.FixedLobby = p.Lobby != ""
	return s, nil
}

// argsOf joins each value to its flag, so that no value can pass for a flag.
func argsOf(values url.Values) (args []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values.Get(key)
		isSwitch := slices.Contains(linkSwitches, key)
		switch {
		case refusals[key] != "":
			return nil, fmt.Errorf("the link sets %s, but %s", key, refusals[key])
		case !isSwitch && !slices.Contains(linkValues, key):
		case len(value) > longestValue:
			return nil, fmt.Errorf("the link's %s has %d bytes; use up to %d", key, len(value), longestValue)
		case isSwitch && value == "":
			args = append(args, "--"+key)
		default:
			args = append(args, "--"+key+"="+value)
		}
	}
	return args, nil
}

// A Place is the room that the player is in. The zero value is none.
type Place struct {
	Code string
	// Direct says that the player has skipped the lobby's screens, as with --room.
	Direct     bool
	Spectating bool
}

// LinkQuery returns the query that leads anyone to a place. It says nothing of this player.
func (s *Settings) LinkQuery(p Place) string {
	values := url.Values{}
	switch {
	case p.Direct:
		values.Set("room", p.Code)
		values.Set("game", s.Game)
		if s.Game == skirmish.Game.Name {
			// The room is made anew if its only member reloads.
			values.Set("seats", strconv.Itoa(s.Seats))
			values.Set("units", strconv.Itoa(s.Units))
		}
	case p.Code != "":
		values.Set("join", p.Code)
	}
	if !s.FixedLobby {
		values.Set("lobby", s.Lobby)
	}
	return values.Encode()
}

// OwnQuery returns what the player needs besides the link, to return to a place as the same member.
func (s *Settings) OwnQuery(p Place) string {
	values := url.Values{}
	values.Set("name", s.Name)
	values.Set("relay-only", strconv.FormatBool(s.RelayOnly))
	values.Set("mute", strconv.FormatBool(s.Mute))
	values.Set("spectate", strconv.FormatBool(p.Spectating))
	values.Set("latency", s.Link.Latency.String())
	values.Set("jitter", s.Link.Jitter.String())
	values.Set("loss", fmt.Sprint(s.Link.Loss))
	return values.Encode()
}
