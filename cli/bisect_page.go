package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/report/digits"
	"github.com/isotick/isotick/internal/report/page"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/peer"
)

// How much of a capture the page shows, in ticks on each side of the first bad one.
const (
	hashesBefore, hashesAfter = 40, 20
	inputsBefore, inputsAfter = 8, 3

	labelEvery    = 10 // ticks on the timeline
	maxShownSeats = 16 // in the table of inputs
	maxLeaves     = 24 // of one seat's input on one tick
)

// newPage passes all text from the capture through oneLine. The page escapes markup, but a bidirectional control
// character could still reorder words.
func newPage(c *capture.Contents, r *desync.Report) *page.Page {
	p := &page.Page{
		Match:    oneLine(fmt.Sprintf("%s, version %s, %s", c.Game, c.Version, c.Mode)),
		Headline: headline(r),
		Verdict:  eachLine(append([]string{r.Finding}, r.Notes...)),
		Lacks:    eachLine(r.Lacks),
		Systems:  pageSystems(c, r),
	}
	if r.MoreFields {
		p.Verdict = append(p.Verdict, fmt.Sprintf("more fields differ than the %d that are listed", len(r.Fields)))
	}
	for _, side := range r.Peers {
		p.Peers = append(p.Peers, page.Peer{
			Name: fmt.Sprintf("peer %d", side.ID), Suspect: slices.Contains(r.Suspects, side.ID),
			Go: oneLine(side.Go), Platform: oneLine(side.Platform), Program: oneLine(side.Program),
		})
	}
	for _, d := range slices.Concat(r.Inputs, r.Fields) {
		row := page.Field{Path: oneLine(d.Path), Values: make([]string, len(r.Peers))}
		for _, v := range d.Values {
			if i := column(r, v.Peer); i >= 0 {
				row.Values[i] = v.Text
			}
		}
		p.Fields = append(p.Fields, row)
	}
	addTimeline(p, c, r)
	addInputs(p, c, int64(r.Tick))
	return p
}

func eachLine(texts []string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, oneLine(text))
	}
	return lines
}

func column(r *desync.Report, id peer.ID) int {
	return slices.IndexFunc(r.Peers, func(p desync.Peer) bool { return p.ID == id })
}

func headline(r *desync.Report) string {
	line, _, _ := strings.Cut(r.String(), "\n")
	return strings.ToUpper(line[:1]) + line[1:]
}

// pageSystems lists the systems of the first bad tick in the order that they ran, as far as a peer traced them.
func pageSystems(c *capture.Contents, r *desync.Report) (systems []page.System) {
	var names []string
	for _, side := range c.Sides {
		if len(side.Reruns) > 0 && len(names) == 0 {
			stages := side.Reruns[0].Stages
			for _, stage := range stages[:min(len(stages), capture.MaxStages)] {
				names = append(names, cmp.Or(stage.System, desync.Unmarked))
			}
		}
	}
	seen := map[string]bool{}
	for _, name := range append(names, r.Systems...) {
		named := slices.Contains(r.Systems, name)
		if seen[name] || name == desync.Unmarked && !named {
			continue
		}
		seen[name] = true
		s := page.System{Name: oneLine(name), Blamed: named}
		if named && !r.Reproduced {
			s.Name += " (a candidate)"
		} else if named && name != r.Systems[0] {
			s.Name += " (afterwards)"
		}
		systems = append(systems, s)
	}
	return systems
}

