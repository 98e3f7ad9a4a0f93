package machine

import (
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
	"time"
	"unsafe"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

type state struct {
	x, y  fixed.Q32
	small fixed.Q16
	n     int
	text  string
	grid  []int
}

var _ = kernel.Game[state, int]{Step: func(s *state, _ *kernel.Frame[int]) {
	words(s)
	zones(s)
	addresses(s)
	widths(s)
	quotients(s)
}}

func words(s *state) {
	binary.NativeEndian.Uint32(nil) // want `binary.NativeEndian`
	binary.LittleEndian.Uint32(nil)
	_ = unsafe.Sizeof(*s) // want `unsafe.Sizeof`
	_ = unsafe.Sizeof(s.x)
	_ = unsafe.Add(unsafe.Pointer(s), unsafe.Sizeof(s.n))
	s.n = math.MaxInt >> 40      // want `math.MaxInt`
	s.n &= math.MaxInt           // want `math.MaxInt`
	_ = uint(s.n) % math.MaxUint // want `math.MaxUint`
	best, far := math.MaxInt, math.MaxInt>>1
	if best = min(best, far, math.MaxInt/2, s.n&math.MaxInt32); best != math.MaxInt {
		s.n = best
	}
}

func zones(s *state) {
	time.Unix(int64(s.n), 0).Hour() // want `time zone`
	day := time.UnixMilli(0).Add(time.Hour)
	day.Weekday() // want `time zone`
	day.UTC().Weekday()
	day.Unix()
	time.Unix(0, 0).In(time.UTC).Format(time.Kitchen)
	moved := time.Unix(0, 0)
	moved = moved.UTC()
	moved.Hour()
}

func addresses(s *state) {
	s.text = fmt.Sprintf("%d %p", 1, s) // want `%p`
	var b strings.Builder
	fmt.Fprintf(&b, "%#p", s) // want `%p`
	s.text = fmt.Sprintf("100%%p %d", 1)
	fmt.Fprintf(os.Stderr, "%p", s)
	log.Print(fmt.Sprintf("%p", s))
	panic(fmt.Sprintf("%p", s))
}

func widths(s *state) {
	s.x = fixed.Q32(s.small)      // want `fixed.Q32\(s.small\) .*Q32 or Q16 method`
	s.small = fixed.Q16(s.x)      // want `fixed.Q16\(s.x\)`
	s.small = fixed.Q16(s.x >> 1) // want `fixed.Q16`
	s.x = s.small.Q32() + fixed.Q32(s.small)<<16 + fixed.Q32(s.small)*65536 + fixed.Q32(s.y)
	raw := (s.x + 1<<15) >> 16
	s.small = s.x.Q16() + fixed.Q16(s.x>>16) + fixed.Q16(raw)
	count := fixed.Q32(s.n)
	s.small *= fixed.Q16(count)
}

func cells[T ~int64](a, b T) int { return int(a / b) }

func quotients(s *state) {
	s.n = int(s.x / fixed.One)
	s.n = int((s.x+s.y)/s.y+1) + int(s.x/s.y%8) + s.grid[s.x/s.y] + cells(s.x, s.y)
	s.x = s.x / s.y * s.y
	s.x = s.x / fixed.One    // want `/ between`
	s.x = s.x / s.y * s.x    // want `between`
	s.n = int(s.x/s.y + s.x) // want `/ between`
	s.n = int(s.x * s.y)     // want `\* between`
}
