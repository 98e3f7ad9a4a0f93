package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// tallySource stands for the source of tally. Its kernel is a stub, so that no standard package needs loading.
var tallySource = map[string]string{
	"go.mod": "module github.com/isotick/isotick\ngo 1.26\n",
	"kernel/game.go": `package kernel
type Game[S, I any] struct { Name, Version string; Step func(*S, *Frame[I]) }
type Frame[I any] struct{}
func (*Frame[I]) Mark(string) {}
`,
	"game.go": strings.ReplaceAll(`package game
import "github.com/isotick/isotick/kernel"
type state struct { Sum uint64; Limit int64 }
var clock uint64
var Game = kernel.Game[state, uint8]{Name: "tally", Version: "1", Step: func(s *state, f *kernel.Frame[uint8]) {
	f.Mark("count")
	s.Sum++ // </td><script>alert(1)</script>
	clock++
	s.Sum += clock
}}
`, "\n", "\r\n"),
	"README": "Tally",
}

// shippedTally is a checkout of tallySource with a capture of a desync in it.
type shippedTally struct {
	*testing.T
	capture *desync.Capture
}

func (t shippedTally) write(name, text string) {
	testkit.OK(t, os.MkdirAll(filepath.Dir(name), 0o777))
	testkit.OK(t, os.WriteFile(name, []byte(text), 0o666))
}

func (t shippedTally) commit() string {
	var out []byte
	for _, command := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -q --no-gpg-sign -m t", "rev-parse HEAD"} {
		var err error
		out, err = exec.CommandContext(t.Context(), "git", strings.Fields(command)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v: %s", command, err, out)
		}
	}
	return strings.TrimSpace(string(out))
}

func (t shippedTally) builtAs(program, platform string) {
	for i := range capture.Of(t.capture).Sides {
		capture.Of(t.capture).Sides[i].Build = capture.Build{Go: "go1.26.0", Platform: platform, Program: program}
	}
	var file bytes.Buffer
	_, err := t.capture.WriteTo(&file)
	testkit.OK(t, err)
	t.write("c", file.String())
}

// expect runs bisect with a tool that holds no game.
func (t shippedTally) expect(args string, code int, want ...string) string {
	t.Helper()
	var out bytes.Buffer
	if got := cli.Run(t.Context(), strings.Fields("bisect c "+args), &out, &out); got != code {
		t.Errorf("%s: exit code %d, want %d: %s", args, got, code, &out)
	}
	for _, part := range want {
		if !strings.Contains(out.String(), part) {
			t.Errorf("%s: %q is not in\n%s", args, part, &out)
		}
	}
	return out.String()
}

func shipTally(t *testing.T) shippedTally {
	for _, program := range []string{"go", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
	t.Chdir(t.TempDir())
	var out bytes.Buffer
	demo := strings.Fields("demo --desync --seconds 0.2 --latency 0 --loss 0")
	if cli.Run(t.Context(), demo, &out, &out, cli.NewGame(tally).WithDemo(tallyDemo(2))) != 0 {
		t.Fatal(&out)
	}
	file, err := os.ReadFile("tally-1.capture")
	testkit.OK(t, err)
	shipped := shippedTally{T: t}
	shipped.capture, err = desync.ReadCapture(bytes.NewReader(file))
	testkit.OK(t, err)
	for name, text := range tallySource {
		shipped.write(name, text)
	}
	shipped.builtAs("tally (devel)", "")
	return shipped
}

func TestBisectShowsTheSourceAsTextJSONAndAPage(t *testing.T) {
	shipped := shipTally(t)
	shipped.expect("--source ./...", 0, "first difference on tick 20", "\nlines for Sum in ",
		"  game.go:8: outside-state: writes to package variable game.clock", "\n      clock++\n  game.go:7: game writes it\n")

	var got struct {
		Source struct {
			Build  string
			Fields []struct {
				Lines []struct {
					Line       int
					Kind, Code string
				}
			}
		}
	}
	testkit.OK(t, json.Unmarshal([]byte(shipped.expect("--source . --json", 0)), &got))
	if lines := got.Source.Fields[0].Lines; got.Source.Build != "unknown" || lines[0].Kind != "finding" || lines[2].Code != "s.Sum += clock" {
		t.Errorf("got %+v", got)
	}

	page := shipped.expect("--source . --html -", 0, "&lt;/td&gt;&lt;script&gt;alert(1)",
		"<tr class=\"fault\"><th scope=\"row\">8</th><td>\tclock&#43;&#43;</td>", "names no commit")
	if strings.Contains(page, "<script>alert") {
		t.Error("the page runs a comment of the game's")
	}

	shipped.write("view/view.go", "package view\nvar _ = missing\n")
	shipped.expect("--source ./...", 0, "game.go:8", "packages that do not build were left out")
	shipped.expect("--source ./view", 125, "first difference on tick 20", "undefined: missing")
	shipped.expect("--source ./kernel", 125, "first difference on tick 20", "the source makes no kernel.Game")
	shipped.expect("--source --json", 2, "--source needs the game's packages")
	shipped.expect("--source=", 2, "--source needs the game's packages")
	shipped.expect("--tags x", 2, "add --source")
}

func TestBisectSaysWhetherTheSourceIsOfTheCapturedBuild(t *testing.T) {
	shipped := shipTally(t)
	const search = "--source . --json"
	shipped.builtAs("tally (devel) "+strings.Repeat("a", 40), "")
	shipped.expect(search, 0, `"build": "unknown"`, "git cannot read the history")
	commit := shipped.commit()
	shipped.expect(search, 0, `"build": "unknown"`, "is of aaaaaaaaaaaa, which the repository", "fetch it")
	shipped.builtAs("tally (devel) "+commit+" (modified)", "")
	shipped.expect(search, 0, `"build": "unknown"`, "changes that were not committed")

	// A later commit is as good if it leaves the simulation alone.
	shipped.write("README", "Tally, a game")
	shipped.write("game_test.go", "package game\n")
	shipped.commit()
	shipped.builtAs("tally v0.0.0-20260101000000-"+commit[:12], "")
	shipped.expect(search, 0, `"build": "same"`, `"warnings": []`)

	shipped.write("game.go", "\n"+tallySource["game.go"])
	shipped.write("rules_plan9.go", "package game\n")
	shipped.builtAs("tally v1.0.0 "+commit, "plan9/amd64 GOAMD64=v1")
	shipped.expect(search, 0, `"build": "differs"`, "the source differs in game.go, rules_plan9.go", "set GOOS=plan9")
}
