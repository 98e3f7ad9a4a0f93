package delta

import (
	"strings"
	"testing"
)

func patchOf(base, next string) []byte {
	var w Writer
	writePatch(&w, base, next)
	return w.Append(nil)
}

func FuzzPatch(f *testing.F) {
	long := strings.Repeat("0123456789", 30)
	texts := []string{"", "a", "aaaa", "aaaaaaa", "abcdefgh", "abXdeYgh", "abcd", "efgh", long, long[1:], long[:130] + "x" + long[131:]}
	for _, base := range texts {
		for _, next := range texts {
			f.Add(base, next)
		}
	}
	f.Fuzz(func(t *testing.T, base, next string) {
		r := NewReader(patchOf(base, next))
		if got := readPatch(nil, &r, base); string(got) != next || r.Err() != nil || r.Left() >= 8 {
			t.Errorf("got %q and the error %v", got, r.Err())
		}
		r = NewReader([]byte(next))
		if got := readPatch(nil, &r, base); len(got) > len(base)+len(next) {
			t.Errorf("as a patch, %d bytes make %d of %d", len(next), len(got), len(base))
		}
	})
}

func TestASmallChangeToALargeBlobMakesASmallPatch(t *testing.T) {
	base := strings.Repeat("0123456789", 1000)
	for name, next := range map[string]string{
		"two bytes far apart": "x" + base[1:9000] + "x" + base[9001:],
		"an insertion":        base[:5000] + "x" + base[5000:],
		"a removal":           base[:5000] + base[5001:],
		"an addition":         base + "x",
	} {
		if size := len(patchOf(base, next)); size > 12 {
			t.Errorf("%s takes %d bytes", name, size)
		}
	}
}
