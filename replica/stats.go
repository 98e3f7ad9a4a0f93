package replica

import (
	"fmt"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/session"
)

// Stats describes a client since it began.
type Stats struct {
	// Link describes the link to the server. Rejected counts the messages that were malformed or not expected.
	Link     session.PeerStats
	Rejected int64

	// Rate is the snapshots that came in the last second, and BytesPerSecond their size.
	Rate, BytesPerSecond session.Measured[float64]
	Snapshots, Bytes     int64
	// SplitCores counts the cores after the first that did not fit in a snapshot, and came in pieces. Prediction waits for each.
	SplitCores int64
	// Delay is how far the others are drawn behind the snapshots that arrive, and Predicted how many ticks are run past the core.
	Delay     time.Duration
	Predicted int

	// Corrections counts the cores after which a predicted entity or row was not as it had been predicted. Their size is the
	// distance in the fields that have a step, in the game's own units.
	Corrections                       int64
	MeanCorrection, LargestCorrection float64
	// Withdrawn counts the predicted spawns that the server never made.
	Withdrawn int64
	// Panics counts the predictions in which Step panicked, and LastPanic is the newest value as text.
	Panics    int64
	LastPanic string

	// Tables begins with the fields outside all tables, whose name is empty.
	Tables []TableStats
}

// TableStats describes one kernel.Table, or one slice tagged seats.
type TableStats struct {
	Name     string
	Entities int // that are drawn
	// MeanAge and MaxAge are how much older than the newest snapshot the news of its moving entities is. They grow under the cap.
	MeanAge, MaxAge time.Duration
	// Bytes has those of the fields, and what says which entity each update is of.
	Updates, Bytes int64
	Fields         []FieldStats
}

// FieldStats is the bytes that one field has taken.
type FieldStats struct {
	Name  string
	Bytes int64
}

// rates measures the snapshots of each second.
type rates struct {
	rounds, bytes session.Measured[float64]

	begun                     bool
	since                     time.Duration
	roundsBefore, bytesBefore int64
}

func (r *rates) note(now time.Duration, stats *scene.Stats) {
	span := now - r.since
	if r.begun && span < time.Second {
		return
	}
	if r.begun {
		r.rounds = session.Measured[float64]{Value: float64(stats.Rounds-r.roundsBefore) / span.Seconds(), Known: true}
		r.bytes = session.Measured[float64]{Value: float64(stats.Bytes-r.bytesBefore) / span.Seconds(), Known: true}
	}
	r.begun, r.since, r.roundsBefore, r.bytesBefore = true, now, stats.Rounds, stats.Bytes
}

// Stats returns the figures so far, in memory of the caller's own. A client from [Local] has no link, and all its figures are zero.
func (c *Client[S, I]) Stats() Stats { return c.picture.stats() }

func (c *remote[S, I]) stats() Stats {
	link := c.session.Stats()
	stats := Stats{Link: link.Peers[0], Rejected: link.Rejected, Rate: c.rates.rounds, BytesPerSecond: c.rates.bytes}
	if !c.started() {
		return stats
	}
	drawn := c.replica.Scene
	own := &drawn.Stats
	_, delay := drawn.DrawnAt()
	stats.Snapshots, stats.Bytes, stats.SplitCores = own.Rounds, own.Bytes, own.Downloads
	stats.Delay = time.Duration(delay * float64(c.replica.Pacer.Clock.Period()))
	stats.Predicted = int(drawn.Head() - drawn.CoreTick())
	stats.Corrections, stats.LargestCorrection = own.Corrections, own.LargestCorrection
	stats.MeanCorrection = own.TotalCorrection / float64(max(own.Corrections, 1))
	stats.Withdrawn, stats.Panics = own.Withdrawn, own.Panics
	if own.Panics > 0 {
		stats.LastPanic = fmt.Sprint(own.LastPanic)
	}
	for i, t := range c.layout.Tables {
		spent := &own.Spending[i]
		table := TableStats{Name: t.Name, Updates: spent.Updates, Bytes: bytesOf(spent.Bits)}
		table.Entities, table.MeanAge, table.MaxAge = drawn.Ages(i)
		for field, name := range t.Fields {
			table.Fields = append(table.Fields, FieldStats{Name: name, Bytes: bytesOf(spent.Fields[field])})
		}
		stats.Tables = append(stats.Tables, table)
	}
	return stats
}

func bytesOf(bits int64) int64 { return (bits + 7) / 8 }

// String returns a line for the link, one for the snapshots, one for the prediction and one for each table. It is for a log or an
// overlay, and its wording may change.
func (s Stats) String() string {
	lines := []string{
		s.Link.String(),
		fmt.Sprintf("snapshots a second %s, bytes a second %s, split cores %d, drawn %v behind",
			rounded(s.Rate), rounded(s.BytesPerSecond), s.SplitCores, s.Delay.Round(time.Millisecond)),
		fmt.Sprintf("predicted %d ticks, corrections %d (mean %.3g, largest %.3g), withdrawn %d, panics %d",
			s.Predicted, s.Corrections, s.MeanCorrection, s.LargestCorrection, s.Withdrawn, s.Panics),
	}
	for _, t := range s.Tables {
		lines = append(lines, t.String())
	}
	return strings.Join(lines, "\n")
}

func rounded(m session.Measured[float64]) string {
	if !m.Known {
		return m.String()
	}
	return fmt.Sprintf("%.0f", m.Value)
}

// String returns the table's line of [Stats.String].
func (t TableStats) String() string {
	var fields []string
	for _, f := range t.Fields {
		fields = append(fields, fmt.Sprint(f.Name, " ", f.Bytes))
	}
	name := fmt.Sprintf("%s: %d drawn, age %v (most %v),", t.Name, t.Entities, t.MeanAge.Round(time.Millisecond), t.MaxAge.Round(time.Millisecond))
	if t.Name == "" {
		name = "outside tables:"
	}
	return fmt.Sprintf("%s bytes %d (%s)", name, t.Bytes, strings.Join(fields, ", "))
}
