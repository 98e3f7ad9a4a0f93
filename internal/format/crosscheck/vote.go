package crosscheck

import (
	"cmp"
	"slices"
)

// question is one thing that replays should say alike.
type question struct {
	topic Topic
	same  func(a, b *witness) bool
	// show puts one replay's answer into words, to be read beside another's.
	show func(w, other *witness) string
}

// ask puts a question to some replays, and gives each that differs or is disputed a Difference. It returns those.
func (q question) ask(asked []*witness) (dissenters []*witness) {
	unanimous := !slices.ContainsFunc(asked, func(w *witness) bool { return w != asked[0] && !q.same(asked[0], w) })
	if unanimous {
		return nil
	}
	groups := q.group(asked)
	most := recorders(groups[0])
	tied := recorders(groups[1]) == most
	for i, group := range groups {
		others := groups[0]
		if i == 0 {
			if !tied {
				continue
			}
			others = groups[1]
		}
		for _, w := range group {
			w.Difference = &Difference{
				Topic: q.topic, Tied: recorders(group) == most,
				Says: q.show(w, others[0]), OthersSay: q.show(others[0], w), Others: indices(others),
			}
		}
		dissenters = append(dissenters, group...)
	}
	return dissenters
}

// group sorts replays by their answers, with the largest group first.
func (q question) group(asked []*witness) [][]*witness {
	var groups [][]*witness
	for _, w := range asked {
		i := slices.IndexFunc(groups, func(group []*witness) bool { return q.same(group[0], w) })
		if i < 0 {
			groups = append(groups, []*witness{w})
		} else {
			groups[i] = append(groups[i], w)
		}
	}
	slices.SortStableFunc(groups, func(a, b []*witness) int { return cmp.Compare(recorders(b), recorders(a)) })
	return groups
}

func indices(group []*witness) []int {
	list := make([]int, len(group))
	for i, w := range group {
		list[i] = w.index
	}
	return list
}

// keep overwrites into with those of all that still take part and meet a condition. into may be all.
func keep(into, all []*witness, meets func(*witness) bool) []*witness {
	into = into[:0]
	for _, w := range all {
		if w.standing() && meets(w) {
			into = append(into, w)
		}
	}
	return into
}

// standing removes the replays that no longer take part.
func standing(all []*witness) []*witness { return keep(all, all, func(*witness) bool { return true }) }