func addTimeline(p *page.Page, c *capture.Contents, r *desync.Report) {
	chained := sameHistory(c, r)
	for offset := int64(-hashesBefore); offset <= hashesAfter; offset++ {
		tick := int64(r.Tick) + offset
		hashes := make([]string, len(r.Peers))
		distinct := map[uint64]bool{}
		known := 0
		for _, side := range c.Sides {
			point, ok := side.Point(tick + 1) // the moment after the tick
			if i := column(r, side.Peer); ok && i >= 0 {
				hashes[i] = fmt.Sprintf("%x", point.Hash)
				distinct[point.Hash] = true
				known++
			}
		}
		if tick < 0 || known == 0 && offset > 0 {
			continue
		}
		p.Ticks = append(p.Ticks, page.Tick{Label: digits.Group(tick), Labeled: offset%labelEvery == 0, FirstBad: offset == 0})
		for i, hash := range hashes {
			standing := page.Differs
			switch {
			case offset < 0 && chained[i]:
				standing = page.Agrees
			case hash == "":
				standing = page.Missing
			case len(distinct) == 1 && known < len(hashes):
				standing = page.Unsure
			case len(distinct) == 1:
				standing = page.Agrees
			case len(r.Suspects) > 0 && !p.Peers[i].Suspect:
				standing = page.Cleared
			}
			p.Peers[i].Hashes = append(p.Peers[i].Hashes, page.Hash{Standing: standing, Text: hash})
		}
	}
}

// sameHistory reports, by column, which peers reached the first bad tick with the same hash chain. Equal chains prove
// agreement on every earlier tick, although a capture keeps only the last few hashes.
func sameHistory(c *capture.Contents, r *desync.Report) []bool {
	same := make([]bool, len(r.Peers))
	chains := map[uint64]bool{}
	known := 0
	for _, side := range c.Sides {
		point, ok := side.Point(int64(r.Tick))
		if i := column(r, side.Peer); ok && i >= 0 {
			same[i] = true
			chains[point.Chains.State] = true
			known++
		}
	}
	// In a capture made from replays, the chains start with the capture and prove nothing about earlier ticks.
	if known < 2 || len(chains) > 1 || c.Short {
		clear(same)
	}
	return same
}

func addInputs(p *page.Page, c *capture.Contents, bad int64) {
	shape, err := schema.ParseDescription(c.InputSchema)
	if err != nil {
		p.Lacks = append(p.Lacks, fmt.Sprintf("the inputs cannot be decoded: %v", err))
		return
	}
	columns, count := shownSeats(c)
	for _, seat := range columns {
		p.Seats = append(p.Seats, seatName(c, seat))
	}
	if len(columns) < count {
		p.Verdict = append(p.Verdict, fmt.Sprintf("the table of inputs shows %d of the %d seats, and prefers those that differ "+
			"between the peers or changed on the first bad tick", len(columns), count))
	}
	for _, in := range c.Inputs {
		shown := in.Tick >= bad-inputsBefore && in.Tick <= bad+inputsAfter
		if !shown || len(p.Inputs) > inputsBefore+inputsAfter {
			continue
		}
		row := page.Inputs{Label: digits.Group(in.Tick), FirstBad: in.Tick == bad}
		for _, seat := range columns {
			text := "absent"
			if in.Present.Has(seat) && seat < len(in.Seats) {
				text = inputText(shape, in.Seats[seat])
			}
			if in.Fresh.Has(seat) {
				text = "new owner: " + text
			}
			row.Seats = append(row.Seats, text)
		}
		p.Inputs = append(p.Inputs, row)
	}
}

// shownSeats returns the seats that the table of inputs has columns for, in rising order, and how many there are in all.
func shownSeats(c *capture.Contents) (shown []int, count int) {
	ranked := c.SeatsByRelevance()
	return slices.Sorted(slices.Values(ranked[:min(len(ranked), maxShownSeats)])), len(ranked)
}

func seatName(c *capture.Contents, seat int) string {
	if seat < len(c.Owners) && c.Owners[seat] != peer.None {
		return fmt.Sprintf("seat %d (peer %d)", seat, c.Owners[seat])
	}
	return fmt.Sprintf("seat %d", seat)
}

func inputText(shape *schema.Description, data []byte) string {
	var parts []string
	err := shape.Walk(data, func(leaf schema.Leaf) bool {
		switch {
		case len(parts) == maxLeaves:
			parts = append(parts, "…")
		case leaf.Path == "":
			parts = append(parts, leaf.Text)
		default:
			parts = append(parts, leaf.Path+"="+leaf.Text)
		}
		return len(parts) <= maxLeaves
	})
	if err != nil {
		return "unreadable: " + err.Error()
	}
	return oneLine(strings.Join(parts, " "))
}
