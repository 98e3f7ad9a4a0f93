package lobby_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/peer/lobby"
)

func wantNoSecret(t *testing.T, address, shown string) {
	t.Helper()
	_, err := lobby.Join(bounded(t), lobby.Config{Server: address, Game: "sum"})
	if err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), shown) {
		t.Errorf("%s: got %v, want an error with %q and no secret", address, err, shown)
	}
}

func TestAMalformedAddressIsShownWithoutItsSecrets(t *testing.T) {
	for address, shown := range map[string]string{
		"https://lobby.test/a?token=secret":     "https://lobby.test/a",
		"http://ada:secret@lobby.test#secret":   "http://lobby.test",
		"lobby.test:80?token=secret":            "lobby.test:80",
		"secret:secret@lobby.test":              "lobby.test",
		"ws://lobby.test:port/?token=secret":    "ws://lobby.test:port/",
		"ws://ada:secret%zz@lobby.test":         "ws://lobby.test",
		"ws://ada:secret?secret@lobby.test":     "ws://",
		"ws://ada:secret/secret@lobby.test":     "ws://lobby.test",
		"lobby.test?mail=a@b&token=secret":      "HOST:PORT",
		"lobby.test?token=secret&back=http://a": "lobby.test",
		"ws:///?token=secret":                   "ws:///",
	} {
		wantNoSecret(t, address, shown)
	}
}

func TestErrorsLeaveOutTheSecretsThatAServerRepeats(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"refuses": func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			http.Error(w, fmt.Sprintln(r.URL, r.FormValue("token"), password), http.StatusNotFound)
		},
		"redirects badly": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "http://[?"+r.URL.RawQuery)
			w.WriteHeader(http.StatusFound)
		},
		"speaks no HTTP": func(w http.ResponseWriter, r *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = fmt.Fprintln(conn, r.Method, r.URL)
				_ = conn.Close()
			}
		},
		"closes": func(w http.ResponseWriter, r *http.Request) {
			if conn, err := websocket.Accept(w, r, nil); err == nil {
				_ = conn.Close(websocket.StatusPolicyViolation, r.FormValue("token"))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			web := httptest.NewServer(handler)
			defer web.Close()
			wantNoSecret(t, "ws://ada:my-secret@"+web.Listener.Addr().String()+"/lobby?v=1&token=a%2Bsecret", "/lobby")
		})
	}
}
