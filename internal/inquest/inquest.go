// Package inquest reads the peers' hashes after a mismatch.
package inquest

import (
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/verify"
)

// FirstBad returns the first tick after which two sides' chains differ.
func FirstBad(sides []evidence.Side) (tick int64, found bool) {
	for i := range sides {
		for j := range i {
			a, b := &sides[i], &sides[j]
			for t := max(a.First, b.First); t < min(a.End(), b.End()) && (!found || t < tick); t++ {
				if after(a, t) != after(b, t) {
					tick, found = t, true
				}
			}
		}
	}
	return tick, found
}

func after(s *evidence.Side, tick int64) verify.Chains {
	p, _ := s.Point(tick + 1)
	return p.Chains
}
