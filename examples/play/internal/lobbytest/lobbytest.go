// Package lobbytest runs a real lobby on loopback, for tests.
package lobbytest

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

// WorkerSecret lets a worker register.
const WorkerSecret = "the secret of a test's workers"

// Start returns the address of a lobby with no countdown, which ends with the test.
func Start(t *testing.T) string {
	s := testkit.Must(server.New(server.Options{Countdown: -1, WorkerSecret: WorkerSecret}))
	web := httptest.NewServer(s)
	t.Cleanup(func() {
		testkit.OK(t, s.Close())
		web.Close()
	})
	return strings.Replace(web.URL, "http", "ws", 1)
}

// Enter returns a member's room, which is closed with the test.
func Enter(t *testing.T, config lobby.Config) *lobby.Room {
	t.Helper()
	room, err := lobby.Enter(t.Context(), config)
	testkit.OK(t, err)
	t.Cleanup(func() { _ = room.Close() })
	return room
}
