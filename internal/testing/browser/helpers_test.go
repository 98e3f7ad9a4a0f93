package browser_test

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/netns"
	"github.com/isotick/isotick/internal/testing/testkit"
)

const (
	playerPackage = "github.com/isotick/isotick/internal/testing/browser/player"
	// Each browser has the page from its own machine, where it is a secure context without a certificate.
	pageAddress  = "127.0.0.1:8080"
	workerSecret = "the secret of the tests' workers"
)

func TestMain(m *testing.M) { netns.Main(m) }

// world is a network with a lobby.
type world struct {
	tb testing.TB
	*netns.Router
	lobby string
	homes int
}

// newWorld starts a lobby that lets the page in.
func newWorld(tb testing.TB, flags ...string) *world {
	internet := netns.New(tb)
	return startLobby(tb, internet, internet.Host(netns.Link{}, "198.51.100.1"), "198.51.100.1", append(flags, "--allow-origin", "http://"+pageAddress)...)
}

func startLobby(tb testing.TB, internet *netns.Router, host *netns.Host, ip string, flags ...string) *world {
	secretFile := filepath.Join(tb.TempDir(), "secret")
	testkit.OK(tb, os.WriteFile(secretFile, []byte(workerSecret), 0o600))
	address := ip + ":7780"
	host.Tool(append([]string{"serve", "--listen", address, "--countdown", "0", "--worker-secret-file", secretFile}, flags...)...).Await("listening")
	return &world{tb: tb, Router: internet, lobby: "-lobby=ws://" + address}
}

// home returns a machine behind a NAT of its own.
func (w *world) home(link netns.Link) *netns.Host {
	w.homes++
	n := string(rune('0' + w.homes))
	return w.NAT(link, netns.KeepPorts, "203.0.113."+n).Host(netns.Link{}, "192.168."+n+".2")
}

// player is a native process or a browser, which prints lines of the form "label: value;".
type player struct{ *netns.Process }

func (p player) says(label string) string {
	value, _, _ := strings.Cut(p.Await(label+": "), ";")
	return value
}

func (w *world) native(host *netns.Host, args ...string) player {
	cmd := exec.Command(netns.Build(w.tb, playerPackage), append(args, w.lobby)...)
	cmd.Env = append(os.Environ(), "ISOTICK_WORKER_SECRET="+workerSecret, "TMPDIR="+w.tb.TempDir())
	return player{host.StartCommand(cmd)}
}

func (w *world) emulated(host *netns.Host, args ...string) player {
	program := netns.Build(w.tb, playerPackage, "GOARCH=arm64")
	return player{host.StartCommand(exec.Command("qemu-aarch64-static", append([]string{program, w.lobby}, args...)...))}
}

// browser opens the page in a new Chromium. The stories are in testdata/index.html.
func (w *world) browser(host *netns.Host, story string, args ...string) player {
	w.servePage(host)
	query := url.Values{"story": {story}, "arg": append(args, w.lobby)}
	profile, err := os.MkdirTemp("", "isotick-chromium")
	testkit.OK(w.tb, err)
	w.tb.Cleanup(func() { _ = os.RemoveAll(profile) }) // The browser's helpers may outlive it by a moment, and still write there.
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-port=0", "--user-data-dir="+profile, "--enable-logging=stderr",
		"--no-sandbox", // The tests run as root, for their namespaces.
		"--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-popup-blocking", "http://"+pageAddress+"/?"+query.Encode())
	cmd.Env = append(os.Environ(), "TMPDIR="+profile)
	return player{host.StartCommand(cmd)}
}

func (w *world) servePage(host *netns.Host) {
	goRoot := strings.TrimSpace(string(testkit.Must(exec.Command("go", "env", "GOROOT").Output())))
	files := map[string]string{
		"/":             "testdata/index.html",
		"/wasm_exec.js": filepath.Join(goRoot, "lib", "wasm", "wasm_exec.js"),
		"/player.wasm":  netns.Build(w.tb, playerPackage, "GOOS=js", "GOARCH=wasm"),
	}
	var listener net.Listener
	host.Do(func() (err error) {
		listener, err = net.Listen("tcp", pageAddress)
		return err
	})
	web := &http.Server{Handler: http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { http.ServeFile(out, r, files[r.URL.Path]) })}
	go func() { _ = web.Serve(listener) }()
	w.tb.Cleanup(func() { _ = web.Close() })
}

// wantHash checks that all end on one hash, which each has verified against its replay.
func wantHash(tb testing.TB, players ...player) {
	tb.Helper()
	for _, p := range players {
		if got, want := p.says("hash"), players[0].says("hash"); got != want {
			tb.Errorf("one player ends on %s and another on %s", want, got)
		}
	}
}

func wantSaid(tb testing.TB, label, want string, players ...player) {
	tb.Helper()
	for _, p := range players {
		if got := p.says(label); got != want {
			tb.Errorf("%s: got %s, want %s", label, got, want)
		}
	}
}
