package text

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/schema/shape"
)

func TestFixedPointIsTheShortestDecimal(t *testing.T) {
	for _, c := range []struct {
		kind shape.Kind
		raw  int64
		want string
	}{
		{shape.Q32, 0, "0"},
		{shape.Q32, -3 << 31, "-1.5"},
		{shape.Q32, 429496730, "0.1"},
		{shape.Q32, 1, "0.0000000002"},
		{shape.Q32, 13493037705, "3.1415926537"},
		{shape.Q32, math.MinInt64, "-2147483648"},
		{shape.Q16, 19661, "0.3"},
		{shape.Q16, 65535, "0.99998"},
	} {
		encoding := binary.LittleEndian.AppendUint64(nil, uint64(c.raw))[:c.kind.Width()]
		if got := Scalar(c.kind, encoding); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestALongPathKeepsItsEnds(t *testing.T) {
	var p Path
	p.Field("Units")
	for range 1000 {
		p.Index(7)
	}
	p.Key(`"a"`)
	p.Field("X")
	got := p.String()
	endsKept := strings.HasPrefix(got, "Units[7]") && strings.HasSuffix(got, `[7]["a"].X`)
	if !endsKept || len(got) != maxPathText+len("…") {
		t.Errorf("got %s", got)
	}
}
