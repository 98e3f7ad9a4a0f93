package screen

import (
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
)

// paged keeps one Paged of the drawn state equal to the server's, but for its secret fields.
type paged struct {
	*layout.Paged
	live, drawn *plan.Pages
	// held is the contents at the last look, if they have secrets. It shares its pages with live until the game edits them.
	held plan.Pages

	units [256]uint64 // scratch
}

func (p *paged) refresh() {
	if !p.HasSecrets {
		p.drawn.CopyFrom(p.live)
		return
	}
	p.drawn.Resize(p.Element, p.live.Len())
	if sharesAll := p.held.Compare(p.live, p.copyElements); sharesAll {
		return
	}
	p.copyElements(p.held.Len(), p.live.Len())
	p.drawn.Seal()
	p.held.CopyFrom(p.live)
	p.held.Seal()
}

// copyElements copies what is not secret of the elements from first up to end.
func (p *paged) copyElements(first, end int) {
	for unit, endUnit := p.Units(first), p.Units(end); unit < endUnit; unit += len(p.units) {
		values := p.units[:min(endUnit-unit, len(p.units))]
		p.Read(p.live, unit, values)
		p.Write(p.drawn, unit, values)
	}
}
