package inputgen

import "math/rand"

// Style is how a player strings values together.
type Style int

// The styles.
const (
	Mixed  Style = iota // each of the others for a while
	Mash                // a new value on every tick
	Hold                // each value for a few ticks
	Combo               // a few values in any order
	Tap                 // the zero value, with a press now and then
	Charge              // each value for seconds
	Idle                // the zero value
	Lean                // the same value for the whole match
)

// Player gives one seat's inputs. It may return the same value many times, so callers must not modify an input.
type Player[I any] struct {
	Rand  *rand.Rand
	Draw  func() I
	Style Style

	now        Style
	span, hold int // ticks left of the style, and of the value
	value      I
	palette    []I
}

// Next returns the input for the next tick.
func (p *Player[I]) Next() I {
	p.span--
	if p.span < 0 {
		p.startStyle()
	}
	p.hold--
	if p.hold < 0 {
		p.value, p.hold = p.choose()
	}
	return p.value
}

// startStyle picks the style for the next span of ticks. Only a Mixed player ever needs a second span.
func (p *Player[I]) startStyle() {
	p.hold = 0
	p.palette = nil
	if p.Style != Mixed {
		p.now = p.Style
		p.span = 1 << 30
		return
	}
	p.now = Mash + Style(p.Rand.Intn(int(Idle)))
	p.span = 8 + p.Rand.Intn(16<<p.Rand.Intn(5))
}

// choose returns a value and how many more ticks it lasts.
func (p *Player[I]) choose() (value I, hold int) {
	r := p.Rand
	switch p.now {
	case Hold:
		return p.Draw(), r.Intn(4 << r.Intn(4))
	case Combo:
		if len(p.palette) == 0 || r.Intn(40) == 0 {
			choices := []I{p.Draw(), p.Draw(), p.Draw(), value}
			p.palette = choices[:2+r.Intn(3)]
		}
		return p.palette[r.Intn(len(p.palette))], r.Intn(3) / 2
	case Tap:
		if r.Intn(2) == 0 {
			return value, r.Intn(12)
		}
	case Charge:
		return p.Draw(), 20 + r.Intn(40<<r.Intn(4))
	case Idle:
		return value, p.span
	case Lean:
		return p.Draw(), p.span
	default:
	}
	return p.Draw(), 0
}
