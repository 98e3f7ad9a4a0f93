package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/lobby"
)

type roomsFlags struct {
	lobbies, tags []string
	game, version string
	filter        lobby.Filter
	limit         int
}

// roomsPage is the most rooms that a lobby lists at a time.
const roomsPage = 100

func (t *tool) roomsCommand() *cobra.Command {
	var f roomsFlags
	cmd := &cobra.Command{
		Use:     "rooms",
		Short:   "List the public rooms of a lobby",
		Example: "  isotick rooms --lobby ws://" + defaultListen + " --region eu --vacancies 1 --tag map=dune",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return t.rooms(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.lobbies, "lobby", nil, "`URL` of the lobby, as ws://HOST:PORT or wss://HOST:PORT; repeat it for several nodes")
	flags.StringVar(&f.game, "game", "", "`name` of the game, which this tool need not have; by default its first")
	flags.StringVar(&f.version, "game-version", "", "only the rooms of this `version`; by default those of every version")
	flags.StringVar(&f.filter.Region, "region", "", "only those of this `region`")
	flags.StringVar(&f.filter.Title, "title", "", "only those with this `text` in their title, in upper or lower case")
	flags.StringArrayVar(&f.tags, "tag", nil, "only those with the tag `NAME=VALUE`; may be repeated")
	flags.IntVar(&f.filter.Vacancies, "vacancies", 0, "only those with at least this many seats for a newcomer")
	flags.BoolVar(&f.filter.Unlocked, "unlocked", false, "only those with no password")
	flags.BoolVar(&f.filter.Waiting, "waiting", false, "only those in which no match is running")
	flags.StringVar(&f.filter.After, "after", "", "list only the rooms after this `code`, to continue a list that --limit has cut")
	flags.IntVar(&f.limit, "limit", roomsPage, "most rooms to list")
	return cmd
}

func (t *tool) rooms(ctx context.Context, f roomsFlags) (err error) {
	f.filter.Tags, err = parseTags(f.tags)
	if err := cmp.Or(checkLobbies(f.lobbies), err, positive("limit", f.limit), notNegative("vacancies", f.filter.Vacancies)); err != nil {
		return err
	}
	if f.game == "" {
		games, err := t.pickGames("", versionFlag{})
		if err != nil {
			return err
		}
		f.game = games[0].identity().name
	}
	config := lobby.Config{Servers: f.lobbies, Game: f.game, Version: f.version}
	res := roomsResult{Game: f.game, Rooms: []listedRoom{}, More: true}
	for res.More && len(res.Rooms) < f.limit {
		f.filter.Limit = min(f.limit-len(res.Rooms), roomsPage)
		page, more, err := lobby.List(ctx, config, f.filter)
		if err != nil {
			return err
		}
		res.More = more && len(page) > 0
		for _, room := range page {
			res.Rooms = append(res.Rooms, listedRoom(room))
			f.filter.After = room.Code
		}
	}
	return t.print(res)
}

type roomsResult struct {
	Game  string       `json:"game"`
	Rooms []listedRoom `json:"rooms"`
	More  bool         `json:"more"`
}

// listedRoom is a [lobby.Summary] with names for JSON.
type listedRoom struct {
	Code       string            `json:"code"`
	Version    string            `json:"version"`
	Owner      string            `json:"owner"`
	Title      string            `json:"title"`
	Tags       map[string]string `json:"tags,omitempty"`
	Netcode    lobby.Netcode     `json:"netcode"`
	Dedicated  bool              `json:"dedicated"`
	Region     string            `json:"region"`
	Seats      int               `json:"seats"`
	Taken      int               `json:"taken"`
	Vacancies  int               `json:"vacancies"`
	Spectators int               `json:"spectators"`
	Locked     bool              `json:"locked"`
	Running    bool              `json:"running"`
}

func (r roomsResult) text() string {
	if len(r.Rooms) == 0 {
		return "no public room of " + oneLine(r.Game) + " was found\n"
	}
	var b strings.Builder
	table := newTable(&b)
	table.row("code\tstate\tseats\tvacant\twatching\tmode\tversion\tregion\towner\ttitle\ttags")
	for _, room := range r.Rooms {
		table.row("%s\t%s\t%d/%d\t%d\t%d\t%s\t%s\t%s\t%s\t%s\t%s",
			textCell(room.Code), room.state(), room.Taken, room.Seats, room.Vacancies, room.Spectators, textCell(room.mode()),
			textCell(room.Version), textCell(room.Region), textCell(room.Owner), textCell(room.Title), textCell(room.tagsText()))
	}
	table.end()
	if r.More {
		fmt.Fprintf(&b, "There are more; go on with --after %s\n", oneLine(r.Rooms[len(r.Rooms)-1].Code))
	}
	return b.String()
}

// textCell keeps a stranger's text inside one cell of a table.
func textCell(text string) string { return cmp.Or(cell(text), "-") }

func (r listedRoom) state() string {
	state := "waiting"
	if r.Running {
		state = "running"
	}
	if r.Locked {
		state += ", locked"
	}
	return state
}

func (r listedRoom) mode() string {
	if r.Dedicated {
		return string(r.Netcode) + ", dedicated"
	}
	return string(r.Netcode)
}

func (r listedRoom) tagsText() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(r.Tags)) {
		pairs = append(pairs, name+"="+r.Tags[name])
	}
	return strings.Join(pairs, ", ")
}
