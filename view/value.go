package view

import (
	"math"

	"github.com/isotick/isotick/fixed"
)

// Value is what a [Smoother] can smooth: a position in one, two or three dimensions, or an angle.
type Value interface {
	float64 | Vec2 | Vec3 | Angle
}

// Vec2 is a position in the plane. Go converts it to and from any struct with the same fields.
type Vec2 struct{ X, Y float64 }

// Vec3 is a position in space. Go converts it to and from any struct with the same fields.
type Vec3 struct{ X, Y, Z float64 }

// Angle is a direction in radians, which turns the shorter way round. It may lie outside any one turn.
type Angle float64

// Vec2Of converts a position of the simulation.
func Vec2Of(v fixed.Vec2) Vec2 { return Vec2{v.X.Float64(), v.Y.Float64()} }

// Vec3Of converts a position of the simulation.
func Vec3Of(v fixed.Vec3) Vec3 { return Vec3{v.X.Float64(), v.Y.Float64(), v.Z.Float64()} }

// AngleOf converts an angle of the simulation.
func AngleOf(radians fixed.Q32) Angle { return Angle(radians.Float64()) }

// vector holds a Value of any type. The dimensions that the type lacks are zero.
type vector struct{ x, y, z float64 }

func vectorOf[V Value](value V) vector {
	switch v := any(value).(type) {
	case float64:
		return vector{x: v}
	case Angle:
		return vector{x: float64(v)}
	case Vec2:
		return vector{x: v.X, y: v.Y}
	}
	v := any(value).(Vec3)
	return vector{v.X, v.Y, v.Z}
}

func valueOf[V Value](v vector) (value V) {
	switch into := any(&value).(type) {
	case *float64:
		*into = v.x
	case *Angle:
		*into = Angle(v.x)
	case *Vec2:
		*into = Vec2{v.x, v.y}
	case *Vec3:
		*into = Vec3{v.x, v.y, v.z}
	}
	return value
}

// between returns the shortest way from one value of type V to another.
func between[V Value](from, to vector) vector {
	way := to.plus(from.times(-1))
	var value V
	if _, isAngle := any(value).(Angle); isAngle {
		way.x = math.Remainder(way.x, 2*math.Pi)
	}
	return way
}

func (v vector) plus(w vector) vector { return vector{v.x + w.x, v.y + w.y, v.z + w.z} }

func (v vector) times(k float64) vector { return vector{v.x * k, v.y * k, v.z * k} }

func (v vector) length() float64 { return math.Sqrt(v.x*v.x + v.y*v.y + v.z*v.z) }
