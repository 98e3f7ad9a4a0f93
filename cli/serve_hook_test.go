package cli

import (
	"errors"
	"io"
	"log/slog"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby/server"
)

const testSecret = "a secret of some length"

func startHook(t *testing.T, handler http.HandlerFunc) (*hook, *httptest.Server) {
	t.Setenv(hookSecretVariable, testSecret+"\n")
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return testkit.Must(newHook("hook", web.URL+"/check?key=hidden")), web
}

func TestTheAuthHooksAnswerDecides(t *testing.T) {
	for _, c := range []struct {
		status          int
		body            string
		account         server.Account
		denial, failure string
	}{
		{status: 200, body: `{"id":"7","rating":1500,"name":"Ann"}` + "\n", account: server.Account{ID: "7", Rating: 1500, Name: "Ann"}},
		{status: 200, body: `{}`},
		{status: 403, body: "your ticket\nhas expired\n", denial: "your ticket has expired"},
		{status: 401, denial: "denied"},
		{status: 403, body: "<html><body>Forbidden</body></html>", denial: "denied"},
		{status: 403, body: strings.Repeat("é", 1<<20), denial: strings.Repeat("é", maxHookText/2)},
		{status: 200, failure: "not a JSON object"},
		{status: 200, body: `null`, failure: "it is null"},
		{status: 200, body: `{"error":"expired"}`, failure: `unknown field "error"`},
		{status: 200, body: `{} {}`, failure: "more follows"},
		{status: 200, body: `{}` + strings.Repeat(" ", maxHookAnswer), failure: "more than"},
		{status: 204, failure: "answers 204"},
		{status: 500, body: "down\n", failure: `answers 500: "down\n"`},
		{status: 307, failure: "redirects are not followed"},
	} {
		h, _ := startHook(t, func(w http.ResponseWriter, r *http.Request) {
			login := string(testkit.Must(io.ReadAll(r.Body)))
			if r.URL.Path != "/check" || r.Header.Get("Authorization") != "Bearer "+testSecret || !strings.Contains(login, `"ticket":"T"`) {
				t.Errorf("the hook got %s at %s, with %v", login, r.URL, r.Header)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		account, err := h.authenticate(t.Context(), server.Login{Ticket: "T"})
		denied := errors.Is(err, server.ErrDenied)
		switch {
		case c.failure != "":
			testkit.WantError(t, err, c.failure)
		case denied && err.Error() != c.denial, !denied && err != nil:
			t.Errorf("%d %.40q gives %v", c.status, c.body, err)
		}
		if account != c.account || denied != (c.denial != "") {
			t.Errorf("%d %.40q gives %+v and %v", c.status, c.body, account, err)
		}
	}
}

func TestAHooksErrorShowsOnlyItsHost(t *testing.T) {
	h, web := startHook(t, nil)
	web.Close()
	_, err := h.authenticate(t.Context(), server.Login{})
	if testkit.WantError(t, err, web.Listener.Addr().String()); strings.Contains(err.Error(), "hidden") {
		t.Errorf("the error is %v", err)
	}
}

func TestHalfAReplayIsNeverTakenForAWholeOne(t *testing.T) {
	broken := func() io.Reader {
		return io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	h, _ := startHook(t, func(w http.ResponseWriter, r *http.Request) {
		if r.ParseMultipartForm(1<<20) == nil {
			t.Error("the hook has read a whole form")
		}
		w.WriteHeader(http.StatusBadRequest)
	})
	testkit.WantError(t, h.deliver(t.Context(), server.Result{}, broken()), "the hook at")

	folder := testkit.Must(openResultFolder(t.TempDir()))
	testkit.WantError(t, folder.store(t.Context(), server.Result{MatchID: 7}, broken()), "7.replay")
	if files := testkit.Must(os.ReadDir(string(folder))); len(files) > 0 {
		t.Errorf("the folder has %v", files)
	}
}

func TestAResultThatTheHookRefusesIsAnError(t *testing.T) {
	h, _ := startHook(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "full", http.StatusInsufficientStorage) })
	testkit.WantError(t, h.deliver(t.Context(), server.Result{}, strings.NewReader("replay")), "507", "full")
}

func TestAReplayMayTakeLongerThanTheWebServersTimeouts(t *testing.T) {
	const size = 8 << 20
	h, _ := startHook(t, func(_ http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("replay")
		if err != nil || header.Size != size || header.Filename != "7.replay" || !strings.Contains(r.FormValue("result"), `"matchId":"7"`) {
			t.Errorf("the hook got %+v, %q and %v", header, r.FormValue("result"), err)
			return
		}
		_ = file.Close()
	})
	lobby := testkit.Must(server.New(server.Options{WorkerSecret: testSecret, OnResult: h.deliver}))
	defer func() { _ = lobby.Close() }()
	web := newWebServer(lobby, slog.New(slog.DiscardHandler))
	const timeout = 100 * time.Millisecond
	web.ReadHeaderTimeout, web.ReadTimeout, web.WriteTimeout = testkit.Patience, timeout, timeout
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = web.Serve(listener) }()
	defer func() { _ = web.Close() }()

	body, out := io.Pipe()
	form := multipart.NewWriter(out)
	replay := io.MultiReader(strings.NewReader(strings.Repeat("x", size)), pause(3*timeout))
	go func() { _ = out.CloseWithError(writeResultForm(form, server.Result{MatchID: 7}, replay)) }()
	request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+listener.Addr().String(), body))
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.Header.Set(protocol.ResultHeader, "1")
	request.Header.Set(protocol.SecretHeader, testSecret)
	response, err := http.DefaultClient.Do(request)
	testkit.OK(t, err)
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusNoContent {
		t.Errorf("the lobby answers %s", response.Status)
	}
}

// pause is an empty reader that takes its time.
type pause time.Duration

func (p pause) Read([]byte) (int, error) {
	time.Sleep(time.Duration(p))
	return 0, io.EOF
}
