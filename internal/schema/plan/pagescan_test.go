package plan_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func pagesOf(p *kernel.Paged[uint32]) *plan.Pages { return plan.As[plan.Pages](plan.AddressOf(p)) }

func TestResizeSparseGivesWhatResizeDoes(t *testing.T) {
	type state struct{ Cells kernel.Paged[uint32] }
	stateType := testkit.Must(schema.For[state]())
	var sparse, dense state
	for _, length := range []int{5, 70_000, 4096, 1_100_000, 9000, 0, 65_536} {
		pagesOf(&sparse.Cells).ResizeSparse(reflect.TypeFor[uint32](), length)
		dense.Cells.Resize(length)
		for i := 0; i < length; i += 300_000 {
			*sparse.Cells.Edit(i)++
			*dense.Cells.Edit(i)++
		}
		if stateType.Hash(&sparse) != stateType.Hash(&dense) || !slices.Equal(stateType.Append(nil, &sparse), stateType.Append(nil, &dense)) {
			t.Fatalf("they differ at the length %d", length)
		}
	}
}

func TestCompareVisitsOnlyTheSurroundingsOfWhatDiffers(t *testing.T) {
	var live, held kernel.Paged[uint32]
	live.Resize(10_003)
	pagesOf(&live).Seal()
	held.CopyFrom(&live)
	var ranges []int
	visit := func(first, end int) { ranges = append(ranges, first, end) }
	if sharesAll := pagesOf(&held).Compare(pagesOf(&live), visit); !sharesAll {
		t.Error("a copy does not share all")
	}
	live.Edit(700)
	for _, i := range []int{15, 16, 100, 10_002} {
		*live.Edit(i)++
	}
	sharesAll := pagesOf(&held).Compare(pagesOf(&live), visit)
	if want := []int{0, 32, 96, 112, 10_000, 10_003}; sharesAll || !slices.Equal(ranges, want) {
		t.Errorf("it visits %v, want %v", ranges, want)
	}
}
