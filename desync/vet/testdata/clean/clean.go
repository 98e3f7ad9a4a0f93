package clean

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

type unit struct{ id, hp int }

func (u *unit) health() int { return u.hp }

type state struct {
	m     map[int]int
	units []unit
	table kernel.Table[unit]
	rand  kernel.Rand
	x, y  fixed.Q32
	n     int
}

type config struct {
	unit
	items []int
}

var (
	defaults = config{items: []int{1}}
	errBad   = errors.New("bad")
	one      = big.NewInt(1)
	squares  []int
	once     sync.Once
	cubes    = sync.OnceValue(func() []int { return []int{1, 8} })
	half     = fixed.MustParse("0.5")
	frames   int
)

var _ = kernel.Game[state, int]{Init: func(s *state, m kernel.Match) error {
	if err := json.Unmarshal(m.Options, &s.m); err != nil {
		return fmt.Errorf("%w: %w", errBad, err)
	}
	return nil
}, Step: step}

func each(s *state, f func(*unit)) {
	for _, u := range s.table.All() {
		f(u)
	}
}

func view(s *state) {
	frames++
	each(s, func(*unit) { time.Now() })
	_ = fixed.FromFloat64(math.Sin(float64(s.n) * 2))
}

func fill() { squares = []int{1, 4} }

func step(s *state, f *kernel.Frame[int]) {
	f.Mark("all")
	kernel.Emit(f, 1)
	sum := 0
	each(s, func(u *unit) { sum += u.hp })
	visitor := struct{ visit func() }{func() { sum++ }}
	visitor.visit()
	order(s)
	memory(s)
	s.x = 0
	s.x = 2*s.x + s.y/2 - 3*fixed.One + s.y>>1 + s.x*fixed.Q32(s.n) + 1<<32 + s.y&0xff + fixed.Epsilon
	s.x *= -2
	s.x /= fixed.Q32(s.n + 1)
	scale := fixed.Q32(s.n)
	s.x = s.x*scale + fixed.Q32(2)*s.y + fixed.Q32(1)<<20 + fixed.One*3/4
	s.y = fixed.Sqrt(s.x).Mul(half).Div(fixed.Sin(s.rand.Fixed()))
	s.n = int(1.5*60) + math.MaxInt16 + int(time.Second/time.Millisecond) + rand.New(rand.NewPCG(1, 2)).IntN(3)
	var b strings.Builder
	fmt.Fprintf(&b, "%v %s", s.x, strconv.Itoa(s.n))
	fmt.Fprintln(os.Stderr, b.String())
}

func order(s *state) {
	keys := make([]int, 0, len(s.m))
	for k, v := range s.m {
		if v == 0 {
			continue
		}
		keys = append(keys, k)
	}
	sort.Ints(keys)
	i := 0
	for k := range s.m {
		keys[i] = k
		i++
	}
	sort.Slice(keys, func(i, j int) bool { return keys[i] > keys[j] })
	for range slices.Sorted(maps.Keys(s.m)) {
	}
	keys = slices.AppendSeq(keys[:0], maps.Keys(s.m))
	slices.SortFunc(keys, func(a, b int) int { return cmp.Or(s.m[a]-s.m[b], cmp.Compare(a, b)) })
	slices.SortFunc(keys, cmp.Compare)
	sort.Sort(sort.Reverse(sort.IntSlice(keys)))
	slices.SortFunc(s.units, func(a, b unit) int { return cmp.Or(a.hp-b.hp, a.id-b.id) })
	slices.SortStableFunc(s.units, func(a, b unit) int { return a.hp - b.hp })
	for range s.m {
		s.n++
	}
}

func memory(s *state) {
	once.Do(fill)
	once.Do(func() { squares = nil })
	s.n = squares[0] + cubes()[0] + defaults.health() + new(big.Int).Add(one, one).Cmp(one) + one.Sign()
	c := defaults
	c.hp++
	c.items = slices.Clone(c.items)
	c.items[0]++
	items := defaults.items
	items = slices.Clone(items)
	items[0]++
	copy(items, squares)
}
