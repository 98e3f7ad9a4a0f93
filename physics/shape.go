package physics

import (
	"errors"
	"slices"

	"github.com/isotick/isotick/fixed"
)

// Shape is the outline of a body or a hitbox, around its own origin. The zero Shape is none.
//
// A constructor that is given something impossible returns a shape with an error, which touches nothing and which [World.Add] refuses.
// A convex shape is a flat value, and may be kept in a state. A chain or a tile map refers to memory that no method changes.
type Shape struct {
	// A convex shape is all that lies within its radius of its corners' polygon, which may be a point or a segment.
	corners [MaxCorners]corner
	radius  int32
	count   uint8
	flaw    flaw
	terrain *terrain
}

// corner is a point of an outline that runs anticlockwise, and the outward normal of the edge that starts there.
type corner struct{ at, normal point }

// flaw says why a shape is unusable.
type flaw uint8

const (
	sound flaw = iota
	missing
	tooSmall
	tooLarge
	wrongCorners
	notConvex
	wrongChain
	wrongTileMap
	notMovable
)

var flaws = [...]string{
	missing:      "the shape is the zero Shape; make one with Circle, Box or another constructor",
	tooSmall:     "the shape is thinner than physics.MinSize allows, which is a radius of 0.01 m; sizes are in metres, as in fixed.One/2",
	tooLarge:     "the shape reaches further than physics.MaxSize, which is 1,000 m; sizes are in metres, and not in pixels",
	wrongCorners: "a polygon has 3 to 8 corners, at least 5 mm apart; make a larger outline from several parts, or from a Chain",
	notConvex:    "the polygon is not convex, or its corners are not in order; split it into several parts",
	wrongChain: "a chain needs 2 points and a loop 3, each from 0.01 m to 2,000 m from the last, and within 2,000 m of the origin " +
		"along each axis; there may be 4,194,304",
	wrongTileMap: "a tile map needs width times height known tiles, at most 4,194,304, of at least 0.02 m, and may be 2,000 m across",
	notMovable:   "a chain or a tile map cannot be moved, mirrored or rounded; place its body instead",
}

// Err returns why the shape is unusable, or nil.
func (s Shape) Err() error {
	if problem := s.problem(); problem != "" {
		return errors.New("physics: " + problem)
	}
	return nil
}

func (s *Shape) problem() string {
	switch {
	case s.flaw != sound && int(s.flaw) < len(flaws):
		return flaws[s.flaw]
	case !s.usable():
		return flaws[missing]
	}
	return ""
}

func (s *Shape) usable() bool {
	return s.flaw == sound && (s.terrain != nil || 1 <= s.count && s.count <= MaxCorners)
}

// Circle returns a circle around the origin.
func Circle(radius fixed.Q32) Shape { return convex([]fixed.Vec2{{}}, radius) }

// Capsule returns all that lies within a radius of the segment from a to b.
func Capsule(a, b fixed.Vec2, radius fixed.Q32) Shape {
	if a.Within(b, fromLength(slop)) {
		return convex([]fixed.Vec2{a}, radius)
	}
	return convex([]fixed.Vec2{a, b}, radius)
}

// Box returns a rectangle around the origin.
func Box(halfWidth, halfHeight fixed.Q32) Shape {
	if halfWidth < MinSize || halfHeight < MinSize {
		return Shape{flaw: tooSmall}
	}
	x, y := halfWidth, halfHeight
	return convex([]fixed.Vec2{{X: -x, Y: -y}, {X: x, Y: -y}, {X: x, Y: y}, {X: -x, Y: y}}, 0)
}

// Polygon returns a convex polygon of 3 to 8 corners, which go round it in either direction.
func Polygon(corners ...fixed.Vec2) Shape {
	if len(corners) < 3 || len(corners) > MaxCorners {
		return Shape{flaw: wrongCorners}
	}
	return convex(corners, 0)
}

// Rounded returns the shape grown by a radius on every side, which rounds its corners.
func (s Shape) Rounded(radius fixed.Q32) Shape {
	if radius < 0 {
		return Shape{flaw: tooSmall}
	}
	return s.remade(func(v fixed.Vec2) fixed.Vec2 { return v }, radius)
}

// Moved returns the shape turned by an angle around its origin and then moved, as for one part of a body.
func (s Shape) Moved(offset fixed.Vec2, angle fixed.Q32) Shape {
	offset = clampToSquare(offset, MaxPosition)
	return s.remade(func(v fixed.Vec2) fixed.Vec2 { return v.Rotate(angle).Add(offset) }, 0)
}

// MirrorX returns the shape with left and right exchanged, as for a fighter who faces the other way.
func (s Shape) MirrorX() Shape {
	return s.remade(func(v fixed.Vec2) fixed.Vec2 { return fixed.Vec2{X: -v.X, Y: v.Y} }, 0)
}

func (s *Shape) remade(move func(fixed.Vec2) fixed.Vec2, growth fixed.Q32) Shape {
	if s.terrain != nil {
		return Shape{flaw: notMovable}
	}
	if !s.usable() {
		return *s
	}
	var moved [MaxCorners]fixed.Vec2
	for i := range s.count {
		moved[i] = move(s.corners[i].at.wide().asLengths())
	}
	return convex(moved[:s.count], fromLength(int64(s.radius)).AddSat(growth))
}

// convex checks 1 to MaxCorners points, and puts them in anticlockwise order.
func convex(points []fixed.Vec2, radius fixed.Q32) Shape {
	var outline [MaxCorners]vec
	for i, p := range points {
		if !withinSquare(p, MaxSize) || radius > MaxSize {
			return Shape{flaw: tooLarge}
		}
		outline[i] = vecOf(p)
	}
	corners := outline[:len(points)]
	if runsClockwise(corners) {
		slices.Reverse(corners)
	}
	s := Shape{count: uint8(len(corners)), radius: int32(lengthOf(max(radius, 0)))}
	for i, at := range corners {
		direction, length := corners[(i+1)%len(corners)].minus(at).normalized()
		if len(corners) > 1 && length < slop-noise {
			return Shape{flaw: wrongCorners}
		}
		s.corners[i] = corner{at: at.narrow(), normal: direction.left().negated().narrow()}
	}
	var h hull
	h.place(s.corners[:s.count], s.radius, placement{rotation: unturned})
	switch {
	case !h.isConvex():
		return Shape{flaw: notConvex}
	case h.innerRadius() < lengthOf(MinSize)-noise:
		return Shape{flaw: tooSmall}
	}
	return s
}

func runsClockwise(corners []vec) bool {
	var twiceArea fixed.Q32
	for i := 2; i < len(corners); i++ {
		twiceArea += corners[i-1].minus(corners[0]).asLengths().Cross(corners[i].minus(corners[0]).asLengths())
	}
	return twiceArea < 0
}
