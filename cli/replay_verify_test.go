package cli_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/isotick/isotick/cli"
)

// Exit code 0 must mean that something was checked, wherever a crash cut the file.
func TestVerifyPassesNoCutFileWithoutATick(t *testing.T) {
	dir := t.TempDir()
	game := cli.NewGame(tally).WithDemo(tallyDemo(2))
	var out bytes.Buffer
	args := []string{"demo", "--seconds=0.02", "--latency=0", "--loss=0", "--out", dir}
	if code := cli.Run(t.Context(), args, &out, &out, game); code != 0 {
		t.Fatal(&out)
	}
	file := filepath.Join(dir, "tally-1-peer1.replay")
	info, err := os.Stat(file)
	if err != nil {
		t.Fatal(err)
	}
	for size := info.Size(); size >= 0; size-- {
		out.Reset()
		if err := os.Truncate(file, size); err != nil {
			t.Fatal(err)
		}
		code := cli.Run(t.Context(), []string{"replay", "verify", "--json", file}, &out, io.Discard, game)
		var res struct{ Replays [1]struct{ Ticks int } }
		if err := json.Unmarshal(out.Bytes(), &res); err != nil {
			t.Fatal(err)
		}
		want := 0
		if res.Replays[0].Ticks == 0 {
			want = 125
		}
		if code != want {
			t.Fatalf("cut to %d bytes, the exit code is %d and not %d: %s", size, code, want, &out)
		}
	}
}
