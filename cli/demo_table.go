package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/isotick/isotick/session"
)

// textTable aligns rows whose cells are separated by tabs.
type textTable struct{ columns *tabwriter.Writer }

func newTable(b *strings.Builder) textTable {
	return textTable{tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)}
}

func (t textTable) row(format string, args ...any) {
	_, _ = fmt.Fprintf(t.columns, format+"\n", args...) // a strings.Builder cannot fail
}

func (t textTable) end() { _ = t.columns.Flush() }

// figure is one measure of a client whose result is a C.
type figure[C any] struct {
	name, format string
	of           func(C) session.Measured[float64]
}

// writeSpread gives the least, median and most of each figure, since a row for each client would not fit a screen.
func writeSpread[C any](table textTable, clients []C, figures []figure[C]) {
	table.row("%d clients\tleast\tmedian\tmost", len(clients))
	for _, figure := range figures {
		var values []float64
		for _, c := range clients {
			if m := figure.of(c); m.Known {
				values = append(values, m.Value)
			}
		}
		if len(values) == 0 {
			continue
		}
		slices.Sort(values)
		table.row("%s"+strings.Repeat("\t"+figure.format, 3), figure.name, values[0], values[len(values)/2], values[len(values)-1])
	}
}

func known[N int | int64 | float64](value N) session.Measured[float64] {
	return session.Measured[float64]{Value: float64(value), Known: true}
}

func inPercent(share session.Measured[float64]) session.Measured[float64] {
	return session.Measured[float64]{Value: 100 * share.Value, Known: share.Known}
}

func inMilliseconds(d session.Measured[time.Duration]) session.Measured[float64] {
	return session.Measured[float64]{Value: milliseconds(d.Value), Known: d.Known}
}
