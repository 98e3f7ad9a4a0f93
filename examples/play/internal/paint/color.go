package paint

// Color is red, green, blue and alpha from 0 to 1, not premultiplied.
type Color struct{ R, G, B, A float32 }

// RGB returns an opaque color from its hexadecimal form.
func RGB(hex uint32) Color {
	return Color{float32(hex>>16&255) / 255, float32(hex>>8&255) / 255, float32(hex&255) / 255, 1}
}

// The colors that every screen shares.
var (
	White = RGB(0xf6f3ea)
	Ink   = RGB(0x12111f)
	Panel = RGB(0x22233a)
	Muted = RGB(0xa3a6c2)
	Gold  = RGB(0xffcb47)
	Good  = RGB(0x6fe07a)
	Bad   = RGB(0xff5a4f)
)

var teams = [...]uint32{
	0x3d9bff, 0xf2483f, 0xffc933, 0xb066ff, 0x2fe0cf, 0xff8a2b, 0xff7ac6, 0xe8e8e8,
	0x2246b8, 0x8f1f2c, 0xb5e84a, 0x5e2f96, 0x14807c, 0x8c5a2b, 0xffc2a8, 0x555a66,
}

// Palette returns one of the players' colors.
func Palette(i int) Color { return RGB(teams[i%len(teams)]) }

// SetTeams gives each seat a place in the palette, for the rest of the frame. Without it, that place is the seat's number.
func (c *Canvas) SetTeams(colors []int) { c.teams = colors }

// Team returns a seat's color.
func (c *Canvas) Team(seat int) Color {
	if seat < len(c.teams) {
		return Palette(c.teams[seat])
	}
	return Palette(seat)
}

// Fade returns c with its alpha multiplied by a.
func (c Color) Fade(a float64) Color {
	c.A *= float32(min(max(a, 0), 1))
	return c
}

// Mix returns the color that is t of the way from c to d.
func (c Color) Mix(d Color, t float64) Color {
	k := float32(t)
	return Color{c.R + (d.R-c.R)*k, c.G + (d.G-c.G)*k, c.B + (d.B-c.B)*k, c.A + (d.A-c.A)*k}
}
