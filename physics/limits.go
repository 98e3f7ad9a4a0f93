package physics

import "github.com/isotick/isotick/fixed"

// The range that the arithmetic holds. [World.Add] refuses what lies outside it. A body that would pass MaxPosition or MaxSpeed is
// held at the limit, and a longer cast than MaxCast is cut short.
const (
	// MinSize is the least radius of a shape, and the least distance from the middle of a polygon to an edge.
	MinSize = fixed.One / 100
	// MaxSize is the furthest that a shape's corners may lie from its origin, and its greatest radius.
	MaxSize = 1000 * fixed.One
	// MaxDynamicSize is the furthest that a dynamic body may reach from its centre of mass.
	MaxDynamicSize = 150 * fixed.One
	// MaxTerrain is the furthest that a chain or a tile map may reach from its origin along either axis, and a chain's longest segment.
	MaxTerrain = 2000 * fixed.One
	// MaxPosition is the furthest that a body may be from the world's origin along either axis.
	MaxPosition = 1_000_000 * fixed.One
	MaxSpeed    = 400 * fixed.One
	MaxCast     = 2000 * fixed.One
	MinMass     = fixed.One / 100_000
	MaxMass     = 100_000_000 * fixed.One

	MaxCorners = 8       // of a polygon
	MaxParts   = 256     // of a body
	MaxBodies  = 100_000 // in a world, which may have as many joints
	MaxTiles   = 1 << 22 // in a tile map, and points in a chain
)

// None stands for 0 in a field whose zero value means a default, such as [Body.Friction].
const None = fixed.Min

const (
	// slop is the overlap, as a length, that counts as touching.
	slop = metre / 200
	// contactMargin is how near two shapes must be for the solver to keep them apart.
	contactMargin = 4 * slop
	// noise is more than the rounding of a length after a rotation.
	noise = 16

	maxAcceleration = 10_000 * fixed.One
	maxSpin         = 1000 * fixed.One
)

func within(x, least, most fixed.Q32) bool { return least <= x && x <= most }

func withinSquare(v fixed.Vec2, half fixed.Q32) bool {
	return within(v.X, -half, half) && within(v.Y, -half, half)
}

func clampToSquare(v fixed.Vec2, half fixed.Q32) fixed.Vec2 {
	return fixed.Vec2{X: v.X.Clamp(-half, half), Y: v.Y.Clamp(-half, half)}
}

// orDefault resolves a field whose zero value means a default.
func orDefault(value, otherwise fixed.Q32) fixed.Q32 {
	switch value {
	case 0:
		return otherwise
	case None:
		return 0
	}
	return value
}
