package publish

import (
	"math"

	"github.com/isotick/isotick/internal/bitset"
)

// surroundings is the still entities in one client's circle. While that stays near an anchor, only the few on the anchor's rim
// can cross its edge, so only those are looked at.
type surroundings struct {
	anchor circle
	rim    []located
	builds int // of the index that it is from
	// inside may hold slots that have ceased to be still.
	inside bitset.Set
}

// halfRim returns how far the rim reaches to either side of a circle's edge.
func halfRim(c circle) float64 { return c.radius / 64 }

func (s *surroundings) moveTo(c circle, g *grid) {
	// No part of the edge is further than this from the anchor's.
	drift := math.Sqrt(c.squaredDistance(s.anchor.x, s.anchor.y)) + math.Abs(c.radius-s.anchor.radius)
	isCurrent := s.builds == g.builds
	if isCurrent && drift < halfRim(s.anchor) {
		c.remark(s.rim, s.inside)
		return
	}
	width := max(drift+halfRim(s.anchor), halfRim(c))
	if !isCurrent || width >= c.radius {
		clear(s.inside)
		s.inside.Grow(len(g.points))
		s.scan(c, g, 0, c.radius+halfRim(c))
	} else {
		s.scan(c, g, c.radius-width, c.radius+width)
	}
}

// scan makes a circle the anchor, and looks at the entities between two distances from its centre.
func (s *surroundings) scan(c circle, g *grid, from, to float64) {
	s.anchor, s.builds, s.rim = c, g.builds, s.rim[:0]
	inner, outer := c.radius-halfRim(c), c.radius+halfRim(c)
	g.still.near(circle{c.x, c.y, to}, from, func(entries []located) {
		c.remark(entries, s.inside)
		for _, e := range entries {
			if squared := c.squaredDistance(e.x, e.y); inner*inner <= squared && squared <= outer*outer {
				s.rim = extended(s.rim, 1)
				s.rim[len(s.rim)-1] = e
			}
		}
	})
}
