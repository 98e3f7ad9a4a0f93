package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// serverResult is the figures of a hosted match's server.
type serverResult struct {
	Peer          peer.ID                   `json:"peer"`
	Ticks         kernel.Tick               `json:"ticks"`
	Hash          string                    `json:"hash"`
	TickRate      session.Measured[float64] `json:"tickRate"`
	LostTicks     int64                     `json:"lostTicks"`
	Inputs        int64                     `json:"inputs"`
	Replaced      int64                     `json:"replaced"`
	Commands      int64                     `json:"commands"`
	Expired       int64                     `json:"expired"`
	Reloads       int64                     `json:"reloads"`
	BytesSent     int64                     `json:"bytesSent"`
	BytesReceived int64                     `json:"bytesReceived"`
	WireBytesSent uint64                    `json:"wireBytesSent"`
	Replay        string                    `json:"replay"`
}

// addServer completes the result of a hosted demo.
func (r *demoResult) addServer(id peer.ID, server botPeer, network demoNetwork, replay string) {
	stats := server.Stats().Server
	s := &serverResult{
		Peer: id, Ticks: server.Confirmed(), Hash: hashText(server.Hash()), Replay: replay,
		TickRate: stats.TickRate, LostTicks: stats.LostTicks, Reloads: stats.Reloads,
		Inputs: stats.Inputs, Replaced: stats.Replaced, Commands: stats.Commands, Expired: stats.Expired,
	}
	for _, link := range server.Stats().Peers {
		s.BytesSent += link.Sent.Bytes
		s.BytesReceived += link.Received.Bytes
		_, wireBytes := network.measure(id, link)
		s.WireBytesSent += wireBytes
	}
	r.Server = s
	r.Agree = r.Agree && s.Ticks == r.Peers[0].Ticks && s.Hash == r.Peers[0].Hash
}

// clientFigures are the rows of a hosted demo's table.
var clientFigures = []struct {
	name, format string
	of           func(peerResult) session.Measured[float64]
}{
	{"rollbacks", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.Rollbacks) }},
	{"deepest rollback", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.DeepestRollback) }},
	{"stalls", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.Stalls) }},
	{"time stalled", "%.0f ms", func(p peerResult) session.Measured[float64] { return known(p.StallMs) }},
	{"delay", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.Delay) }},
	{"ping", "%.0f ms", func(p peerResult) session.Measured[float64] { return p.PingMs }},
	{"loss", "%.1f%%", func(p peerResult) session.Measured[float64] {
		return session.Measured[float64]{Value: 100 * p.Loss.Value, Known: p.Loss.Known}
	}},
	{"bytes received", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.BytesReceived) }},
	{"bytes sent", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.BytesSent) }},
	{"bytes sent (QUIC)", "%.0f", func(p peerResult) session.Measured[float64] {
		return session.Measured[float64]{Value: float64(p.WireBytesSent), Known: p.WireBytesSent > 0}
	}},
}

func known[N int | int64 | float64](value N) session.Measured[float64] {
	return session.Measured[float64]{Value: float64(value), Known: true}
}

// writeHosted sums the clients up, since a row for each would not fit a screen, and then describes the server.
func (r demoResult) writeHosted(b *strings.Builder) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) {
		_, _ = fmt.Fprintf(table, format+"\n", args...) // a strings.Builder cannot fail
	}
	row("%d clients\tleast\tmedian\tmost", len(r.Peers))
	for _, figure := range clientFigures {
		var values []float64
		for _, p := range r.Peers {
			if m := figure.of(p); m.Known {
				values = append(values, m.Value)
			}
		}
		if len(values) == 0 {
			continue
		}
		slices.Sort(values)
		row("%s"+strings.Repeat("\t"+figure.format, 3), figure.name, values[0], values[len(values)/2], values[len(values)-1])
	}

	s := r.Server
	row("\nserver\tpeer %d", s.Peer)
	row("ticks\t%d, and %d lost to overload", s.Ticks, s.LostTicks)
	row("inputs\t%d, of which %d were late and replaced (%s)", s.Inputs, s.Replaced, percentText(s.Replaced, s.Inputs))
	row("commands\t%d played, %d expired", s.Commands, s.Expired)
	row("reloads\t%d", s.Reloads)
	row("%s\t%s", r.withWire("bytes sent"), bytesText(s.BytesSent, s.WireBytesSent))
	row("final hash\t%s", s.Hash)
	_ = table.Flush()

	var replays []string
	for _, p := range r.Peers {
		if p.Replay != "" {
			replays = append(replays, p.Replay)
		}
	}
	fmt.Fprintf(b, "\nReplays: %s, and the server's %s", strings.Join(replays, ", "), s.Replay)
}
