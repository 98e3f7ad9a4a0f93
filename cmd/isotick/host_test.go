package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/quicnet"
)

// hostProcess is a running isotick host.
type hostProcess struct {
	*exec.Cmd
	Ticket, HTTP, Replay string
}

func startHost(ctx context.Context, t *testing.T, flags ...string) *hostProcess {
	t.Helper()
	h := &hostProcess{Cmd: tool(ctx, append([]string{"host", "--json", "--http", "127.0.0.1:0"}, flags...)...)}
	out := testkit.Must(h.StdoutPipe())
	testkit.OK(t, h.Start())
	if err := json.NewDecoder(out).Decode(h); err != nil {
		t.Fatalf("%v\n%s", errors.Join(err, h.Wait()), h.Stderr)
	}
	return h
}

// await waits until one of the host's pages matches a pattern.
func (h *hostProcess) await(t *testing.T, path, pattern string) {
	t.Helper()
	for !h.shows(t, path, pattern) {
		time.Sleep(20 * time.Millisecond)
	}
}

func (h *hostProcess) shows(t *testing.T, path, pattern string) bool {
	t.Helper()
	response, err := http.Get(h.HTTP + path)
	if err != nil {
		t.Fatalf("%s never showed %q: %v\n%s", path, pattern, errors.Join(err, h.Wait()), h.Stderr)
	}
	body, _ := io.ReadAll(response.Body)
	_ = response.Body.Close()
	return regexp.MustCompile(pattern).Match(body)
}

func freeUDPAddress(t *testing.T) string {
	socket := testkit.Must(net.ListenPacket("udp4", "127.0.0.1:0"))
	testkit.OK(t, socket.Close())
	return socket.LocalAddr().String()
}

func TestSuccessorFinishesTheMatchOfAKilledServer(t *testing.T) {
	t.Parallel()
	t.Run("hosted", func(t *testing.T) { killServer(t, "turf", 50, "--out", t.TempDir()) })
	t.Run("replicated", func(t *testing.T) { killServer(t, "hunt", 150) })
}

// killServer plays 2.5 seconds of a game, which are so many ticks, and kills the server partway through.
func killServer(t *testing.T, game string, ticks int, playFlags ...string) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	defer cancel()
	dir := t.TempDir()
	keyFile := filepath.Join(dir, "standby.key")
	successor := fmt.Sprintf("%v@%s", testkit.Must(quicnet.LoadOrCreateIdentity(keyFile)).Fingerprint(), freeUDPAddress(t))
	const timeout = "--timeout=2s"
	server := startHost(ctx, t, "--game", game, "--seats", "3", "--wait-for", "3", "--seconds", "2.5", "--listen", "127.0.0.1:0",
		"--token-file", filepath.Join(dir, "token"), "--successor", successor)
	standby := startHost(ctx, t, "--standby", server.Ticket, "--identity", keyFile, "--out", dir, timeout)
	standby.await(t, "/healthz", "ok: standing by")

	var players [3]*exec.Cmd
	var outputs [3]bytes.Buffer
	for i := range players {
		players[i] = tool(ctx, append([]string{"play", "--server", server.Ticket, "--json", timeout}, playFlags...)...)
		players[i].Stdout = &outputs[i]
		testkit.OK(t, players[i].Start())
	}
	server.await(t, "/metrics", `(?ms)^isotick_host_players 3$.*^isotick_host_tick \d\d+$`)
	if err := server.Process.Kill(); err != nil || server.Wait() == nil {
		t.Fatalf("it was not killed: %v", err)
	}

	if err := standby.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, standby.Stderr)
	}
	log := fmt.Sprint(standby.Stderr)
	for i, p := range players {
		var res struct {
			Server, Ticks int
			Seats         []int
			Hash          string
			Replica       struct{ Snapshots int }
		}
		if err := errors.Join(p.Wait(), json.Unmarshal(outputs[i].Bytes(), &res)); err != nil {
			t.Fatalf("%v\n%s%s", err, p.Stderr, log)
		}
		// The client of a replicated match has no hash, and has its own figures in place of one.
		ending := fmt.Sprintf(`"msg":"the match has ended","ticks":%d,"hash":"%s`, ticks, res.Hash)
		followed := res.Hash != "" || res.Replica.Snapshots > 0
		if res.Server != 2 || res.Ticks != ticks || !followed || len(res.Seats) != 1 || !strings.Contains(log, ending) {
			t.Errorf("%+v\n%s%s", res, p.Stderr, log)
		}
	}
	if verdicts, err := tool(ctx, "replay", "verify", standby.Replay).Output(); err != nil || !bytes.Contains(verdicts, fmt.Appendf(nil, "agrees: %d ticks", ticks)) {
		t.Errorf("%v\n%s", err, verdicts)
	}
}
