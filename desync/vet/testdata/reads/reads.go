package reads

import (
	"errors"
	"math/bits"
	"reflect"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/isotick/isotick/desync/vet/testdata/lib"
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

type (
	state = lib.State
	frame = lib.Frame
	game  = kernel.Game[state, int]
)

type options struct{ gravity, volume, zoom int }

func (o *options) mute()     { o.volume = 0 }
func (o *options) pull() int { return o.gravity }

var (
	seat, Team, Spare int
	paused            atomic.Bool
	settings          options
	table, lazy       []int
	errLast           = errors.New("none")
	once              sync.Once
	pool              sync.Pool
)

func init()     { fill() }
func fill()     { table = append(table, 1) }
func Prepare()  { once.Do(func() { lazy = []int{1} }) }
func Sit(n int) { seat = n }

func View() {
	paused.Store(true)
	settings.mute()
	settings.zoom++
	errLast = nil
}

var Game = game{Step: func(s *state, _ *frame) {
	s.N = seat          // want `^reads package variable reads.seat, which reads.Sit assigns at .*reads.go:\d+ \(Step\); `
	paused.Load()       // want `reads.paused, which reads.View assigns`
	_ = settings.volume // want `reads.settings, which reads.options.mute assigns`
	_ = settings.zoom   // want `reads.settings, which reads.View assigns`
	_ = lib.Seat        // want `lib.Seat, which lib.Sit assigns`
	_ = lib.Local()     // want `lib.Seat, which lib.Sit assigns`
	_ = seat            //isotick:ignore it only picks a sound
	s.N = settings.gravity + settings.pull() + table[0] + lazy[0] + Team + lib.Level()
	_ = errLast

	_ = bits.UintSize                // want `bits.UintSize`
	_ = strconv.IntSize              // want `strconv.IntSize`
	_ = runtime.GOARCH               // want `runtime.GOARCH`
	runtime.NumCPU()                 // want `runtime.NumCPU`
	pool.Get()                       // want `sync.Pool.Get`
	_ = uintptr(unsafe.Pointer(s))   // want `address`
	_ = reflect.ValueOf(s).Pointer() // want `address`
	cube(fixed.One)                  // want `reads.cube multiplies or divides`
	lib.Square(fixed.One)            // want `lib.Square multiplies or divides`
	cube(int64(2))
	double(fixed.One)
}}

func cube[T ~int64](a T) T   { return lib.Square(a) }
func double[T ~int64](a T) T { return 2 * a }

func closure() (game, func(int)) {
	var local, speed int
	speed = 2
	g := game{Step: func(s *state, _ *frame) {
		s.N = local // want `captured variable local, which reads.closure assigns`
		s.N = speed
	}}
	speed++
	return g, func(n int) { local = n }
}

func loop() {
	local, speed := 0, 0
	speed++
	_ = game{Step: func(s *state, _ *frame) {
		s.N = local // want `captured variable local`
		s.N = speed
	}}
	local++
}

type engine struct{ local, speed, size, frames int }

func newEngine() *engine {
	e := &engine{}
	e.speed = 2
	e.measure()
	return e
}

func (e *engine) measure()  { e.size = 3 }
func (e *engine) Sit(n int) { e.local, e.frames = n, 0 }
func (e *engine) mine() int { return e.local } // want `field local of a receiver outside the state, which reads.engine.Sit assigns`

func (e *engine) step(s *state, _ *frame) { s.N = e.mine() + e.speed + e.size }

var (
	_ = game{Step: newEngine().step}
	_ = game{Step: new(lib.Engine).Step} // want `field seat of a receiver`
)

// These generic functions have more paths through them than can be walked one by one.
var _ = game{Step: func(*state, *frame) {
	a(fixed.One) // want `reads.a multiplies or divides`
	a(int64(1))
}}

func a[T ~int64](x T) T { return b(x) + b(x) + b(x) + b(x) + b(x) + b(x) + b(x) + b(x) }
func b[T ~int64](x T) T { return c(x) + c(x) + c(x) + c(x) + c(x) + c(x) + c(x) + c(x) }
func c[T ~int64](x T) T { return d(x) + d(x) + d(x) + d(x) + d(x) + d(x) + d(x) + d(x) }
func d[T ~int64](x T) T { return e(x) + e(x) + e(x) + e(x) + e(x) + e(x) + e(x) + e(x) }
func e[T ~int64](x T) T { return f(x) + f(x) + f(x) + f(x) + f(x) + f(x) + f(x) + f(x) }
func f[T ~int64](x T) T { return g(x) + g(x) + g(x) + g(x) + g(x) + g(x) + g(x) + g(x) }
func g[T ~int64](x T) T { return h(x) + h(x) + h(x) + h(x) + h(x) + h(x) + h(x) + h(x) }
func h[T ~int64](x T) T { return i(x) + i(x) + i(x) + i(x) + i(x) + i(x) + i(x) + i(x) }
func i[T ~int64](x T) T { return j(x) + j(x) + j(x) + j(x) + j(x) + j(x) + j(x) + j(x) }
func j[T ~int64](x T) T { return k(x) + k(x) + k(x) + k(x) + k(x) + k(x) + k(x) + k(x) }
func k[T ~int64](x T) T { return l(x) + l(x) + l(x) + l(x) + l(x) + l(x) + l(x) + l(x) }
func l[T ~int64](x T) T { return a(x) * x }
