package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/quicnet"
)

// command is the tool running in this process.
type command struct {
	t              *testing.T
	stdout, stderr transcript
	interrupt      context.CancelFunc
	exit           func() int
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

var tallyWithBots = cli.NewGame(tally).WithDemo(tallyDemo(2))

func launch(t *testing.T, game cli.Game, args ...string) *command {
	return launchTool(t, []cli.Game{game}, args...)
}

func launchTool(t *testing.T, games []cli.Game, args ...string) *command {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	c := &command{t: t, interrupt: cancel}
	code := make(chan int, 1)
	go func() { code <- cli.Run(ctx, args, &c.stdout, &c.stderr, games...) }()
	c.exit = sync.OnceValue(func() int { return <-code })
	t.Cleanup(func() { c.stop() })
	return c
}

func (c *command) stop() int {
	c.interrupt()
	return c.exit()
}

// await waits until what read returns has a text in it.
func (c *command) await(read func() string, want string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(read(), want); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("there is no %q in:\n%s\nand stderr has:\n%s", want, read(), &c.stderr)
		}
	}
}

func (c *command) says(want string) {
	c.t.Helper()
	c.await(c.stderr.String, want)
}

func (c *command) fails(want string) {
	c.t.Helper()
	if code := c.exit(); code != 1 || !strings.Contains(c.stderr.String(), want) {
		c.t.Errorf("exit code %d, want 1 and %q:\n%s", code, want, &c.stderr)
	}
}

type runningHost struct {
	*command
	Ticket, HTTP, Replay string
}

func startHost(t *testing.T, game cli.Game, flags ...string) *runningHost {
	t.Helper()
	h := &runningHost{command: launch(t, game, append([]string{"host", "--listen", "127.0.0.1:0", "--json"}, flags...)...)}
	h.await(h.stdout.String, "}")
	testkit.OK(t, json.Unmarshal([]byte(h.stdout.String()), h))
	return h
}

func (h *runningHost) join(flags ...string) *command {
	return launch(h.t, tallyWithBots, append([]string{"play", "--server", h.Ticket}, flags...)...)
}

// page waits until the status line or the body of a page has a text in it.
func (h *runningHost) page(path, want string) {
	h.t.Helper()
	h.await(func() string {
		response, err := http.Get(h.HTTP + path)
		if err != nil {
			return err.Error()
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return response.Status + "\n" + string(body)
	}, want)
}

// endless are the options of a tally that never ends.
const endless = "--options=0"

func TestHostWaitsForItsPlayersAndAllEndOnOneHash(t *testing.T) {
	t.Parallel()
	h := startHost(t, tallyWithBots, "--seconds", "1", "--wait-for", "2", "--out", t.TempDir())
	first := h.join("--json")
	h.page("/metrics", "\nisotick_host_joiners 1\n")
	h.page("/metrics", "\nisotick_host_tick 0\n")
	h.page("/healthz", "200 OK\nok: waiting for players")
	second := h.join("--json", "--mode", "lockstep")
	if code := h.exit(); code != 0 {
		t.Fatalf("exit code %d:\n%s", code, &h.stderr)
	}
	for _, player := range []*command{first, second} {
		var res struct {
			Ticks int
			Hash  string
		}
		code := player.exit()
		err := json.Unmarshal([]byte(player.stdout.String()), &res)
		if code != 0 || err != nil || res.Ticks != 200 || !strings.Contains(h.stderr.String(), `"hash":"`+res.Hash+`"`) {
			t.Errorf("exit code %d, %v:\n%s%s%s", code, err, &player.stdout, &player.stderr, &h.stderr)
		}
	}
	if verify := launch(t, tallyWithBots, "replay", "verify", h.Replay); verify.exit() != 0 {
		t.Errorf("%s%s", &verify.stdout, &verify.stderr)
	}
}

func TestHostAdmitsByTokenAndByKey(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	keyFile, keysFile, tokenFile := filepath.Join(dir, "ann.key"), filepath.Join(dir, "keys"), filepath.Join(dir, "token")
	ann := testkit.Must(quicnet.LoadOrCreateIdentity(keyFile)).Fingerprint().String()
	testkit.OK(t, os.WriteFile(keysFile, []byte("\uFEFF# Friday\r\n\r\n "+strings.ToUpper(ann)+"\tAnn Lee\r\n"), 0o600))
	h := startHost(t, tallyWithBots, endless, "--keys", keysFile, "--token-file", tokenFile, "--log-level", "debug")

	h.join().fails("is not admitted")
	h.says("refused a caller")

	guess := testkit.Must(quicnet.ParseTicket(h.Ticket))
	token := guess.Token
	guess.Token = "guess"
	launch(t, tallyWithBots, "play", "--identity", keyFile, "--server", testkit.Must(guess.Encode())).fails("does not admit")
	h.says("wrong token")

	player := h.join("--identity", keyFile)
	h.page("/metrics", "\nisotick_host_players 1\n")
	h.says(`"key":"` + ann)
	code := h.stop()
	player.fails("has closed the match")
	logs := h.stderr.String() + player.stderr.String()
	saved := strings.TrimSpace(string(testkit.Must(os.ReadFile(tokenFile))))
	if code != 0 || len(token) < 20 || token != saved || strings.Contains(logs, token) || strings.Contains(logs, "isotick-host://") {
		t.Errorf("exit code %d with the token %q:\n%s", code, token, logs)
	}
}

func TestSeatOutlastsARestartOfItsPlayerAndOfTheServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ann, bob, saved := filepath.Join(dir, "ann.key"), filepath.Join(dir, "bob.key"), filepath.Join(dir, "saved")
	h := startHost(t, tallyWithBots, endless, "--save", saved, "--spectators", "0")
	h.join("--identity", ann).says("seats [0]")
	player := h.join("--identity", bob)
	player.says("seats [1]")
	player.stop()
	h.page("/metrics", "\nisotick_host_players 1\n")
	h.join().fails("no free seat")
	h.join("--spectate").fails("no more spectators")
	h.join("--identity", bob).says("seats [1]")
	if code := h.stop(); code != 0 {
		t.Fatalf("exit code %d:\n%s", code, &h.stderr)
	}

	tick := testkit.Must(kernel.Load(tally, testkit.Must(os.ReadFile(saved)))).Tick()
	owners := string(testkit.Must(os.ReadFile(saved + ".seats")))
	h = startHost(t, tallyWithBots, "--resume", saved, "--save", saved)
	h.join().fails("no free seat")
	h.join("--identity", bob)
	h.join("--identity", ann)
	h.page("/metrics", "\nisotick_host_players 2\n")
	h.page("/healthz", "ok: serving")
	h.stop()
	if again := testkit.Must(kernel.Load(tally, testkit.Must(os.ReadFile(saved)))).Tick(); tick == 0 || again < tick {
		t.Errorf("it was saved on tick %d, and then on tick %d", tick, again)
	}
	if again := string(testkit.Must(os.ReadFile(saved + ".seats"))); again != owners {
		t.Errorf("the seats were %s and are %s", owners, again)
	}
}

