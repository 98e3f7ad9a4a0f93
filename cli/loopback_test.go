package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

func TestHopelessLinkNamesTheFlags(t *testing.T) {
	_, err := connectLoopback(t.Context(), 2, loopback.mesh, lossy.Config{Loss: 1}, 10*time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "--loss") || strings.ContainsAny(err.Error(), "\n") {
		t.Errorf("got %q, want one line that names --loss", err)
	}
}

func TestUnfinishedHandshakesHoldBackTheRest(t *testing.T) {
	const atOnce = 3
	var l loopback
	for id := range peer.ID(6) {
		l = append(l, testkit.Must(listenLoopback(id+1, lossy.Config{Loss: 1})))
	}
	defer l.close()
	testkit.WantError(t, connectPairs(t.Context(), l.mesh(), atOnce, 10*time.Millisecond), "did not connect")
	ends := 0
	for _, e := range l {
		for _, other := range l {
			if _, begun := e.Status(other.Self()); begun {
				ends++
			}
		}
	}
	if ends != 2*atOnce {
		t.Errorf("%d links were begun, want %d", ends/2, atOnce)
	}
}
