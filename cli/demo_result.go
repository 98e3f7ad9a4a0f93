package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

type demoResult struct {
	Game  string       `json:"game"`
	Seed  uint64       `json:"seed"`
	Agree bool         `json:"agree"`
	Ticks kernel.Tick  `json:"ticks"`          // confirmed by every peer
	Hash  string       `json:"hash,omitempty"` // only if they agree
	Peers []peerResult `json:"peers"`
}

// peerResult is one peer's side. Figures about its links are those of the worst.
type peerResult struct {
	Peer            peer.ID                   `json:"peer"`
	Ticks           kernel.Tick               `json:"ticks"`
	Hash            string                    `json:"hash"`
	Rollbacks       int64                     `json:"rollbacks"`
	DeepestRollback int                       `json:"deepestRollback"`
	Stalls          int64                     `json:"stalls"`
	StallMs         float64                   `json:"stallMs"`
	Delay           int                       `json:"delay"`
	PingMs          session.Measured[float64] `json:"pingMs"`
	Loss            session.Measured[float64] `json:"loss"`
	BytesSent       int64                     `json:"bytesSent"`
	BytesReceived   int64                     `json:"bytesReceived"`
	WireBytesSent   uint64                    `json:"wireBytesSent"`
	Replay          string                    `json:"replay"`
}

func newDemoResult(plan demoPlan, peers []botPeer, network loopback, files replayFiles) demoResult {
	res := demoResult{Game: plan.name, Seed: plan.ask.Seed, Agree: true, Ticks: peers[0].Confirmed()}
	for i, p := range peers {
		stats := p.Stats()
		r := peerResult{
			Peer:            network[i].Self(),
			Ticks:           p.Confirmed(),
			Hash:            hashText(p.Hash()),
			Rollbacks:       stats.Rollbacks,
			DeepestRollback: max(len(stats.RollbackDepths)-1, 0),
			Stalls:          stats.Stalls,
			StallMs:         milliseconds(stats.StallTime),
			Delay:           stats.Delay,
			Replay:          files[i].Name(),
		}
		for _, other := range stats.Peers {
			r.BytesSent += other.Sent.Bytes
			r.BytesReceived += other.Received.Bytes
			if other.Loss.Known {
				raise(&r.Loss, other.Loss.Value)
			}
			// The transport's ping, because the session's own includes the wait for the next frame.
			if link, ok := network[i].Status(other.Peer); ok {
				raise(&r.PingMs, milliseconds(link.RoundTrip))
				r.WireBytesSent += link.Sent.Bytes
			}
		}
		res.Peers = append(res.Peers, r)
		res.Ticks = min(res.Ticks, r.Ticks)
		res.Agree = res.Agree && r.Ticks == res.Peers[0].Ticks && r.Hash == res.Peers[0].Hash
	}
	return res
}

func raise(worst *session.Measured[float64], value float64) {
	*worst = session.Measured[float64]{Value: max(worst.Value, value), Known: true}
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (r demoResult) text() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 3, ' ', 0)
	row := func(label string, cell func(p peerResult) string) {
		cells := []string{label}
		for _, p := range r.Peers {
			cells = append(cells, cell(p))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // a strings.Builder cannot fail
	}
	row("", func(p peerResult) string { return fmt.Sprint("peer ", p.Peer) })
	row("ticks", func(p peerResult) string { return fmt.Sprint(p.Ticks) })
	row("rollbacks", func(p peerResult) string { return fmt.Sprintf("%d (deepest %d)", p.Rollbacks, p.DeepestRollback) })
	row("stalls", func(p peerResult) string { return fmt.Sprintf("%d (%.0f ms)", p.Stalls, p.StallMs) })
	row("input delay", func(p peerResult) string { return fmt.Sprint(p.Delay) })
	row("ping", func(p peerResult) string { return measuredText("%.1f ms", p.PingMs, 1) })
	row("recent loss", func(p peerResult) string { return measuredText("%.1f%%", p.Loss, 100) })
	row("bytes sent", func(p peerResult) string { return fmt.Sprintf("%d (%d with QUIC)", p.BytesSent, p.WireBytesSent) })
	row("final hash", func(p peerResult) string { return p.Hash })
	row("replay", func(p peerResult) string { return p.Replay })
	_ = table.Flush()
	if r.Agree {
		fmt.Fprintf(&b, "\nThe peers agree on all %s.\n", ticksText(int64(r.Ticks)))
	} else {
		b.WriteString("\nThe match failed. Its replays are kept as evidence.\n")
	}
	return b.String()
}

func measuredText(format string, m session.Measured[float64], scale float64) string {
	if !m.Known {
		return m.String()
	}
	return fmt.Sprintf(format, m.Value*scale)
}
