package desync

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/report/digits"
	"github.com/isotick/isotick/peer"
)

// shownFields is how many differences String prints.
const shownFields = 20

// String returns the report for a terminal, with control characters escaped and no final newline:
//
//	first difference on tick 4,312, in "combat"
//	  Units[118].HP    peer 1: 37    peer 2: 36
//	peer 2 disagrees with a re-run here; the inputs were the same
//
// Notes and lacks follow, and the builds if they differ.
func (r *Report) String() string {
	head := "first difference on tick " + digits.Group(r.Tick)
	if r.LatestTick > r.Tick {
		head = "first difference on a tick from " + digits.Group(r.Tick) + " to " + digits.Group(r.LatestTick)
	}
	switch systems := quoted(r.Systems); {
	case len(systems) == 0:
	case r.Kind == InputsDiffered: // the systems only passed the difference on
	case !r.Reproduced:
		head += ", perhaps in " + strings.Join(systems, " or ")
	case len(systems) > 1:
		head += ", in " + systems[0] + ", then " + strings.Join(systems[1:], ", ")
	default:
		head += ", in " + systems[0]
	}
	lines := slices.Concat([]string{head}, table(r.Inputs, false), table(r.Fields, r.MoreFields), []string{r.Finding})
	for _, note := range r.Notes {
		lines = append(lines, "note: "+note)
	}
	for _, lack := range r.Lacks {
		lines = append(lines, "lacking: "+lack)
	}
	build := func(p Peer) string { return strings.TrimSpace(p.Go + " " + p.Platform + " " + p.Program) }
	if slices.ContainsFunc(r.Peers, func(p Peer) bool { return build(p) != build(r.Peers[0]) }) {
		for _, p := range r.Peers {
			lines = append(lines, fmt.Sprintf("peer %d runs %s", p.ID, build(p)))
		}
	}
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

func table(diffs []Diff, more bool) (lines []string) {
	var rows [][]string
	var widths []int
	for _, d := range diffs[:min(len(diffs), shownFields)] {
		row := []string{d.Path}
		if d.Path == "" {
			row[0] = "(state)"
		}
		for _, v := range d.Values {
			row = append(row, fmt.Sprintf("peer %d: %s", v.Peer, v.Text))
		}
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(utf8.RuneCountInString(cell), 40))
		}
		rows = append(rows, row)
	}
	for _, row := range rows {
		for i := range len(row) - 1 {
			row[i] = fmt.Sprintf("%-*s", widths[i], row[i])
		}
		lines = append(lines, "  "+strings.Join(row, "    "))
	}
	rest := len(diffs) - len(rows)
	if more {
		lines = append(lines, "  and more: the report lists only the first "+digits.Group(len(diffs)))
	} else if rest > 0 {
		lines = append(lines, "  and "+digits.Group(rest)+" more")
	}
	return lines
}

func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func quoted(systems []string) (names []string) {
	for _, s := range systems {
		if s == Unmarked {
			names = append(names, "unmarked code")
		} else {
			names = append(names, strconv.Quote(s))
		}
	}
	return names
}

func peers(ids []peer.ID) string { return capture.Peers(ids) }

func plural(ids []peer.ID, one, many string) string {
	if len(ids) == 1 {
		return one
	}
	return many
}
