package schema

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestFixedPointReadsAsPackageFixedWritesIt(t *testing.T) {
	type Q32 int64
	type numbers struct {
		Real    fixed.Q32
		Pretend Q32
	}
	typ := typeOf[numbers](t)
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		v := numbers{fixed.Q32(r.Uint64()) >> r.IntN(64), 3}
		a := typ.Append(nil, &v)
		b := typ.Append(nil, &numbers{Real: v.Real + 1})
		found := testkit.Must(Diff(typ.Description(), a, b, 0))
		if len(found) != 2 || found[0].A != v.Real.String() || found[1].A != "3" {
			t.Fatalf("%v is shown as %q", v, found)
		}
	}
}

func TestQ16IsDescribedAndShownAsADecimal(t *testing.T) {
	type numbers struct{ Speed fixed.Q16 }
	typ := typeOf[numbers](t)
	a, b := numbers{fixed.MustParseQ16("-0.3")}, numbers{fixed.MaxQ16}
	found, err := Diff(typ.Description(), typ.Append(nil, &a), typ.Append(nil, &b), 0)
	want := []Difference{{"Speed", "-0.3", "32767.99998"}}
	if err != nil || !slices.Equal(found, want) {
		t.Errorf("got %+v, %v", found, err)
	}
}