func TestAbsentPlayersSeatIsReleased(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "saved")
	h := startHost(t, tallyWithBots, endless, "--seats", "1", "--release-after", "1ms", "--save", saved, "--save-every", "1ms")
	player := h.join()
	h.page("/metrics", "\nisotick_host_free_seats 0\n")
	player.stop()
	h.page("/metrics", "\nisotick_host_free_seats 1\n")
	h.join()
	h.await(func() string {
		seats, _ := os.ReadFile(saved + ".seats")
		return string(seats)
	}, `  "`)
}

func TestHealthSaysWhenTheServerCannotKeepItsTickRate(t *testing.T) {
	t.Parallel()
	var slow atomic.Bool
	slow.Store(true)
	game := tally
	game.TickRate = 20
	game.Step = func(*tallyState, *kernel.Frame[uint8]) {
		if slow.Load() {
			time.Sleep(120 * time.Millisecond)
		}
	}
	h := startHost(t, cli.NewGame(game), endless, "--wait-for", "0")
	h.page("/healthz", "503 Service Unavailable\noverloaded: ")
	h.says("cannot keep its tick rate")
	slow.Store(false)
	h.page("/healthz", "200 OK\nok: serving")
}

func TestInputThatCrashesTheGameForgesNoLineOfTheLog(t *testing.T) {
	t.Parallel()
	const forgery = "\nlevel=INFO msg=forged"
	game := cli.NewGame(kernel.Game[int, string]{
		Name: "chat", Version: "1", TickRate: 60,
		Init: func(*int, kernel.Match) error { return nil },
		Step: func(_ *int, f *kernel.Frame[string]) {
			if f.Inputs[0] != "" {
				panic(f.Inputs[0])
			}
		},
	}).WithDemo(cli.Demo[int, string]{
		Match: func(cli.DemoMatch) kernel.Match { return kernel.Match{Seats: 2} },
		Bot:   func(kernel.Seat, uint64) func(*int) string { return func(*int) string { return forgery } },
	})
	saved := filepath.Join(t.TempDir(), "saved")
	h := startHost(t, game, "--save", saved)
	launch(t, game, "play", "--server", h.Ticket, "--mode", "lockstep")
	h.fails("msg=forged")
	if strings.Contains(h.stderr.String(), forgery) {
		t.Errorf("the log has the stranger's line:\n%s", &h.stderr)
	}
	if _, err := os.Stat(saved); err == nil {
		t.Error("the spoiled match was saved")
	}
}
