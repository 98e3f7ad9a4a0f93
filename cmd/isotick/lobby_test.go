package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/natstest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby/server"
)

const (
	hookSecret   = "a secret for the hooks"
	workerSecret = "a secret for the workers"
)

// startDaemon runs serve or a worker until the test ends, and returns once that has printed where it is.
func startDaemon(ctx context.Context, t *testing.T, args ...string) (daemon *hostProcess, url string) {
	t.Helper()
	daemon = &hostProcess{Cmd: tool(ctx, append(args, "--json")...)}
	daemon.Env = append(daemon.Env, "ISOTICK_HOOK_SECRET="+hookSecret, "ISOTICK_WORKER_SECRET="+workerSecret)
	out := testkit.Must(daemon.StdoutPipe())
	testkit.OK(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill() // It may have ended already.
		_ = daemon.Wait()
	})
	var where struct{ URL, HTTP string }
	if err := json.NewDecoder(out).Decode(&where); err != nil {
		t.Fatalf("%v\n%s", errors.Join(err, daemon.Wait()), daemon.Stderr)
	}
	daemon.HTTP = where.HTTP + strings.Replace(where.URL, "ws", "http", 1)
	return daemon, where.URL
}

type botProcess struct {
	*exec.Cmd
	stdout bytes.Buffer
}

type botResult struct {
	Ticks   int
	Hash    string
	Paths   map[int]string
	Dropped []int
}

func startBot(ctx context.Context, t *testing.T, flags ...string) *botProcess {
	t.Helper()
	b := &botProcess{Cmd: tool(ctx, append([]string{"play", "--json"}, flags...)...)}
	b.Stdout = &b.stdout
	testkit.OK(t, b.Start())
	return b
}

func (b *botProcess) result(t *testing.T) (res botResult) {
	t.Helper()
	if err := errors.Join(b.Wait(), json.Unmarshal(b.stdout.Bytes(), &res)); err != nil {
		t.Fatalf("%v\n%s", err, b.Stderr)
	}
	return res
}

// startPlatform is an operator's service. It gives each ticket but "stolen" an account, and keeps a replay at a path.
func startPlatform(t *testing.T, replayPath string, results chan<- server.Result) string {
	hooks := http.NewServeMux()
	hooks.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		var login server.Login
		if json.NewDecoder(r.Body).Decode(&login) != nil || login.Ticket == "stolen" {
			http.Error(w, "this ticket was stolen", http.StatusForbidden)
			return
		}
		_ = json.NewEncoder(w).Encode(server.Account{ID: "id-" + login.Ticket, Rating: 1500, Name: login.Ticket})
	})
	hooks.HandleFunc("POST /result", func(_ http.ResponseWriter, r *http.Request) {
		var result server.Result
		replay, _, err := r.FormFile("replay")
		if err == nil {
			err = errors.Join(json.Unmarshal([]byte(r.FormValue("result")), &result), os.WriteFile(replayPath, testkit.Must(io.ReadAll(replay)), 0o600))
		}
		if err != nil {
			t.Error(err)
		}
		results <- result
	})
	platform := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+hookSecret {
			t.Errorf("%s came without the secret", r.URL)
		}
		hooks.ServeHTTP(w, r)
	}))
	t.Cleanup(platform.Close)
	return platform.URL
}

func TestAWorkerServesARoomAndTheHookGetsAReplayThatVerifies(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	defer cancel()
	replay, results := filepath.Join(t.TempDir(), "match.replay"), make(chan server.Result, 4)
	platform := startPlatform(t, replay, results)
	_, url := startDaemon(ctx, t, "serve", "--listen", "127.0.0.1:0", "--countdown", "0",
		"--auth-hook", platform+"/login", "--result-hook", platform+"/result")
	worker, _ := startDaemon(ctx, t, "host", "--lobby", url, "--http", "127.0.0.1:0")
	join := func(ticket string) *botProcess {
		return startBot(ctx, t, "--lobby", url, "--room", "A", "--game", "turf", "--dedicated", "--seconds", "1", "--ticket", ticket)
	}

	thief := join("stolen")
	if err := thief.Wait(); err == nil || !strings.Contains(fmt.Sprint(thief.Stderr), "this ticket was stolen") {
		t.Errorf("with a stolen ticket: %v\n%s", err, thief.Stderr)
	}
	ann, bob := join("Ann"), join("Bob")
	first, second := ann.result(t), bob.result(t)
	testkit.Eventually(t, "the result", func() bool { return len(results) > 0 })
	result := <-results
	hash := result.Hash
	if !result.Ended || result.Ticks != 20 || result.Outcome == "" || first.Hash != hash || second.Hash != hash || len(result.Players) != 2 {
		t.Fatalf("the result is %+v, and the players have %+v and %+v", result, first, second)
	}
	for _, p := range result.Players {
		if p.Account != "id-"+p.Name || p.Rating != 1500 {
			t.Errorf("the result has the player %+v", p)
		}
	}
	if verdict, err := tool(ctx, "replay", "verify", "--strict", replay).Output(); err != nil || !bytes.Contains(verdict, []byte(hash)) {
		t.Errorf("%v\n%s", err, verdict)
	}

	if runtime.GOOS == "windows" {
		return // It has no SIGTERM.
	}
	if err := errors.Join(worker.Process.Signal(syscall.SIGTERM), worker.Wait()); err != nil {
		t.Errorf("%v\n%s", err, worker.Stderr)
	}
}

func TestRelayedBotsAndASpectatorOutliveTheirNode(t *testing.T) {
	if !testkit.Soak() {
		t.Skip("the match must last through a failover and a spectator's entry; set ISOTICK_SOAK")
	}
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	nats := natstest.Start(t, 3)
	var nodes [3]*hostProcess
	var urls [3]string
	for i := range nodes {
		nodes[i], urls[i] = startDaemon(ctx, t, "serve", "--listen", "127.0.0.1:0", "--countdown", "0", "--nats", nats.URL())
	}
	const seconds = 10
	flags := []string{"--room", "A", "--relay-only", "--seconds", fmt.Sprint(seconds), "--timeout", "1m"}
	all := append([]string{"--lobby", urls[0], "--lobby", urls[1], "--lobby", urls[2]}, flags...)
	players := []*botProcess{startBot(ctx, t, all...), startBot(ctx, t, all...)}
	// The room's home is the node that relays, and 30 kB is well past the handshakes.
	var home *hostProcess
	testkit.Eventually(t, "the relayed match", func() bool {
		for _, node := range nodes {
			if node.shows(t, "/metrics", `(?m)^isotick_relay_bytes_total [3-9]\d{4}$|^isotick_relay_bytes_total \d{6}`) {
				home = node
			}
		}
		return home != nil
	})
	if err := home.Process.Kill(); err != nil || home.Wait() == nil {
		t.Fatalf("it was not killed: %v", err)
	}

	testkit.Eventually(t, "another node to take the room over", func() bool {
		return slices.ContainsFunc(nodes[:], func(node *hostProcess) bool {
			return node != home && node.shows(t, "/metrics", `(?m)^isotick_lobby_adopted_rooms_total 1$`)
		})
	})
	spectator := startBot(ctx, t, append(all, "--spectate")...)
	first := players[0].result(t)
	for _, res := range []botResult{first, players[1].result(t), spectator.result(t)} {
		if res.Ticks != 60*seconds || res.Hash != first.Hash || len(res.Dropped) > 0 {
			t.Errorf("one has %+v, and the first player %+v", res, first)
		}
	}
	if path := first.Paths[1] + first.Paths[2]; path != "relay" {
		t.Errorf("the path is %q", path)
	}
}
