package cli

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestAFullMatchFitsATerminal(t *testing.T) {
	res := demoResult{Mode: Lockstep, Agree: true, Ticks: 12_000}
	for id := range peer.ID(lockstep.MaxPeers) {
		res.Peers = append(res.Peers, peerResult{
			Peer: id + 1, Ticks: res.Ticks, Hash: hashText(uint64(id)), Stalls: 120, StallMs: 12_345, Delay: 12,
			PingMs: session.Measured[float64]{Value: 1234, Known: true}, Loss: session.Measured[float64]{Value: 0.25, Known: true},
			BytesSent: 12_345_678, WireBytesSent: 123_456_789, Replay: "skirmish-1-peer16.replay",
		})
	}
	text := res.text()
	if rows := regexp.MustCompile(`(?m)^\d+ +12000 .* [0-9a-f]{16}$`).FindAllString(text, -1); len(rows) != lockstep.MaxPeers {
		t.Errorf("there are %d rows:\n%s", len(rows), text)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if width := utf8.RuneCountInString(line); width > 100 {
			t.Errorf("a line is %d wide: %s", width, line)
		}
	}
}
