package roots

import (
	"fmt"
	"iter"
	"os"
	"time"

	"github.com/isotick/isotick/desync/vet/testdata/lib"
	"github.com/isotick/isotick/kernel"
)

type (
	state = lib.State
	frame = lib.Frame
	game  = kernel.Game[state, int]
)

var _ = game{"a", "1", 60, func(*state, kernel.Match) error {
	time.Now() // want `\(Init -> |\(Init\)`
	return nil
}, generic[state], func(int) int {
	return os.Getpid() // want `os.Getpid`
}, func(*state, kernel.Seat, int, int) int { return os.Getpid() }, 0, func(*state, *frame) {
	time.Now() // want `\(Decide -> |\(Decide\)`
}}

func generic[S any](*S, *frame) { helper() }

func helper() {
	time.Now() // want `^time.Now reads the clock, which differs between peers \(Step -> roots.generic -> roots.helper\); count ticks with Frame.Tick$`
}

type engine struct{ ticks int }

func (e *engine) step(*state, *frame) { e.ticks++ }

func constructor(extra func()) func(*state, *frame) {
	level, calls := os.Getenv("LEVEL"), 0
	return func(s *state, _ *frame) {
		calls++ // want `captured variable calls`
		s.N = len(level)
		extra()
	}
}

func later(g *game) {
	g.Step = new(engine).step // want `engine.step writes to its receiver`
	g.Step = constructor(func() {
		time.Now() // want `clock`
	})
	g.Step = lib.Step   // want `time.Sleep .* at .*lib/lib.go:\d+ \(Step -> lib.Step\)`
	g.Step = lib.Make() // want `goroutine`
	local := func(*state, *frame) {
		time.Now() // want `clock`
	}
	g.Step = local
	g.Step = indirect
	lib.New(func(*state, *frame) {
		time.Now() // want `given to lib.New`
	})
}

var table = map[int]func(){1: func() {
	time.Now() // want `roots.table`
}}

var registered []func()

func init() {
	registered = append(registered, func() {
		time.Now() // want `roots.registered`
	})
}

type system interface{ run() }

type (
	physics struct{}
	ai      struct{}
	painter struct{}
	counter struct{ n int }
	named   int
)

func (physics) run()    { time.Now() } // want `physics.run`
func (ai) run()         { time.Now() } // want `ai.run`
func (painter) run()    { time.Now() }
func (c *counter) run() { c.n++ }

func (named) String() string { return os.Getenv("LANG") } // want `named.String`

var (
	systems = []system{physics{}, &counter{}} // want `counter.run writes to its receiver`
	view    = []system{painter{}}
)

func runOne[T system](t T) { t.run() }

func all() iter.Seq[int] {
	return func(yield func(int) bool) { yield(os.Getpid()) } // want `roots.all`
}

var hooks = struct{ tick, draw func() }{
	tick: func() { time.Now() }, // want `clock`
	draw: func() { time.Now() },
}

var count int

func indirect(s *state, _ *frame) {
	table[1]()
	for _, f := range registered {
		f()
	}
	for _, sys := range systems {
		sys.run()
	}
	runOne(ai{})
	for range all() {
	}
	hooks.tick()
	_ = fmt.Sprint(named(1))
	lib.Now()             // want `deep/deep.go:\d+ \(Step -> roots.indirect -> lib.Now -> deep.Clock.Now\)`
	lib.Systems[0].Run(s) // want `package variable lib.Counter`
	lib.Bump(&count)      // want `package variable roots.count`
	lib.Bump(&s.N)
	lib.Cache()[1] = 2 // want `package variable lib.cache`
	_ = lib.Slow       // want `the integer 3`
	lib.Sum(nil)
}

type world struct{ m map[int]byte }

func (w *world) LoadState([]byte) error { return nil }

func (w *world) AppendState(b []byte) []byte {
	for _, v := range w.m { // want `snapshot -> roots.world.AppendState`
		b = append(b, v)
	}
	return b
}

var _ = kernel.Game[struct{ worlds []*world }, int]{}

// shown is saved as plain data, which holds another such type.
type shown struct {
	_ kernel.SavedAs[shownData]
	m map[int]byte
}

type shownData struct {
	Order []byte
	Inner inner
}

func (s *shown) ImportState(*shownData) error { return nil }

func (s *shown) ExportState(to *shownData) {
	kernel.Copy(&to.Inner, new(inner))
	for _, v := range s.m { // want `snapshot -> roots.shown.ExportState`
		to.Order = append(to.Order, v)
	}
}

type inner struct {
	_ kernel.SavedAs[int]
	n int
}

func (i *inner) ExportState(to *int) { *to = i.n }

func (i *inner) ImportState(from *int) error {
	count = *from // want `snapshot -> roots.inner.ImportState`
	return nil
}

var _ = kernel.Game[struct{ world shown }, int]{}
