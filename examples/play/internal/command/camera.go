package command

import (
	"math"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Where things are on the screen.
var (
	Field   = geom.R(0, 0, geom.Width, 590)
	Minimap = geom.R(12, 532, 176, 176)
)

// Camera looks at the map from above.
type Camera struct {
	Center geom.Vec
	Zoom   float64 // units of the screen in one of the map
}

// Screen returns where a point of the map is drawn.
func (c *Camera) Screen(p geom.Vec) geom.Vec {
	return p.Sub(c.Center).Mul(c.Zoom).Add(Field.At(0.5, 0.5))
}

// World returns the point of the map that is drawn at p.
func (c *Camera) World(p geom.Vec) geom.Vec {
	return p.Sub(Field.At(0.5, 0.5)).Mul(1 / c.Zoom).Add(c.Center)
}

// View returns the part of the map that is drawn.
func (c *Camera) View() geom.Rect { return geom.Span(c.World(Field.At(0, 0)), c.World(Field.At(1, 1))) }

// pan scrolls by the arrow keys and the right stick, and zooms about the pointer.
func (c *Camera) pan(f *controls.Frame, pointer geom.Vec, mapSize float64) {
	const speed = 900
	_, push := f.Sticks()
	for key, way := range map[controls.Key]geom.Vec{"ArrowLeft": {X: -1}, "ArrowRight": {X: 1}, "ArrowUp": {Y: -1}, "ArrowDown": {Y: 1}} {
		if f.Down(key) {
			push = push.Add(way)
		}
	}
	under := c.World(pointer)
	c.Zoom = geom.Clamp(c.Zoom*math.Pow(1.15, f.Wheel), Field.W/mapSize, 48)
	drift := under.Sub(c.World(pointer)) // how far the zoom has moved the point under the pointer
	scroll := push.Mul(speed * f.Seconds / c.Zoom)
	c.Center = c.Center.Add(drift).Add(scroll)
	c.Center = geom.V(geom.Clamp(c.Center.X, 0, mapSize), geom.Clamp(c.Center.Y, 0, mapSize))
}

func onMinimap(p geom.Vec, mapSize float64) geom.Vec {
	return p.Sub(Minimap.At(0, 0)).Mul(mapSize / Minimap.W)
}
