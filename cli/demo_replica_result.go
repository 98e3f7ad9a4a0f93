package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// clientResult is the figures of one client of a replicated match.
type clientResult struct {
	Peer              peer.ID                   `json:"peer"`
	Ticks             kernel.Tick               `json:"ticks"`
	Snapshots         int64                     `json:"snapshots"`
	SnapshotBytes     int64                     `json:"snapshotBytes"`
	BytesReceived     int64                     `json:"bytesReceived"`
	BytesSent         int64                     `json:"bytesSent"`
	DelayMs           float64                   `json:"delayMs"`
	Predicted         int                       `json:"predicted"`
	Corrections       int64                     `json:"corrections"`
	LargestCorrection float64                   `json:"largestCorrection"`
	Withdrawn         int64                     `json:"withdrawn"`
	Panics            int64                     `json:"panics"`
	LastPanic         string                    `json:"lastPanic,omitempty"`
	PingMs            session.Measured[float64] `json:"pingMs"`
	Loss              session.Measured[float64] `json:"loss"`
	Tables            []tableResult             `json:"tables"`
}

// tableResult is what one table has cost. That of the fields outside tables has no name.
type tableResult struct {
	Name     string `json:"name"`
	Entities int    `json:"entities"` // drawn at the end
	Updates  int64  `json:"updates"`
	Bytes    int64  `json:"bytes"`
}

func newClientResult(id peer.ID, ticks kernel.Tick, s *replica.Stats) clientResult {
	r := clientResult{
		Peer: id, Ticks: ticks, Snapshots: s.Snapshots, SnapshotBytes: s.Bytes,
		BytesReceived: s.Link.Received.Bytes, BytesSent: s.Link.Sent.Bytes,
		DelayMs: milliseconds(s.Delay), Predicted: s.Predicted,
		Corrections: s.Corrections, LargestCorrection: s.LargestCorrection, Withdrawn: s.Withdrawn,
		Panics: s.Panics, LastPanic: s.LastPanic,
		PingMs: inMilliseconds(s.Link.RoundTrip), Loss: s.Link.Loss,
	}
	for _, t := range s.Tables {
		r.Tables = append(r.Tables, tableResult{Name: t.Name, Entities: t.Entities, Updates: t.Updates, Bytes: t.Bytes})
	}
	return r
}

// replicationResult is what a server has sent to all its clients.
type replicationResult struct {
	Snapshots  int64 `json:"snapshots"`
	Updates    int64 `json:"updates"`
	Deferred   int64 `json:"deferred"`
	SplitCores int64 `json:"splitCores"`
	// BusyMs is the time that all the server's updates have taken.
	BusyMs float64 `json:"busyMs"`
}

// addReplicas completes the result of a replicated demo. Its clients have no hash, so they agree if all have the last tick.
func (r *demoResult) addReplicas(plan demoPlan, peers []botPeer, network demoNetwork, replays []string) {
	id := plan.server()
	server := peers[id-1].(*timedPeer)
	r.Server = newServerResult(id, server, network, replays[id-1])
	sent := server.Stats().Server
	r.Server.Replication = &replicationResult{
		Snapshots: sent.Snapshots, Updates: sent.Updates, Deferred: sent.Deferred, SplitCores: sent.SplitCores,
		BusyMs: milliseconds(server.busy),
	}
	r.Status, r.tickRate = server.status(), plan.tickRate
	for i, p := range peers[:plan.match.Seats] {
		stats := p.replicaStats()
		client := newClientResult(peer.ID(i+1), p.Confirmed(), stats)
		ping, _ := network.measure(client.Peer, stats.Link)
		client.PingMs = inMilliseconds(ping)
		r.Clients = append(r.Clients, client)
		r.Ticks = min(r.Ticks, client.Ticks)
		r.Agree = r.Agree && client.Ticks == r.Server.Ticks
	}
}

// checkReplicas fails a demo for what a client plays through, but a game's maker must hear of.
func (r *demoResult) checkReplicas() error {
	for _, c := range r.Clients {
		if c.Panics > 0 {
			return fmt.Errorf("peer %d: %w: %s; Step must work with hidden entities absent and withheld fields zero",
				c.Peer, errPredictionPanicked, oneLine(c.LastPanic))
		}
		if c.Ticks != r.Server.Ticks {
			return fmt.Errorf("peer %d ended on tick %d, and the server on tick %d", c.Peer, c.Ticks, r.Server.Ticks)
		}
	}
	return nil
}

var errPredictionPanicked = errors.New("a prediction panicked")

// seconds returns the length of the match in the game's own time.
func (r demoResult) seconds() float64 { return float64(max(r.Server.Ticks, 1)) / float64(r.tickRate) }

func (r demoResult) replicaFigures() []figure[clientResult] {
	type measured = session.Measured[float64]
	return []figure[clientResult]{
		{"snapshots a second", "%.1f", func(c clientResult) measured { return known(float64(c.Snapshots) / r.seconds()) }},
		{"bytes a second in", "%.0f", func(c clientResult) measured { return known(float64(c.BytesReceived) / r.seconds()) }},
		{"bytes a second out", "%.0f", func(c clientResult) measured { return known(float64(c.BytesSent) / r.seconds()) }},
		{"others drawn behind", "%.0f ms", func(c clientResult) measured { return known(c.DelayMs) }},
		{"corrections", "%.0f", func(c clientResult) measured { return known(c.Corrections) }},
		{"largest correction", "%.2f", func(c clientResult) measured { return known(c.LargestCorrection) }},
		{"spawns withdrawn", "%.0f", func(c clientResult) measured { return known(c.Withdrawn) }},
		{"ping", "%.0f ms", func(c clientResult) measured { return c.PingMs }},
		{"loss", "%.1f%%", func(c clientResult) measured { return inPercent(c.Loss) }},
	}
}

// writeReplicated sums the clients up, says where their bytes went, and describes the server.
func (r demoResult) writeReplicated(b *strings.Builder) {
	table := newTable(b)
	writeSpread(table, r.Clients, r.replicaFigures())
	r.writeTables(table)
	r.writeServer(table)
	table.end()
	if r.Status != "" {
		fmt.Fprintf(b, "\nAt the end: %s", oneLine(r.Status))
	}
	fmt.Fprintf(b, "\nReplay: %s", r.Server.Replay)
}

// writeTables gives each table's mean over the clients.
func (r demoResult) writeTables(table textTable) {
	var sums []tableResult
	for _, c := range r.Clients {
		for i, t := range c.Tables {
			if i == len(sums) {
				sums = append(sums, tableResult{Name: t.Name})
			}
			sums[i].Entities += t.Entities
			sums[i].Updates += t.Updates
			sums[i].Bytes += t.Bytes
		}
	}
	clients := float64(len(r.Clients))
	table.row("\nmean client\tbytes a second\tbytes an update\tdrawn at the end")
	for _, t := range sums {
		rate := float64(t.Bytes) / clients / r.seconds()
		if t.Name == "" {
			table.row("outside tables\t%.0f\t-\t-", rate)
			continue
		}
		table.row("%s\t%.0f\t%.1f\t%.1f", t.Name, rate, float64(t.Bytes)/float64(max(t.Updates, 1)), float64(t.Entities)/clients)
	}
}
