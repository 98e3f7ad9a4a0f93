package replicacheck

import (
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
)

// pagedHistory is all the contents that the server has had in one Paged. The versions share their pages.
type pagedHistory struct {
	*layout.Paged
	versions []*plan.Pages
	// changed is at least how many units have changed, added up over the ticks.
	changed int
}

// notePages adds the Paged fields of the server's state to their histories.
func (m *match[S, I]) notePages(state *S) {
	for i, p := range m.layout.Paged {
		if i == len(m.histories) {
			m.histories = append(m.histories, &pagedHistory{Paged: p, versions: []*plan.Pages{copyOf(p.In(plan.AddressOf(state)))}})
		}
		m.histories[i].note(p.In(plan.AddressOf(state)))
	}
}

func copyOf(pages *plan.Pages) *plan.Pages {
	kept := new(plan.Pages)
	kept.CopyFrom(pages)
	kept.Seal()
	return kept
}

func (h *pagedHistory) newest() *plan.Pages { return h.versions[len(h.versions)-1] }

func (h *pagedHistory) note(live *plan.Pages) {
	if sharesAll := h.newest().Compare(live, func(first, end int) { h.changed += h.Units(end - first) }); !sharesAll {
		h.changed += h.Units(max(live.Len()-h.newest().Len(), 0))
		h.versions = append(h.versions, copyOf(live))
	}
}

func (h *pagedHistory) unit(pages *plan.Pages, index int) uint64 {
	var value [1]uint64
	h.Read(pages, index, value[:])
	return value[0]
}

// had reports whether a unit has ever had a value. Zero counts, since a client makes new elements so.
func (h *pagedHistory) had(index int, value uint64) bool {
	for _, version := range slices.Backward(h.versions) {
		if index < h.Units(version.Len()) && h.unit(version, index) == value {
			return true
		}
	}
	return value == 0
}

// findUnit returns the first element of got that differs from other, and has a unit for which wrong reports true.
func (h *pagedHistory) findUnit(got, other *plan.Pages, wrong func(index int, value uint64) bool) (element int, found bool) {
	search := func(first, end int) {
		for index := h.Units(first); index < h.Units(end) && !found; index++ {
			element, found = index/h.Units(1), wrong(index, h.unit(got, index))
		}
	}
	got.Compare(other, search)
	search(other.Len(), got.Len())
	return element, found
}

func (h *pagedHistory) show(pages *plan.Pages, element int) string {
	at, _ := pages.Run(element)
	return fmt.Sprintf("%.200s", fmt.Sprintf("%+v", at.Value(h.Element)))
}

func (h *pagedHistory) pathOf(element int) string { return fmt.Sprintf("%s[%d]", h.Name, element) }

// checkPages requires that whatever has changed in a drawn Paged is a value that the server has had there.
func (a *audit) checkPages() *Fault {
	for i, h := range a.histories {
		if i == len(a.checkedPages) {
			a.checkedPages = append(a.checkedPages, copyOf(h.newest()))
		}
		drawn := h.In(a.drawn)
		if element, found := h.findUnit(drawn, a.checkedPages[i], func(index int, value uint64) bool { return !h.had(index, value) }); found {
			return faultf(TrueValues, a.seat, a.held.CoreTick(), h.pathOf(element),
				"the client draws it as %s, which the server has never had", h.show(drawn, element))
		}
		a.checkedPages[i].CopyFrom(drawn)
	}
	return nil
}

// unconvergedPages returns the first way in which a drawn Paged differs from the server's, or nil.
func (a *audit) unconvergedPages(tick int64) *Fault {
	for _, h := range a.histories {
		drawn, truth := h.In(a.drawn), h.In(a.truth)
		if drawn.Len() != truth.Len() {
			return faultf(Convergence, a.seat, tick, h.Name, "the client has %d elements, and should have %d", drawn.Len(), truth.Len())
		}
		if element, found := h.findUnit(drawn, truth, func(index int, value uint64) bool { return value != h.unit(truth, index) }); found {
			return faultf(Convergence, a.seat, tick, h.pathOf(element),
				"the client draws it as %s, and the server has it as %s", h.show(drawn, element), h.show(truth, element))
		}
	}
	return nil
}

// pagesBacklog returns more bytes than a client can be owed of the Paged fields.
func (a *audit) pagesBacklog() (size int) {
	// A unit may be owed in each sweep that is under way, and in the next.
	const timesOwed, addressSize = 4, 6
	for _, h := range a.histories {
		size += min(h.changed, timesOwed*h.Units(h.newest().Len())) * (h.UnitBytes() + addressSize)
	}
	return size
}

// downloadTime returns more than it takes all clients to download the Paged fields on a good network.
func (m *match[S, I]) downloadTime() time.Duration {
	var size int64
	for _, h := range m.histories {
		size += delta.DownloadSize(h.Paged, h.newest().Len())
	}
	return time.Duration(size*int64(len(m.clients))/delta.ChunkBytes) * m.frameTime()
}
