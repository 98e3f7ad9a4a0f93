package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// A player who found the folder unusable only after joining would leave the others waiting for a timeout.
func TestPlayChecksItsFolderBeforeItTakesASeat(t *testing.T) {
	lobby := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		t.Error("it went to the lobby")
		w.WriteHeader(http.StatusNotFound)
	}))
	defer lobby.Close()
	file := filepath.Join(t.TempDir(), "file")
	testkit.OK(t, os.WriteFile(file, nil, 0o600))
	var out strings.Builder
	args := []string{"play", "--lobby", "ws://" + lobby.Listener.Addr().String(), "--out", file}
	code := cli.Run(t.Context(), args, &out, &out, cli.NewGame(tally).WithDemo(tallyDemo(2)))
	if code != 1 || !strings.Contains(out.String(), "choose another with --out") {
		t.Errorf("exit code %d: %s", code, &out)
	}
}
