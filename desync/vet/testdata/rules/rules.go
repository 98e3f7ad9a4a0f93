package rules

import (
	"cmp"
	crand "crypto/rand"
	"hash/maphash"
	"maps"
	"math"
	"math/big"
	old "math/rand"
	"math/rand/v2"
	"net"
	"os"
	"reflect"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

type unit struct{ id, hp int }

type state struct {
	m     map[int]int
	units []unit
	x, y  fixed.Q32
	small fixed.Q16
	n     int
}

var _ = kernel.Game[state, int]{Step: func(s *state, _ *kernel.Frame[int]) {
	order(s)
	outside()
	concurrency(nil)
	writes(s)
	numbers(s)
	conversions(s, 0.5)
	comments(s)
}}

func first[M ~map[int]int](m M) int {
	for k := range m { // want `range over m`
		return k
	}
	return 0
}

func order(s *state) {
	first(s.m)
	var keys, some []int
	for k := range s.m { // want `range over s.m`
		keys = append(keys, k)
	}
	s.n = keys[0]
	slices.Sort(keys)
	for k := range s.m { // want `range over s.m`
		if len(some) < 3 {
			some = append(some, k)
		}
	}
	slices.Sort(some)
	_ = slices.Collect(maps.Keys(s.m)) // want `maps.Keys`
	for range maps.Values(s.m) {       // want `maps.Values`
	}
	_ = slices.SortedStableFunc(maps.Keys(s.m), func(a, b int) int { return s.m[a] - s.m[b] }) // want `maps.Keys`
	reflect.ValueOf(s.m).MapRange()                                                            // want `MapRange`
	new(sync.Map).Range(nil)                                                                   // want `sync.Map.Range`
	slices.SortFunc(s.units, func(a, b unit) int { return cmp.Compare(a.hp, b.hp) })           // want `ties`
	sort.Slice(keys, func(i, j int) bool { return s.m[keys[i]] < s.m[keys[j]] })               // want `ties`
	slices.SortFunc(keys, func(a, b int) int { return s.m[a] - s.m[b] })                       // want `ties`
}

var started = time.Now().Unix() // want `rules.outside -> rules.started`

func outside() {
	_ = started
	time.Since(time.Time{}) // want `clock`
	old.Intn(3)             // want `rand.Intn`
	rand.N(3)               // want `rand.N`
	crand.Text()            // want `rand.Text`
	maphash.MakeSeed()      // want `MakeSeed`
	os.ReadFile("a")        // want `os.ReadFile`
	_ = os.Args             // want `os.Args`
	net.Interfaces()        // want `net.Interfaces`
}

func concurrency(c chan int) {
	go func() {}() // want `goroutine`
	c <- 1         // want `channel`
	<-c            // want `channel`
	for range c {  // want `channel`
	}
	select { // want `select`
	case <-c:
	}
	new(sync.WaitGroup).Go(nil) // want `WaitGroup.Go`
}

var (
	count  int
	list   []int
	array  [4]unit
	cache  map[int]int
	ptr    *unit
	ptrs   []*unit
	total  atomic.Int64
	raw    int64
	random kernel.Rand
	seeded = rand.New(rand.NewPCG(1, 2))
	large  big.Int
	once   sync.Once
)

func (u *unit) hit()  { u.hurt() }
func (u *unit) hurt() { u.hp-- }

func writes(s *state) {
	count++                  // want `rules.count`
	list = append(list, 1)   // want `rules.list`
	_ = append(list[:0], 1)  // want `rules.list`
	array[1].hp = 2          // want `rules.array`
	cache[1]++               // want `rules.cache`
	delete(cache, 1)         // want `rules.cache`
	copy(list[1:], list)     // want `rules.list`
	ptr.hp = 1               // want `rules.ptr`
	array[0].hit()           // want `rules.array`
	total.Add(1)             // want `rules.total`
	atomic.AddInt64(&raw, 1) // want `rules.raw`
	random.IntN(3)           // want `rules.random`
	seeded.IntN(3)           // want `rules.seeded`
	large.SetInt64(1)        // want `rules.large`
	slices.Sort(list)        // want `rules.list`
	alias := &array[2]
	alias.hp++ // want `rules.array`
	for _, u := range ptrs {
		u.hit() // want `rules.ptrs`
	}
	once.Do(func() { count = s.n }) // want `rules.count`
}

const gravity fixed.Q32 = 10 // want `the integer 10`

const limit = 7

func numbers(s *state) {
	f := float64(s.n)*1.5 + 2 // want `float arithmetic`
	f /= 3                    // want `float arithmetic`
	s.n = int(f)              // want `float becomes an integer`
	math.Sin(f)               // want `math.Sin`
	s.x = s.x * s.y           // want `\* between`
	s.x /= s.y                // want `/= between`
	s.x *= fixed.One / 2      // want `\*= between`
	s.small *= s.small        // want `between`
	s.x = 3                   // want `the integer 3`
	s.x = -3                  // want `the integer -3`
	s.x = s.y + 1             // want `the integer 1`
	s.x++                     // want `one raw unit`
	_ = s.x < limit           // want `the integer limit`
	s.x.Mul(2)                // want `the integer 2`
	_ = fixed.Vec2{X: 4}      // want `the integer 4`
	s.x = fixed.Q32(5)        // want `the integer 5`
	s.x = max(s.x, 6)         // want `the integer 6`
	s.y -= gravity
}

var tuned = fixed.FromFloat64(9.81) // want `fixed.FromFloat64 is for tools`

func conversions(s *state, f float64) {
	s.x = fixed.FromFloat64(f)      // want `fixed.FromFloat64 is for tools.*conversions`
	convert := fixed.FromFloat64Q16 // want `fixed.FromFloat64Q16 is for tools`
	s.small = convert(f)
	s.y = fixed.FromDegrees(tuned)
}

func comments(s *state) {
	time.Now() //isotick:ignore only logged
	time.Now() // want `clock`
	//isotick:ignore only logged
	_, _ = time.Now(), os.Getpid() // want `os.Getpid`
	time.Now()                     //isotick:ignore // want `no reason` `clock`
	s.n++                          //isotick:ignore stale // want `silences nothing`
	time.Now()                     // want `clock`
}
