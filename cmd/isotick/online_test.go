package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestMain(m *testing.M) {
	if os.Getenv("ISOTICK_BE_THE_TOOL") != "" {
		main()
	}
	os.Exit(m.Run())
}

// tool is this test's binary, run as isotick.
func tool(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env = append(os.Environ(), "ISOTICK_BE_THE_TOOL=1")
	cmd.Stderr = new(bytes.Buffer)
	return cmd
}

func TestServerAndTwoPlayersAsProcesses(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	server := tool(ctx, "serve", "--listen", "127.0.0.1:0", "--json")
	out, err := server.StdoutPipe()
	testkit.OK(t, err)
	testkit.OK(t, server.Start())
	t.Cleanup(func() {
		cancel()
		_ = server.Wait() // canceling the context kills the server
	})
	var where struct{ URL string }
	testkit.OK(t, json.NewDecoder(out).Decode(&where))

	for _, c := range []struct {
		path  string
		flags []string
		ticks int
	}{{"direct", nil, 30}, {"relay", []string{"--relay-only", "--game", "skirmish", "--units", "50"}, 10}} {
		t.Run(c.path, func(t *testing.T) {
			t.Parallel()
			var players [2]*exec.Cmd
			var outputs [2]bytes.Buffer
			for i := range players {
				args := []string{"play", "--lobby", where.URL, "--room", c.path, "--seconds", "0.5", "--json"}
				players[i] = tool(ctx, append(args, c.flags...)...)
				players[i].Stdout = &outputs[i]
				testkit.OK(t, players[i].Start())
			}
			var results [2]struct {
				Peer, Ticks int
				Hash        string
				Paths       map[int]string
				Dropped     []int
			}
			for i, p := range players {
				r := &results[i]
				if err := errors.Join(p.Wait(), json.Unmarshal(outputs[i].Bytes(), r)); err != nil {
					t.Fatalf("%v\n%s", err, p.Stderr)
				}
				agrees := r.Ticks == c.ticks && r.Hash != "" && r.Hash == results[0].Hash
				other := 3 - r.Peer
				if !agrees || r.Paths[other] != c.path || len(r.Dropped) > 0 {
					t.Errorf("%+v\n%s", results, p.Stderr)
				}
			}
		})
	}
}
