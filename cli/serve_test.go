package cli_test

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// serveCertificate writes httptest's certificate for 127.0.0.1, and returns the flags for it and a client that trusts it.
func serveCertificate(t *testing.T) ([]string, *http.Client) {
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	var flags []string
	for flag, block := range map[string]*pem.Block{
		"--tls-cert": {Type: "CERTIFICATE", Bytes: source.Certificate().Raw},
		"--tls-key":  {Type: "PRIVATE KEY", Bytes: key},
	} {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
		flags = append(flags, flag, path)
	}
	return flags, source.Client()
}

func TestServeSaysWhereItListensAndStopsGracefully(t *testing.T) {
	for _, scheme := range []string{"ws", "wss"} {
		t.Run(scheme, func(t *testing.T) {
			args := []string{"serve", "--listen", "127.0.0.1:0", "--json"}
			client := http.DefaultClient
			if scheme == "wss" {
				var flags []string
				flags, client = serveCertificate(t)
				args = append(args, flags...)
			}
			patience, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			ctx, interrupt := context.WithCancel(patience)
			defer interrupt()
			output, stdout := io.Pipe()
			var stderr strings.Builder
			exit := make(chan int, 1)
			go func() {
				exit <- cli.Run(ctx, args, stdout, &stderr)
				_ = stdout.Close()
			}()

			var where struct{ URL, Relay string }
			if err := json.NewDecoder(output).Decode(&where); err != nil {
				t.Fatal(err, stderr.String())
			}
			go func() { _, _ = io.Copy(io.Discard, output) }()
			if where.URL != scheme+"://"+where.Relay || strings.HasSuffix(where.URL, ":0") {
				t.Fatalf("it listens on %+v", where)
			}
			conn, _, err := websocket.Dial(patience, where.URL, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial owns it
			if err != nil {
				t.Fatal(err)
			}
			var first, last protocol.Event
			if err := wsjson.Read(patience, conn, &first); err != nil || first.Challenge == nil {
				t.Fatalf("the first event is %+v, with error %v", first, err)
			}
			interrupt()
			if err := wsjson.Read(patience, conn, &last); err != nil || last.Error == nil || last.Error.Code != protocol.Stopping {
				t.Fatalf("the last event is %+v, with error %v", last, err)
			}
			_ = conn.CloseNow()
			if code := <-exit; code != 0 || !strings.Contains(stderr.String(), `"msg":"stopping"`) {
				t.Fatalf("exit code %d, and stderr:\n%s", code, &stderr)
			}
		})
	}
}

func TestServeNamesWhatIsWrong(t *testing.T) {
	t.Setenv("ISOTICK_TURN_SECRET", "")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	for _, c := range []struct {
		flags, want string
		code        int
	}{
		{"--listen 7780", "HOST:PORT", 2},
		{"--listen 127.0.0.1:70000", "HOST:PORT", 2},
		{"--listen " + taken.Addr().String(), "another address with --listen", 1},
		{"--tls-cert a.pem", "give both", 2},
		{"--tls-cert missing.pem --tls-key missing.pem", "missing.pem", 1},
		{"--public-address lobby.test", "an IP address", 2},
		{"--relay-ports 5000", "a range", 2},
		{"--relay-ports 9-8", "lowest first", 2},
		{"--relay-allow 10.0.0.1", "a network", 2},
		{"--no-relay --relay-ports 1-2", "--no-relay", 2},
		{"--ice-server turn:127.0.0.1:3478", "ISOTICK_TURN_SECRET", 2},
		{"--proxied", "--relay-listen", 2},
		{"--proxied --relay-listen localhost:0", "--relay-listen", 2},
		{"--proxied --relay-listen :0", "--public-address", 2},
		{"--proxied --relay-listen :0 --public-address 127.0.0.1", "--public-address", 2},
		{"--max-rooms -1", "--max-rooms", 2},
		{"--max-allocations-per-address -1", "--max-allocations-per-address must", 2},
		{"--max-rate 0", "--max-rate", 2},
		{"--log-level loud", "debug, info", 2},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		cancel() // so that a server which starts by mistake stops
		var stdout, stderr strings.Builder
		code := cli.Run(ctx, strings.Fields("serve --listen 127.0.0.1:0 "+c.flags), &stdout, &stderr)
		if code != c.code || stdout.Len() > 0 || !strings.Contains(stderr.String(), c.want) {
			t.Errorf("%s: exit code %d, stdout %q, stderr %q", c.flags, code, &stdout, &stderr)
		}
	}
}
