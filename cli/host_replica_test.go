package cli_test

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/replica"
)

type veiledState struct {
	Limit kernel.Tick
	Key   uint64   `isotick:"secret"`
	Sums  []uint32 `isotick:"seats,owner"`
}

// veiled is the smallest replicated game. With FAULT=secret, its Step cannot do without what a client lacks.
var veiled = kernel.Game[veiledState, uint8]{
	Name: "veiled", Version: "1", TickRate: 100,
	Init: func(s *veiledState, m kernel.Match) error {
		s.Key, s.Sums = m.Seed, make([]uint32, m.Seats)
		var options struct{ Limit kernel.Tick }
		err := json.Unmarshal(m.Options, &options)
		s.Limit = options.Limit
		return err
	},
	Step: func(s *veiledState, f *kernel.Frame[uint8]) {
		if fault == "secret" && s.Key == 0 {
			panic("the key is missing")
		}
		for seat := range s.Sums {
			s.Sums[seat] += uint32(f.Inputs[seat])
		}
	},
	Decide: func(s *veiledState, f *kernel.Frame[uint8]) {
		if f.Tick+1 == s.Limit {
			f.End()
		}
	},
}

// The demo puts its seed into the options, as a game might to choose a map.
var veiledWithBots = cli.NewGame(veiled).WithReplica(replica.Rules[veiledState]{}).WithDemo(cli.Demo[veiledState, uint8]{
	Players: cli.Range{Min: 2, Default: 3, Max: 40},
	Match: func(m cli.DemoMatch) kernel.Match {
		options := testkit.Must(json.Marshal(map[string]any{"Limit": m.Ticks, "Map": m.Seed}))
		return kernel.Match{Seats: m.Players, Seed: m.Seed, Options: options}
	},
	Bot: func(kernel.Seat, uint64) func(*veiledState) uint8 {
		return func(*veiledState) uint8 { return 1 }
	},
	Status: func(*veiledState) string { return "veiled\x1b[2J" },
})

func (h *runningHost) joinVeiled(flags ...string) *command {
	return launch(h.t, veiledWithBots, append([]string{"play", "--server", h.Ticket}, flags...)...)
}

func (c *command) succeeds() {
	c.t.Helper()
	if code := c.exit(); code != 0 {
		c.t.Fatalf("exit code %d:\n%s", code, &c.stderr)
	}
}

func TestAReplicatedHostPlaysWithASeedOfItsOwn(t *testing.T) {
	t.Parallel()
	seeds := map[uint64]bool{}
	for range 2 {
		h := startHost(t, veiledWithBots, "--seconds", "0.3", "--out", t.TempDir())
		bot := h.joinVeiled()
		h.succeeds()
		bot.succeeds()
		if out := bot.stdout.String(); !strings.Contains(out, "seat 0: 30 ticks, ") || strings.Contains(out, "hash") {
			t.Errorf("the bot says %s", out)
		}
		data := testkit.Must(os.ReadFile(h.Replay))
		r := testkit.Must(replays.Open(strings.NewReader(string(data)), int64(len(data))))
		testkit.OK(t, replays.Verify(veiled, r))
		m := r.Info().Match
		if seed := strconv.FormatUint(m.Seed, 10); strings.Contains(string(m.Options)+h.stdout.String()+h.stderr.String(), seed) {
			t.Errorf("the seed %s is in the options %s, or in the output", seed, m.Options)
		}
		seeds[m.Seed] = true
	}
	if len(seeds) != 2 {
		t.Errorf("two matches had the seeds %v", seeds)
	}
}

func TestAReplicatedHostAdmitsSpectatorsOnlyIfAsked(t *testing.T) {
	t.Parallel()
	closed := startHost(t, veiledWithBots, "--options={}", "--wait-for=0")
	closed.joinVeiled("--spectate").fails("has room")

	open := startHost(t, veiledWithBots, "--options={}", "--wait-for=0", "--spectators=1")
	open.joinVeiled("--spectate")
	open.page("/metrics", "\nisotick_host_spectators 1\n")
	open.page("/metrics", "\nisotick_host_snapshots_total 1")
}

func TestPlayRefusesWhatAReplicatedClientCannotDo(t *testing.T) {
	t.Parallel()
	replicated := startHost(t, veiledWithBots, "--options={}")
	plain := startHost(t, tallyWithBots, endless)
	for want, c := range map[string]*command{
		"give --out to the host": replicated.joinVeiled("--out", t.TempDir()),
		"one way to play":        replicated.joinVeiled("--mode", "lockstep"),
		"tally has no rules":     plain.join("--mode", "replica"),
	} {
		if code := c.exit(); code != 2 || !strings.Contains(c.stderr.String(), want) {
			t.Errorf("exit code %d, want 2 and %q:\n%s", code, want, &c.stderr)
		}
	}
}
