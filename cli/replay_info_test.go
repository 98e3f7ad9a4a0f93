package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/quicnet"
)

func TestInfoOfAnEventfulMatch(t *testing.T) {
	g := tally
	g.Name = "evil\x1b[2J\nfile"
	var file bytes.Buffer
	sim, err := kernel.New(g, kernel.Match{Seats: 2, Options: []byte("999")})
	if err != nil {
		t.Fatal(err)
	}
	rec, err := recorder.New(&file, g, sim, recorder.Meta{})
	for tick := 0; tick < 30 && err == nil; tick++ {
		sim.SetPresent(1, tick < 5 || tick >= 12)
		sim.Step(nil)
		write := rec.Tick
		if tick == 20 {
			sim.State().Sum = 77
			write = rec.Repair
		}
		err = write([][]byte{{0}, {0}}, sim, sim.Hash())
	}
	path := filepath.Join(t.TempDir(), "a.replay")
	if err := errors.Join(err, rec.Close()); err != nil {
		t.Fatal(err)
	}
	expect := func(code int, args string, wants ...string) {
		t.Helper()
		if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		got := cli.Run(t.Context(), append(strings.Fields(args), path), &out, &out) // a tool with no game
		for _, want := range wants {
			if text := strings.Join(strings.Fields(out.String()), " "); got != code || !strings.Contains(text, want) {
				t.Errorf("%s gave code %d and lacks %q: %s", args, got, want, &out)
			}
		}
	}
	expect(0, "replay info", `"evil\x1b[2J\nfile"`, "drop seat 1 on tick 5 join seat 1 on tick 12", "after ticks 20", "30 ticks", "closed")
	expect(0, "replay state --tick 21", "Sum = 77")
	expect(1, "replay state --tick 22", "--tick 21 is a keyframe")
	file.Bytes()[file.Len()-30] ^= 1
	expect(1, "replay info", "21 ticks", "damaged from byte")
}

func TestInfoShowsWhatPlayersWroteAsText(t *testing.T) {
	const evil = "=cmd()\x1b[2J\u009b\u202e\t<script>\nending     forged"
	listing := replayfile.Listing{
		Names: []string{"Åsa", evil}, Date: time.Date(2027, 3, 4, 5, 6, 7, 0, time.UTC), Result: evil, Notes: map[string]string{evil: evil},
	}
	var file bytes.Buffer
	sim := testkit.Must(kernel.New(tally, kernel.Match{Seats: 2, Options: []byte("9")}))
	rec := testkit.Must(recorder.New(&file, tally, sim, recorder.Meta{Listing: listing}))
	testkit.OK(t, rec.Message(replayfile.Message{From: 2, FromSeat: 1, ToSeat: -1, Data: []byte(evil)}))
	for range 1010 {
		testkit.OK(t, rec.Message(replayfile.Message{From: 9, To: 1, FromSeat: -1, Data: []byte{0xff}}))
	}
	testkit.OK(t, rec.Close())
	dir := t.TempDir()
	path := filepath.Join(dir, "a.replay")
	testkit.OK(t, os.WriteFile(path, file.Bytes(), 0o600))

	run := func(args ...string) string {
		t.Helper()
		var out strings.Builder
		code := cli.Run(t.Context(), append([]string{"replay"}, args...), &out, &out)
		drivesTerminal := strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
		if code != 0 || drivesTerminal || strings.Contains(out.String(), "\nending     forged") || strings.Contains(out.String(), "\ufffd") {
			t.Errorf("%v gave code %d and %q", args, code, &out)
		}
		return out.String()
	}
	text := run("info", path)
	for _, want := range []string{
		"2027-03-04 05:06:07 UTC", "seat 0: Åsa", `seat 1: "=cmd()\x1b`, `result     "=cmd()`, `note       "=cmd()`,
		`from peer 2 (seat 1) to everyone: "=cmd()`, `from peer 9 to peer 1 (seat 0): "\xff"`, "and 991 more messages",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("there is no %q in:\n%s", want, text)
		}
	}
	if table := run("info", dir); strings.Count(table, "\n") != 2 || !strings.Contains(table, "2027-03-04 05:06") {
		t.Errorf("the table is:\n%s", table)
	}
	if script := run("export", path); strings.Contains(script, "cmd()") {
		t.Errorf("a spreadsheet would get:\n%s", script)
	}

	var one struct {
		replayfile.Listing
		Messages []struct{ Text string }
	}
	var several struct{ Replays []replayfile.Listing }
	testkit.OK(t, json.Unmarshal([]byte(run("info", "--json", path)), &one))
	testkit.OK(t, json.Unmarshal([]byte(run("info", "--json", path, dir)), &several))
	if !reflect.DeepEqual(one.Listing, listing) || !reflect.DeepEqual(several.Replays, []replayfile.Listing{listing}) {
		t.Errorf("the JSON has %+v, and in a list %+v", one.Listing, several.Replays)
	}
	if len(one.Messages) != 1000 || one.Messages[0].Text != evil || one.Messages[1].Text != "" {
		t.Errorf("the JSON has %d messages", len(one.Messages))
	}
}

func TestHostNamesPlayersAfterTheirKeys(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	keyFile, keysFile := filepath.Join(dir, "ann.key"), filepath.Join(dir, "keys")
	ann := testkit.Must(quicnet.LoadOrCreateIdentity(keyFile)).Fingerprint().String()
	testkit.OK(t, os.WriteFile(keysFile, []byte("\uFEFF"+strings.ToUpper(ann)+"\tAnn Lee # owes a match\r\n"), 0o600))
	h := startHost(t, tallyWithBots, "--seconds", "0.5", "--wait-for", "1", "--keys", keysFile, "--out", dir)
	h.join("--identity", keyFile)
	if code := h.exit(); code != 0 {
		t.Fatalf("exit code %d:\n%s", code, &h.stderr)
	}
	info := launch(t, tallyWithBots, "replay", "info", "--json", h.Replay)
	info.exit()
	var got replayfile.Listing
	testkit.OK(t, json.Unmarshal([]byte(info.stdout.String()), &got))
	if !reflect.DeepEqual(got.Names, []string{"Ann Lee", ""}) || got.Date.IsZero() || !strings.HasPrefix(got.Result, "counting") {
		t.Errorf("the listing is %+v", got)
	}
}

func TestPlayNamesTheMembersOfItsRoom(t *testing.T) {
	t.Parallel()
	server := launch(t, tallyWithBots, "serve", "--listen", "127.0.0.1:0", "--countdown", "1ms", "--json")
	server.await(server.stdout.String, "}")
	var where struct{ URL string }
	testkit.OK(t, json.Unmarshal([]byte(server.stdout.String()), &where))
	dir := t.TempDir()
	play := func(name string) *command {
		return launch(t, tallyWithBots, "play", "--lobby", where.URL, "--room", "FRIDAY", "--seconds", "0.1", "--name", name, "--out", dir)
	}
	ann := play("Ann")
	ann.says("1 of 2")
	if bob := play("Bob"); bob.exit() != 0 || ann.exit() != 0 {
		t.Fatalf("%s%s", &ann.stderr, &bob.stderr)
	}
	list := launch(t, tallyWithBots, "replay", "info", dir)
	if list.exit() != 0 || strings.Count(list.stdout.String(), " Ann, Bob ") != 2 {
		t.Errorf("%s%s", &list.stdout, &list.stderr)
	}
}
