package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func tallyOfVersion(version string) kernel.Game[tallyState, uint8] {
	game := tally
	game.Version = version
	return game
}

// versionedTool is a tool that holds tally in several versions, each with bots.
type versionedTool struct {
	t     *testing.T
	games []cli.Game
}

func toolWithVersions(t *testing.T, versions ...string) versionedTool {
	tool := versionedTool{t: t}
	for _, version := range versions {
		tool.games = append(tool.games, cli.NewGame(tallyOfVersion(version)).WithDemo(tallyDemo(2)))
	}
	return tool
}

// expect runs a command to its end, and checks its exit code and that it prints a text.
func (v versionedTool) expect(code int, want string, args ...string) {
	v.t.Helper()
	c := launchTool(v.t, v.games, args...)
	got := c.exit()
	output := c.stdout.String() + c.stderr.String()
	if got != code || !strings.Contains(output, want) {
		v.t.Errorf("%s: exit code %d, want %d and %q:\n%s", args, got, code, want, output)
	}
}

// host starts a host or a worker, and returns its result.
func (v versionedTool) host(flags ...string) (result struct {
	Ticket, Version string
	Games           []string
},
) {
	v.t.Helper()
	c := launchTool(v.t, v.games, append([]string{"host", "--http", "127.0.0.1:0", "--json"}, flags...)...)
	testkit.Eventually(v.t, "the host's start", func() bool {
		return strings.Contains(c.stdout.String(), "}") || strings.Contains(c.stderr.String(), ".test: ")
	})
	if err := json.Unmarshal([]byte(c.stdout.String()), &result); err != nil {
		v.t.Fatalf("%s: %v\n%s", flags, err, &c.stderr)
	}
	return result
}

const anyPort = "--listen=127.0.0.1:0"

func saveTally(t *testing.T, version string) string {
	sim := testkit.Must(kernel.New(tallyOfVersion(version), kernel.Match{Seats: 2, Options: []byte("0")}))
	path := filepath.Join(t.TempDir(), "save")
	testkit.OK(t, os.WriteFile(path, testkit.Must(sim.MarshalBinary()), 0o600))
	return path
}

func TestASaveChoosesTheGameAndVersionThatResumeIt(t *testing.T) {
	t.Parallel()
	tool := toolWithVersions(t, "1", "2")
	tool.games = append([]cli.Game{cli.NewGame(patchedFarm)}, tool.games...)
	for _, version := range []string{"2", "1"} {
		if got := tool.host(anyPort, "--resume", saveTally(t, version)).Version; got != version {
			t.Errorf("a save of version %s is resumed by version %q", version, got)
		}
	}
	tool.expect(1, "snapshot migrate FILE --to 2 --out NEW", "host", anyPort, "--resume", saveTally(t, "1"), "--game-version", "2")
}

func TestAMigrationAmongSeveralVersionsNeedsItsTarget(t *testing.T) {
	t.Parallel()
	for _, tool := range []versionedTool{toolWithVersions(t, "1", "2"), toolWithVersions(t, "2", "1")} {
		tool.expect(2, "choose one with --to", "snapshot", "migrate", saveTally(t, "1"))
		tool.expect(2, "choose one with --to", "snapshot", "migrate", saveTally(t, "2"))
		tool.expect(0, "from version 1 to 2", "snapshot", "migrate", saveTally(t, "1"), "--to", "2")
	}
}

func TestAHostAndItsBotCanBeOfAnyVersion(t *testing.T) {
	t.Parallel()
	tool := toolWithVersions(t, "1", "2")
	h := tool.host(anyPort, "--game-version", "2", "--options", "10")
	tool.expect(1, "choose a version with --game-version", "play", "--server", h.Ticket)
	tool.expect(0, "10 ticks", "play", "--server", h.Ticket, "--game-version", "2")
}

func TestADemoCanBeOfAnyVersion(t *testing.T) {
	t.Parallel()
	tool, dir := toolWithVersions(t, "1", "2"), t.TempDir()
	tool.expect(0, "", "demo", "--game-version", "2", "--seconds", "0.02", "--network", "virtual", "--latency", "0", "--loss", "0", "--out", dir)
	tool.expect(0, `"version": "2"`, "replay", "verify", "--json", dir)
	toolWithVersions(t, "3", "4").expect(125, "this tool holds tally 3, tally 4", "replay", "verify", dir)
}

func TestListsOfGamesNameTheVersions(t *testing.T) {
	t.Parallel()
	tool := toolWithVersions(t, "1", "2")
	for _, command := range [][]string{{"host", anyPort}, {"demo"}, {"play", "--lobby", "ws://127.0.0.1:0"}} {
		tool.expect(0, "tally 1, tally 2", append(command, "--help")...)
		tool.expect(2, "tally 1, tally 2", append(command, "--game-version", "3")...)
	}
	script := filepath.Join(t.TempDir(), "script.csv")
	testkit.OK(t, os.WriteFile(script, []byte("tick,seat,input\n0,0,1\n"), 0o600))
	tool.expect(1, "tally 1, tally 2; choose one with --game-version", "replay", "import", script)
	tool.expect(1, "tally 1, tally 2; choose one with --game-version", "replay", "import", script, "--game", "tally", "--game-version", "3")
}

func TestARoomIsToldWhichModesAndVersionsTheWorkersServe(t *testing.T) {
	t.Parallel()
	tool, l := toolWithVersions(t, "1", "2"), startLobby(t)
	games := tool.host("--lobby", l.URL, "--worker-secret-file", l.secret, "--drain", "0", "--game-version", "2").Games
	if len(games) != 1 {
		t.Errorf("the worker serves %q", games)
	}
	play := []string{"play", "--lobby", l.URL, "--dedicated", "--local-players", "2", "--seconds", "0.05"}
	tool.expect(1, "no dedicated server serves tally 1 in hosted; this lobby has servers for tally 2 in hosted", play...)
	tool.expect(0, "10 ticks", append(play, "--game-version", "2")...)

	// A ladder compares the result's hash with that of the replay, as text.
	_, replay := l.result()
	files := testkit.Must(filepath.Glob(filepath.Join(l.results, "*.json")))
	var result struct{ Hash string }
	testkit.OK(t, json.Unmarshal(testkit.Must(os.ReadFile(files[0])), &result))
	if replay == nil || len(result.Hash) != 16 {
		t.Fatalf("the result's hash is %q", result.Hash)
	}
	tool.expect(0, `"hash": "`+result.Hash+`"`, "replay", "verify", "--json", l.results)
}
