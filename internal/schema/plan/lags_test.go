package plan_test

import (
	"testing"

	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type aim struct {
	Angle uint16
	Lag   kernel.Lag
}

func lagsOf[T any](t *testing.T) (plan.Lags[T], error) {
	t.Helper()
	p, _, err := plan.Compile[T]()
	testkit.OK(t, err)
	return p.Lags()
}

func TestLagsAreFoundInStructsAndArrays(t *testing.T) {
	type Lag uint16
	type input struct {
		Text    string
		Other   Lag
		lag     kernel.Lag
		Hands   [2]aim
		Scratch kernel.Lag `isotick:"-"`
	}
	lags, err := lagsOf[input](t)
	testkit.OK(t, err)
	var got input
	for i := range lags.Len() {
		*lags.At(&got, i) = uint16(i + 1)
	}
	if want := (input{lag: 1, Hands: [2]aim{{Lag: 2}, {Lag: 3}}}); got != want {
		t.Errorf("got %+v", got)
	}
}

type savedAsAim struct{ _ kernel.SavedAs[aim] }

func (*savedAsAim) ExportState(*aim)       {}
func (*savedAsAim) ImportState(*aim) error { return nil }

func refusesLag[T any](t *testing.T, path string) {
	t.Helper()
	_, err := lagsOf[struct {
		Plain aim
		F     T
	}](t)
	testkit.WantError(t, err, path+" is a kernel.Lag inside")
}

func TestLagWithNoFixedPlaceIsRefused(t *testing.T) {
	type tagged struct {
		Aims [2]aim `isotick:"once"`
	}
	type chain struct {
		Next *chain
		Aim  aim
	}
	refusesLag[tagged](t, "F.Aims[].Lag")
	refusesLag[[]aim](t, "F[].Lag")
	refusesLag[map[int8]kernel.Lag](t, "F[]")
	refusesLag[map[kernel.Lag]int8](t, "F[key]")
	refusesLag[chain](t, "Aim.Lag")
	refusesLag[savedAsAim](t, "F.Lag")
}
