package delta

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// edges returns the numbers around each power of two.
func edges() (numbers []uint64) {
	for length := range 65 {
		power := uint64(1) << length
		numbers = append(numbers, power-1, power, power+1, -power)
	}
	return numbers
}

func TestEveryCodeReadsAsItWasWrittenAtEveryOffset(t *testing.T) {
	for offset := range uint(65) {
		for _, n := range edges() {
			var w Writer
			w.Bits(0, offset)
			w.Small(n)
			if size := w.Len() - int(offset); size != SmallSize(n) {
				t.Fatalf("%d takes %d bits, and SmallSize says %d", n, size, SmallSize(n))
			}
			w.Wide(n)
			w.Signed(int64(n), false)
			w.Signed(int64(n), true)
			w.Bits(n, 64)
			w.Form(Form(n % uint64(End+1)))
			w.Text("ok")
			r := NewReader(w.Append(nil))
			r.Bits(offset)
			got := [...]uint64{r.Small(), r.Wide(), uint64(r.Signed(false)), uint64(r.Signed(true)), r.Bits(64)}
			form, text := r.Form(), r.AppendText(nil, 2)
			if got != [...]uint64{n, n, n, n, n} || form != Form(n%uint64(End+1)) || string(text) != "ok" || r.Err() != nil || r.Left() >= 8 {
				t.Fatalf("after %d bits, %d reads as %v, %d and %q, with the error %v", offset, n, got, form, text, r.Err())
			}
		}
	}
}

func TestCopyTakesAnySpanToAnyOffset(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var source Writer
	var bits []bool
	for range 300 {
		bits = append(bits, random.IntN(2) == 0)
		source.Flag(bits[len(bits)-1])
	}
	for range 2000 {
		offset, from := uint(random.IntN(65)), random.IntN(len(bits))
		end := from + random.IntN(len(bits)-from+1)
		var got, want Writer
		got.Bits(0, offset)
		want.Bits(0, offset)
		got.Copy(&source, from, end)
		for _, bit := range bits[from:end] {
			want.Flag(bit)
		}
		if got.Len() != want.Len() || string(got.Append(nil)) != string(want.Append(nil)) {
			t.Fatalf("bits %d to %d are copied wrongly after %d others", from, end, offset)
		}
	}
}

func TestAReaderFailsPastItsEndOrALimitAndThenReadsZeros(t *testing.T) {
	ones := []byte(strings.Repeat("\xff", 16))
	for name, misread := range map[string]func(r *Reader){
		"too many bits":     func(r *Reader) { r.Bits(64); r.Bits(60); r.Bits(5) },
		"too long a text":   func(r *Reader) { r.AppendText(nil, math.MaxInt32) },
		"past a limit":      func(r *Reader) { r.AtMost(r.Bits(2), 2) },
		"an empty range":    func(r *Reader) { r.Count(-1) },
		"too large a tick":  func(r *Reader) { r.Number() },
		"more than 64 bits": func(r *Reader) { *r = NewReader(append([]byte{0}, ones...)); r.Small() },
	} {
		r := NewReader(ones)
		misread(&r)
		testkit.WantError(t, r.Err(), "out of range")
		if r.Flag() || r.Small() != 0 || r.Wide() != 0 || r.Form() != End {
			t.Errorf("after %s it reads on", name)
		}
	}
}
