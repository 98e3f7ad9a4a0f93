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
)

// vetModule enters a module whose kernel is only the Game type, so that no standard package needs loading.
func vetModule(t *testing.T, step string) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("vet needs the go command")
	}
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"go.mod":         "module github.com/isotick/isotick\ngo 1.26\n",
		"kernel/game.go": "package kernel\ntype Game[S, I any] struct{ Step func() }\n",
		"game.go": "package game\nimport \"github.com/isotick/isotick/kernel\"\nvar n int\n" +
			"var Game = kernel.Game[int, int]{Step: func() {\n" + step + "\n}}\n",
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestVetExitCodes(t *testing.T) {
	for _, c := range []struct {
		step, output string
		code         int
	}{
		{"_ = n", "", 0},
		{"n++", "game.go:5:1: writes to package variable game.n (Step)", 1},
		{"missing()", "undefined: missing", 125},
	} {
		t.Run(c.step, func(t *testing.T) {
			vetModule(t, c.step)
			var out bytes.Buffer
			if code := cli.Run(t.Context(), []string{"vet"}, &out, &out); code != c.code || !strings.Contains(out.String(), c.output) {
				t.Errorf("exit code %d and %q, want %d and %q", code, &out, c.code, c.output)
			}
		})
	}
}

func TestVetPrintsFindingsAsJSON(t *testing.T) {
	vetModule(t, "n++")
	var stdout, stderr bytes.Buffer
	cli.Run(t.Context(), []string{"vet", "--json", "."}, &stdout, &stderr)
	var got struct {
		OK       bool
		Findings []struct {
			File, Rule string
			Line       int
		}
	}
	if err := json.Unmarshal(stdout.Bytes(), &got); err != nil || got.OK || len(got.Findings) != 1 {
		t.Fatalf("got %s, %v; want one finding", &stdout, err)
	}
	if f := got.Findings[0]; f.File != "game.go" || f.Line != 5 || f.Rule != "outside-state" {
		t.Errorf("got %+v", f)
	}
}

func TestToolWorksAsGoVetsVettool(t *testing.T) {
	vetModule(t, "n++")
	tool, err := exec.LookPath("isotick") // TestMain provides it
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "go", "vet", "-vettool="+tool, ".").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "game.go:5:1: writes to package variable game.n") {
		t.Errorf("got %q, %v; want the finding", out, err)
	}
}
