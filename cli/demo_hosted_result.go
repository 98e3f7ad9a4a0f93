package cli

import (
	"fmt"
	"strings"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// serverResult is the figures of a demo's server.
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
	// Replication is for a replicated match.
	Replication *replicationResult `json:"replication,omitempty"`
}

func newServerResult(id peer.ID, server botPeer, network demoNetwork, replay string) *serverResult {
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
	return s
}

// addServer completes the result of a hosted demo.
func (r *demoResult) addServer(id peer.ID, server botPeer, network demoNetwork, replay string) {
	s := newServerResult(id, server, network, replay)
	r.Server = s
	r.Agree = r.Agree && s.Ticks == r.Peers[0].Ticks && s.Hash == r.Peers[0].Hash
}

// clientFigures are the rows of a hosted demo's table.
var clientFigures = []figure[peerResult]{
	{"rollbacks", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.Rollbacks) }},
	{"deepest rollback", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.DeepestRollback) }},
	{"stalls", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.Stalls) }},
	{"time stalled", "%.0f ms", func(p peerResult) session.Measured[float64] { return known(p.StallMs) }},
	{"delay", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.Delay) }},
	{"ping", "%.0f ms", func(p peerResult) session.Measured[float64] { return p.PingMs }},
	{"loss", "%.1f%%", func(p peerResult) session.Measured[float64] { return inPercent(p.Loss) }},
	{"bytes received", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.BytesReceived) }},
	{"bytes sent", "%.0f", func(p peerResult) session.Measured[float64] { return known(p.BytesSent) }},
	{"bytes sent (QUIC)", "%.0f", func(p peerResult) session.Measured[float64] {
		return session.Measured[float64]{Value: float64(p.WireBytesSent), Known: p.WireBytesSent > 0}
	}},
}

// writeHosted sums the clients up, and then describes the server.
func (r demoResult) writeHosted(b *strings.Builder) {
	table := newTable(b)
	writeSpread(table, r.Peers, clientFigures)
	r.writeServer(table)
	table.end()

	var replays []string
	for _, p := range r.Peers {
		if p.Replay != "" {
			replays = append(replays, p.Replay)
		}
	}
	fmt.Fprintf(b, "\nReplays: %s, and the server's %s", strings.Join(replays, ", "), r.Server.Replay)
}

func (r demoResult) writeServer(table textTable) {
	s := r.Server
	table.row("\nserver\tpeer %d", s.Peer)
	table.row("ticks\t%d, and %d lost to overload", s.Ticks, s.LostTicks)
	table.row("inputs\t%d, of which %d were late and replaced (%s)", s.Inputs, s.Replaced, percentText(s.Replaced, s.Inputs))
	table.row("commands\t%d played, %d expired", s.Commands, s.Expired)
	if sent := s.Replication; sent != nil {
		table.row("snapshots\t%d, and %d cores went in pieces", sent.Snapshots, sent.SplitCores)
		table.row("updates\t%d sent, and %d had to wait for room", sent.Updates, sent.Deferred)
		table.row("time taken\t%.2f ms a tick", sent.BusyMs/float64(max(s.Ticks, 1)))
	} else {
		table.row("reloads\t%d", s.Reloads)
	}
	table.row("%s\t%s", r.withWire("bytes sent"), bytesText(s.BytesSent, s.WireBytesSent))
	table.row("final hash\t%s", s.Hash)
}
