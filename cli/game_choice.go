package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isotick/isotick/replays"
)

// A tool may hold several games, and several versions of each. Where a file names the game and version, that chooses. Elsewhere
// --game and --game-version choose, and the default is the first that [Main] was given. Versions are any text, so the tool cannot
// tell which is the newest.

const versionHelp = "`version` of the game, if this tool has several; by default the first that --game lists"

// versionFlag is a version of a game. A game's version may be empty, so the flag knows whether it was given.
type versionFlag struct {
	text string
	set  bool
}

func (f *versionFlag) Type() string   { return "version" }
func (f *versionFlag) String() string { return f.text }

func (f *versionFlag) Set(text string) error {
	*f = versionFlag{text, true}
	return nil
}

// filter returns the games that have the version, or all of them if none was given.
func (f *versionFlag) filter(games []Game) []Game {
	return slices.DeleteFunc(slices.Clone(games), func(g Game) bool { return f.set && g.identity().version != f.text })
}

// gamesNamed returns every version of a game, or all the games if the name is empty.
func gamesNamed(games []Game, name string) []Game {
	return slices.DeleteFunc(slices.Clone(games), func(g Game) bool { return name != "" && g.identity().name != name })
}

// versionsOf returns the versions of the game that a file names.
func (t *tool) versionsOf(name string) []Game {
	if name == "" {
		return nil
	}
	return gamesNamed(t.games, name)
}

// pickGames returns the games that --game and --game-version allow, of which the first is the default.
func (t *tool) pickGames(name string, version versionFlag) ([]Game, error) {
	named := gamesNamed(t.games, name)
	if len(named) == 0 {
		return nil, usageErrorf("there is no game %q here; this tool has %s", name, gameNames(t.games))
	}
	games := version.filter(named)
	if len(games) == 0 {
		return nil, usageErrorf("there is no --game-version %q here; this tool has %s", version.text, gameTitles(named))
	}
	return games, nil
}

// gameFor returns the game that recorded a replay. If the tool has only another version, gameFor returns that one, which then
// refuses the replay with an error that names both versions.
func (t *tool) gameFor(info replays.Info) (Game, error) {
	versions := t.versionsOf(info.Game)
	recorded := versionFlag{info.Version, true}
	switch found := recorded.filter(versions); {
	case len(found) > 0:
		return found[len(found)-1], nil
	case len(versions) == 1:
		return versions[0], nil
	case len(versions) > 1:
		return nil, fmt.Errorf("it is from version %q of the game, and this tool holds %s; build one that holds that version too",
			info.Version, gameTitles(versions))
	}
	return nil, fmt.Errorf("it is a replay of %q, and this tool holds %s; build one around that game with package cli",
		info.Game, gameNames(t.games))
}

// withVersionAdvice adds the remedy to the refusal of a peer or a room, if one of the games might have been accepted.
func withVersionAdvice(refusal error, versions []Game) error {
	if len(versions) < 2 {
		return refusal
	}
	return fmt.Errorf("%w; this tool has %s, so choose a version with --game-version", refusal, gameTitles(versions))
}

func (id identity) title() string { return strings.TrimSpace(id.name + " " + id.version) }

// gameTitles lists games, each with its version.
func gameTitles(games []Game) string {
	titles := make([]string, len(games))
	for i, g := range games {
		titles[i] = g.identity().title()
	}
	return strings.Join(titles, ", ")
}

// gameLabels returns the names of games, with the version wherever the name alone would not tell two apart.
func gameLabels(games []Game) []string {
	labels := make([]string, len(games))
	for i, g := range games {
		labels[i] = g.identity().name
		if len(gamesNamed(games, labels[i])) > 1 {
			labels[i] = g.identity().title()
		}
	}
	return labels
}

func gameNames(games []Game) string {
	if len(games) == 0 {
		return "no game"
	}
	return strings.Join(gameLabels(games), ", ")
}
