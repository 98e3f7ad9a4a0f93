package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

type demoResult struct {
	Game    string       `json:"game"`
	Mode    Mode         `json:"mode"`
	Network networkKind  `json:"network"`
	Seed    uint64       `json:"seed"`
	Agree   bool         `json:"agree"`
	Ticks   kernel.Tick  `json:"ticks"`          // confirmed by every peer
	Hash    string       `json:"hash,omitempty"` // only if they agree
	Peers   []peerResult `json:"peers,omitempty"`
	// Server is for a hosted match, in which Peers are the clients.
	Server *serverResult `json:"server,omitempty"`

	// A replicated match has a server too, and these in place of Peers.
	Clients  []clientResult `json:"clients,omitempty"`
	Status   string         `json:"status,omitempty"` // of the server's last state
	tickRate int

	// After a desync.
	Capture string        `json:"capture,omitempty"`
	Report  *bisectResult `json:"report,omitempty"`
	Found   bool          `json:"found,omitempty"` // the report names the planted bug
}

// peerResult is one peer's figures. Ping and loss are those of its worst link.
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
	Replay          string                    `json:"replay,omitempty"`
}

func newDemoResult(plan demoPlan, peers []botPeer, network demoNetwork, replays []string) demoResult {
	res := demoResult{Game: plan.name, Mode: plan.mode, Network: plan.network, Seed: plan.ask.Seed, Agree: true, Ticks: peers[0].Confirmed()}
	if plan.mode == Replica {
		res.addReplicas(plan, peers, network, replays)
		return res
	}
	for i, p := range peers[:plan.match.Seats] {
		stats := p.Stats()
		r := peerResult{
			Peer:            peer.ID(i + 1),
			Ticks:           p.Confirmed(),
			Hash:            hashText(p.Hash()),
			Rollbacks:       stats.Rollbacks,
			DeepestRollback: max(len(stats.RollbackDepths)-1, 0),
			Stalls:          stats.Stalls,
			StallMs:         milliseconds(stats.StallTime),
			Delay:           stats.Delay,
			Replay:          replays[i],
		}
		for _, other := range stats.Peers {
			r.BytesSent += other.Sent.Bytes
			r.BytesReceived += other.Received.Bytes
			if other.Loss.Known {
				raise(&r.Loss, other.Loss.Value)
			}
			ping, wireBytes := network.measure(r.Peer, other)
			if ping.Known {
				raise(&r.PingMs, milliseconds(ping.Value))
			}
			r.WireBytesSent += wireBytes
		}
		res.Peers = append(res.Peers, r)
		res.Ticks = min(res.Ticks, r.Ticks)
		res.Agree = res.Agree && r.Ticks == res.Peers[0].Ticks && r.Hash == res.Peers[0].Hash
	}
	if plan.mode == Hosted {
		id := plan.server()
		res.addServer(id, peers[id-1], network, replays[id-1])
	}
	return res
}

// check returns what is wrong with a match that has been played to its end.
func (r *demoResult) check() error {
	switch {
	case r.Mode == Replica:
		return r.checkReplicas()
	case !r.Agree:
		return fmt.Errorf("%w: they ended on different hashes", session.ErrDesync)
	}
	return nil
}

func (r *demoResult) finalHash() string {
	if r.Server != nil {
		return r.Server.Hash
	}
	return r.Peers[0].Hash
}

func raise(worst *session.Measured[float64], value float64) {
	*worst = session.Measured[float64]{Value: max(worst.Value, value), Known: true}
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// writeMesh gives a row to each peer.
func (r demoResult) writeMesh(b *strings.Builder) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		if r.Mode == Lockstep {
			cells = slices.Delete(cells, 2, 3) // lockstep has no rollbacks to show
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // a strings.Builder cannot fail
	}
	row("peer", "ticks", "rollbacks", "stalls", "delay", "ping", "loss", r.withWire("bytes"), "final hash")
	for _, p := range r.Peers {
		row(fmt.Sprint(p.Peer), fmt.Sprint(p.Ticks), fmt.Sprintf("%d (max %d)", p.Rollbacks, p.DeepestRollback),
			fmt.Sprintf("%d (%.0f ms)", p.Stalls, p.StallMs), fmt.Sprint(p.Delay),
			measuredText("%.0f ms", p.PingMs, 1), measuredText("%.1f%%", p.Loss, 100),
			bytesText(p.BytesSent, p.WireBytesSent), p.Hash)
	}
	_ = table.Flush()
	between := "to"
	if len(r.Peers) == 2 {
		between = "and"
	}
	fmt.Fprintf(b, "\nReplays: %s %s %s", r.Peers[0].Replay, between, r.Peers[len(r.Peers)-1].Replay)
}

func (r demoResult) text() string {
	var b strings.Builder
	switch {
	case r.Mode == Replica:
		r.writeReplicated(&b)
	case r.Server != nil:
		r.writeHosted(&b)
	default:
		r.writeMesh(&b)
	}
	if r.Report != nil {
		fmt.Fprintf(&b, "\nCapture: %s\n\n%s", r.Capture, r.Report.text())
	}
	switch {
	case r.Agree && r.Found:
		fmt.Fprintf(&b, "\nThat is the planted bug. The server reloaded peer %d while the rest played on, and all end on one hash.\n", buggyPeer)
	case r.Agree && r.Mode == Replica:
		fmt.Fprintf(&b, "\nEvery client has followed the match through its %s.\n", ticksText(int64(r.Ticks)))
	case r.Agree:
		fmt.Fprintf(&b, "\nThe peers agree on all %s.\n", ticksText(int64(r.Ticks)))
	case r.Found:
		b.WriteString("\nThat is the planted bug. For a page, give the capture to bisect --html.\n")
	default:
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

// withWire returns the heading for what bytesText gives.
func (r demoResult) withWire(heading string) string {
	if r.Network == virtualNetwork {
		return heading
	}
	return heading + " (QUIC)"
}

func bytesText(payload int64, wire uint64) string {
	if wire == 0 {
		return fmt.Sprint(payload)
	}
	return fmt.Sprintf("%d (%d)", payload, wire)
}
