package lib

import (
	"os"
	"time"

	"github.com/isotick/isotick/desync/vet/testdata/deep"
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

type State struct{ N int }

type Frame = kernel.Frame[int]

type System struct{ Run func(*State) }

const Slow fixed.Q32 = 3

var (
	Counter int
	Systems = []System{{Run: func(*State) { Counter++ }}}
	cache   = map[int]int{}
)

func Clock() deep.Clock          { return deep.Clock{} }
func Now() int64                 { return Clock().Now() }
func Step(*State, *Frame)        { time.Sleep(1) }
func Bump(n *int)                { *n++ }
func Cache() map[int]int         { return cache }
func View() string               { return os.Getenv("THEME") }
func Make() func(*State, *Frame) { _ = View(); return func(*State, *Frame) { go Clock() } }

func New(step func(*State, *Frame)) kernel.Game[State, int] {
	return kernel.Game[State, int]{Step: step}
}

func Sum(m map[int]int) (sum int) {
	//isotick:ignore a sum is the same in any order
	for _, n := range m {
		sum += n
	}
	return sum
}

var Seat, Difficulty int

func Sit(n int)              { Seat = n }
func Local() int             { return Seat }
func Level() int             { return Difficulty }
func Square[T ~int64](a T) T { return a * a }

type Engine struct{ seat int }

func (e *Engine) Sit(n int)               { e.seat = n }
func (e *Engine) Step(s *State, _ *Frame) { s.N = e.seat }

func Order(a, b State) int { return a.N - b.N }

var Home int

func init() { Home = len(os.Getenv("HOME")) }

type Thing struct{ number, size int }

func (t Thing) ID() int { return t.number }
