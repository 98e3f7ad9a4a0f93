package desync

import (
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
)

// parting is where runs of one tick come apart for good.
type parting struct {
	systems []string // those that may be the cause, the likeliest first; empty if the runs end alike
	at      int      // how many stages of the first run come before that place
	// reordered says that the runs passed those systems in different orders.
	reordered bool
}

// certain reports whether only one system can be the cause.
func (p parting) certain() bool { return len(p.systems) == 1 && p.systems[0] != capture.Overflow }

// divergence returns the first place where any trace parts from the first. All are of the tick that in was given to.
func divergence(traces [][]capture.Stage, in capture.Inputs) (first parting) {
	for i := 1; i < len(traces); i++ {
		p := align(traces[0], traces[i]).part(in)
		switch {
		case len(p.systems) == 0:
		case len(first.systems) == 0 || p.at < first.at:
			first = p
		case p.at == first.at:
			first.systems = addNew(first.systems, p.systems...)
		}
	}
	return first
}

// pairing is one system of two aligned traces. A side is nil if its run did not pass the mark there.
type pairing struct{ a, b *capture.Stage }

func (p pairing) inBoth() bool { return p.a != nil && p.b != nil }

func (p pairing) system() string {
	if p.a != nil {
		return named(p.a.System)
	}
	return named(p.b.System)
}

// alignment is two traces side by side, as a diff of their marks would show them.
type alignment []pairing

// align pairs the longest series of marks that two traces have in common. It pairs a repeated mark as early as it can.
func align(a, b []capture.Stage) (aligned alignment) {
	// common[i][j] is the length of that series for a[i:] and b[j:].
	common := make([][]int, len(a)+1)
	for i := range common {
		common[i] = make([]int, len(b)+1)
	}
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			if a[i].System == b[j].System {
				common[i][j] = common[i+1][j+1] + 1
			} else {
				common[i][j] = max(common[i+1][j], common[i][j+1])
			}
		}
	}
	// Where either mark may be left unpaired, a system that changed nothing goes first, which keeps the states in step.
	skipsFirst := func(i, j int) bool {
		if common[i+1][j] != common[i][j+1] {
			return common[i+1][j] > common[i][j+1]
		}
		return j == 0 || b[j].Hash != b[j-1].Hash
	}
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i].System == b[j].System:
			aligned = append(aligned, pairing{&a[i], &b[j]})
			i++
			j++
		case j == len(b) || i < len(a) && skipsFirst(i, j):
			aligned = append(aligned, pairing{a: &a[i]})
			i++
		default:
			aligned = append(aligned, pairing{b: &b[j]})
			j++
		}
	}
	return aligned
}

// lastAgreement returns how many pairings lie before the last moment at which both runs had the same state. A difference
// that a later system wipes out is no cause.
func (al alignment) lastAgreement(in capture.Inputs) (count int) {
	var a, b uint64
	for i, p := range al {
		if p.a != nil {
			a = p.a.Hash
		}
		if p.b != nil {
			b = p.b.Hash
		}
		if in.SameState(a, b) {
			count = i + 1
		}
	}
	return count
}

// part returns where the two runs come apart.
func (al alignment) part(in capture.Inputs) (p parting) {
	at := al.lastAgreement(in)
	if at == len(al) {
		return p
	}
	for _, earlier := range al[:at] {
		if earlier.a != nil {
			p.at++
		}
	}
	first := al[at]
	// The gap is the marks that only one run passed, up to the next mark that both did.
	gap, rest := al[at+1:], alignment(nil)
	if end := slices.IndexFunc(gap, pairing.inBoth); end >= 0 {
		gap, rest = gap[:end], gap[end:]
	}
	p.systems = []string{first.system()}
	switch {
	case first.inBoth():
		// A mark in the gap may have cut this system short in one run.
		for _, other := range gap {
			p.systems = addNew(p.systems, other.system())
		}
		// An earlier system that only one run has passed may have left something in scratch.
		for _, other := range al[:at] {
			if !other.inBoth() && al[:at].surplus(other.system()) != 0 {
				p.systems = addNew(p.systems, other.system())
			}
		}
	case len(rest) > 0 && rest[0].system() == capture.Overflow:
		p.systems = []string{capture.Overflow} // the other run may have passed the same mark, beyond the limit
	case al.surplus(first.system()) == 0:
		p.systems = addNew(p.systems, al.overtaken(at)...)
	default:
		// The other run may have taken another branch.
		for _, other := range gap {
			if (other.a == nil) != (first.a == nil) {
				p.systems = addNew(p.systems, other.system())
			}
		}
	}
	p.reordered = len(p.systems) > 1 && al.moved(p.systems)
	return p
}

// overtaken returns the system that a moved mark has changed places with: the nearest one that both runs passed, on the
// way to the place of the mark in the other run.
func (al alignment) overtaken(moved int) []string {
	way := al[moved+1:]
	if al[:moved].surplus(al[moved].system()) != 0 {
		way = slices.Clone(al[:moved])
		slices.Reverse(way)
	}
	if i := slices.IndexFunc(way, pairing.inBoth); i >= 0 {
		return []string{way[i].system()}
	}
	return nil
}

// moved reports whether both runs passed one of some marks equally often, and not in the same place.
func (al alignment) moved(systems []string) bool {
	return slices.ContainsFunc(al, func(p pairing) bool {
		return !p.inBoth() && slices.Contains(systems, p.system()) && al.surplus(p.system()) == 0
	})
}

// surplus returns how many more times the first run passed a mark than the second.
func (al alignment) surplus(system string) (n int) {
	for _, p := range al {
		switch {
		case p.inBoth() || p.system() != system:
		case p.a != nil:
			n++
		default:
			n--
		}
	}
	return n
}
