package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/isotick/isotick/examples/play/internal/lobbytest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

var smallClient = client{wasm: bytes.Repeat([]byte("\x00asm"), 100), runtime: []byte("// the runtime")}

func buildSmall(context.Context) (client, error) { return smallClient, nil }

// start runs the command until the test ends, and returns the link that it prints.
func start(t *testing.T) (link string) {
	printed, out := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		stopped <- run(t.Context(), options{listen: "127.0.0.1:0"}, buildSmall, out)
		_ = out.Close()
	}()
	t.Cleanup(func() { testkit.OK(t, <-stopped) })
	defer func() { _ = printed.Close() }()
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "http://127.0.0.1:") {
			return line
		}
	}
	t.Fatal("no link was printed")
	return ""
}

func get(t *testing.T, address, knownVersion string) (status int, version string, body []byte) {
	request := testkit.Must(http.NewRequest(http.MethodGet, address, nil))
	request.Header.Set("If-None-Match", knownVersion)
	response, err := http.DefaultClient.Do(request)
	testkit.OK(t, err)
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, response.Header.Get("ETag"), testkit.Must(io.ReadAll(response.Body))
}

func TestOnePortServesThePageAndALobby(t *testing.T) {
	link := start(t)
	_, _, page := get(t, link+"?join=K7QD", "")
	named := regexp.MustCompile(`"([\w.]+\?v=\w+)"`).FindAllSubmatch(page, -1)
	if len(named) != 4 {
		t.Fatalf("the page names %d files:\n%s", len(named), page)
	}
	for _, name := range named {
		status, version, _ := get(t, link+string(name[1]), "")
		again, _, _ := get(t, link+string(name[1]), version)
		if status != http.StatusOK || again != http.StatusNotModified {
			t.Errorf("%s: got %d, and for a reload %d", name[1], status, again)
		}
	}
	_, _, packed := get(t, link+programName, "")
	program := testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(bytes.NewReader(packed)))))
	if !bytes.Equal(program, smallClient.wasm) || !bytes.Contains(page, fmt.Appendf(nil, `data-size="%d"`, len(packed))) {
		t.Errorf("the program of %d bytes is not the one that was built, or the page has another size", len(packed))
	}
	if status, _, _ := get(t, link+"go.mod", ""); status != http.StatusNotFound {
		t.Errorf("a file that is not the site's gives %d", status)
	}
	room := lobbytest.Enter(t, lobby.Config{Server: strings.Replace(link, "http", "ws", 1), Game: "duel", Room: "K7QD"})
	if code := room.State().Code; code != "K7QD" {
		t.Errorf("the room is %q", code)
	}
}

func TestOutWritesTheSiteWithItsLobbyAsText(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "site")
	o := testkit.Must(parse([]string{"--out", folder, "--lobby", `wss://lobby.example/"><script>`}, io.Discard))
	var printed strings.Builder
	testkit.OK(t, run(t.Context(), o, buildSmall, &printed))
	page := testkit.Must(os.ReadFile(filepath.Join(folder, "index.html")))
	if !bytes.Contains(page, []byte(`data-lobby="wss://lobby.example/&#34;&gt;&lt;script&gt;"`)) {
		t.Errorf("the page is\n%s", page)
	}
	if got := testkit.Must(os.ReadFile(filepath.Join(folder, "wasm_exec.js"))); !bytes.Equal(got, smallClient.runtime) {
		t.Errorf("the runtime is %q", got)
	}
	if !strings.Contains(printed.String(), "--allow-origin") {
		t.Errorf("it printed %q", printed.String())
	}
}

func TestATakenPortIsReportedBeforeTheBuild(t *testing.T) {
	taken := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = taken.Close() }()
	failing := func(context.Context) (client, error) { return client{}, errors.New("it does not compile") }
	for address, want := range map[string]string{taken.Addr().String(): "with --listen", "127.0.0.1:0": "does not compile"} {
		err := run(t.Context(), options{listen: address}, failing, io.Discard)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}

func TestBadFlagsNameTheRemedy(t *testing.T) {
	for args, want := range map[string]string{
		"--port 80":                             "--help lists",
		"site":                                  "use --out",
		"--out site --listen 127.0.0.1:0":       "leave out --listen",
		"--lobby wss://lobby.example":           "add --out",
		"--out site --lobby lobby.example":      "write it as wss://",
		"--out site --lobby wss://a:b@.example": "no password",
	} {
		_, err := parse(strings.Fields(args), io.Discard)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
