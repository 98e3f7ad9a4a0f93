// Package inputgen makes up inputs for any game from the input's type: single values that favour the edges, and
// players who mash, hold, tap and idle.
package inputgen

import (
	"math/rand" // version 1, because gopter's generators take it
	"reflect"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/kernel"
)

// maxElements bounds all the slices, maps and pointers of one value, so that a recursive type ends.
const maxElements = 400

// Values draws values of any type that an input may hold.
type Values struct {
	Rand *rand.Rand
	// Hints is an encoded state. Some numbers are taken from it, so that an input can name an entity that exists.
	Hints []byte
	left  int
}

// Draw returns a new value.
func Draw[I any](g *Values) (in I) {
	g.left = maxElements
	g.fill(reflect.ValueOf(&in).Elem())
	return in
}

func (g *Values) fill(v reflect.Value) {
	t := v.Type()
	r := g.Rand
	if inspect.SavesItself(t) {
		return // only the type's own code knows which values are valid
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(r.Intn(2) == 0)
	case reflect.String:
		v.SetString(g.text())
	case reflect.Array:
		for i := range v.Len() {
			g.fill(v.Index(i))
		}
	case reflect.Struct:
		for _, f := range inspect.Fields(t) {
			if f.Saved {
				field := v.Field(f.Index)
				// Going through the address makes an unexported field settable.
				settable := reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
				g.fill(settable)
			}
		}
	case reflect.Pointer:
		if g.left > 0 && r.Intn(3) > 0 {
			g.left -= 10
			v.Set(reflect.New(t.Elem()))
			g.fill(v.Elem())
		}
	case reflect.Slice:
		if n := g.length(); n > 0 {
			v.Set(reflect.MakeSlice(t, n, n))
			for i := range n {
				g.fill(v.Index(i))
			}
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range g.length() {
			key := reflect.New(t.Key()).Elem()
			elem := reflect.New(t.Elem()).Elem()
			g.fill(key)
			g.fill(elem)
			v.SetMapIndex(key, elem)
		}
	default:
		if v.CanInt() {
			v.SetInt(int64(g.number(t, true)))
		} else {
			v.SetUint(g.number(t, false))
		}
	}
}

func (g *Values) length() int {
	n := g.Rand.Intn(4)
	switch p := g.Rand.Intn(256); {
	case p == 0:
		n = 255 + n
	case p < 6:
		n = g.Rand.Intn(70)
	case p < 30:
		n = g.Rand.Intn(10)
	}
	n = max(min(n, g.left), 0)
	g.left -= n
	return n
}

var texts = []string{"", "", "a", "b", "A", " ", "0", "-1", "\x00", "\xff", "é", "世界", "a b", "%s", "/", "\n"}

func (g *Values) text() string {
	if g.Rand.Intn(2) == 0 {
		return texts[g.Rand.Intn(len(texts))]
	}
	b := make([]byte, g.length())
	for i := range b {
		b[i] = byte(' ' + g.Rand.Intn(95))
	}
	return string(b)
}

var round = []uint64{10, 50, 60, 90, 100, 180, 200, 360, 500, 1000, 10_000, 100_000, 1_000_000}

// number returns bits that the caller cuts to the type's width.
func (g *Values) number(t reflect.Type, signed bool) uint64 {
	r := g.Rand
	if t == reflect.TypeFor[kernel.Lag]() {
		return uint64(g.lag())
	}
	bits := t.Bits()
	if r.Intn(3) > 0 {
		switch t {
		case reflect.TypeFor[kernel.Entity]():
			// An early slot, in its first or second use.
			generation := uint64(1 + 2*(r.Intn(4)/3))
			slot := uint64(r.Intn(2 << r.Intn(7)))
			return generation<<32 | slot
		case reflect.TypeFor[fixed.Q32](), reflect.TypeFor[fixed.Q16]():
			halves := uint64(r.Intn(4 << r.Intn(8))) // up to a few hundred
			return g.sign(halves<<(bits/2-1), true)
		}
	}
	switch p := r.Intn(20); {
	case p < 2:
		return 0
	case p < 6:
		return g.sign(uint64(r.Intn(2<<r.Intn(4))), signed)
	case p < 8:
		top := uint64(1) << (bits - 1)
		extremes := [...]uint64{top, top - 1, top + 1, ^uint64(0), ^uint64(1), 1}
		return extremes[r.Intn(len(extremes))]
	case p < 10:
		return 1<<r.Intn(bits) | uint64(r.Intn(2))<<r.Intn(bits) // one or two buttons
	case p < 11 && bits > 8:
		nearPowerOfTwo := 1<<r.Intn(bits) + uint64(r.Intn(3)) - 1
		return g.sign(nearPowerOfTwo, signed)
	case p < 12 && bits > 8:
		nearRound := round[r.Intn(len(round))] + uint64(r.Intn(3)) - 1
		return g.sign(nearRound, signed)
	case p < 13 && len(g.Hints) > 0:
		var n uint64
		for i, b := range g.Hints[r.Intn(len(g.Hints)):] {
			if i == 8 {
				break
			}
			n |= uint64(b) << (8 * i)
		}
		return n
	case p < 17 && bits > 8:
		moderate := uint64(r.Intn(64 << (2 * r.Intn(6))))
		return g.sign(moderate, signed)
	}
	return r.Uint64()
}

// lag returns a lag that a server could play. It favours the limits and whole ticks.
func (g *Values) lag() kernel.Lag {
	lag := kernel.Lag(g.Rand.Intn(int(kernel.MaxLag) + 1))
	choices := [...]kernel.Lag{0, kernel.MaxLag, lag - lag%kernel.LagPerTick, lag % (4 * kernel.LagPerTick), lag}
	return choices[g.Rand.Intn(len(choices))]
}

func (g *Values) sign(n uint64, signed bool) uint64 {
	if signed && g.Rand.Intn(3) == 0 {
		return -n
	}
	return n
}
