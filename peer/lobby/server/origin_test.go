package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func fromPage(origin string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "http://lobby.test:7780/", nil)
	r.Header.Set("Origin", origin)
	return r
}

func TestOnlyTheOriginsThatAreNamedAreLetIn(t *testing.T) {
	for _, c := range []struct{ allowed, in, out string }{
		{"", "http://lobby.test:7780", "http://lobby.test:7781 https://example.org null"},
		{"https://example.org", "https://example.org", "http://example.org https://example.org:8443 https://a.example.org https://example.org.test"},
		{"HTTPS://Example.org:443/", "https://example.org", "https://example.com"},
		{"http://localhost:8080 http://[::1]:8080", "http://localhost:8080 http://[::1]:8080", "http://localhost http://127.0.0.1:8080"},
		{"https://*.example.org", "https://a.example.org https://a.b.example.org", "https://example.org https://anexample.org http://a.example.org"},
		{"https://bücher.example", "https://xn--bcher-kva.example", "https://bucher.example"},
		{"*", "https://example.org null", ""},
	} {
		list := testkit.Must(parseOrigins(strings.Fields(c.allowed)))
		for origin := range strings.FieldsSeq(c.in) {
			if err := list.check(fromPage(origin)); err != nil {
				t.Errorf("with %q: %v", c.allowed, err)
			}
		}
		for origin := range strings.FieldsSeq(c.out) {
			if err := list.check(fromPage(origin)); err == nil || !strings.Contains(err.Message, "--allow-origin") {
				t.Errorf("with %q, %s gets %v", c.allowed, origin, err)
			}
		}
	}
}

func TestWhatIsNoOriginIsRefusedAtTheStart(t *testing.T) {
	for _, text := range []string{"", "example.org", "localhost:8080", "https://example.org/game", "wss://example.org", "https://a*.org", "https://me@example.org"} {
		if _, err := New(Options{AllowOrigins: []string{text}}); err == nil || !strings.Contains(err.Error(), "is not an origin") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAnotherClientOnAForeignPageGetsNoWebSocket(t *testing.T) {
	run(t, Options{}, func(t *testing.T, w *world) {
		answer := httptest.NewRecorder()
		w.ServeHTTP(answer, fromPage("https://example.org"))
		equal(t, "the status", answer.Code, http.StatusForbidden)
		equal(t, "the flag being named", strings.Contains(answer.Body.String(), "--allow-origin https://example.org"), true)
	})
}
