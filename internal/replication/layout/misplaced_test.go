package layout

import (
	"reflect"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

type (
	asStep[T any] struct {
		F T `isotick:"step=1/32"`
	}
	asOnce[T any] struct {
		F T `isotick:"once"`
	}
	asLoose[T any] struct {
		F T `isotick:"loose"`
	}
)

func accepted[S any](t *testing.T) {
	t.Helper()
	_, err := Of[S]()
	testkit.OK(t, err)
}

func TestAStepOrAnAngleNeedsANumberToRound(t *testing.T) {
	const cause = "has no number that can be rounded"
	refused[asStep[physics.World]](t, "asStep.F is tagged step or angle", cause, "remove the tag")
	refused[asStep[bool]](t, cause)
	refused[asStep[plain[string]]](t, cause)
	refused[asStep[[]fixed.Vec2]](t, cause)
	refused[asStep[[maxUnrolled + 1]int8]](t, cause)
	refused[asStep[kernel.Paged[int8]]](t, cause)
	refused[asStep[asSecret[int8]]](t, cause)
	refused[inTable[asAngle[plain[bool]]]](t, "inTable.F[].F is tagged step or angle")
	refused[asStep[kernel.Table[string]]](t, cause)

	accepted[asStep[[2]fixed.Vec2]](t)
	accepted[asStep[kernel.Table[plain[fixed.Q16]]]](t)
	accepted[asStep[struct {
		name string
		x    int32
	}]](t)
	accepted[struct {
		Rows []fixed.Vec2 `isotick:"seats,step=1"`
	}](t)
	// The type may be an entity's too, where the tag works.
	accepted[plain[[]asStep[fixed.Vec2]]](t)
}

func TestTheStateItselfTakesNoTagOfAnEntityOrAnEvent(t *testing.T) {
	refused[asLoose[int8]](t, "asLoose.F is tagged loose", "remove the tag")
	refused[asSeat[int8]](t, "asSeat.F is tagged seat or pos", "kernel.Table")
	refused[asPos[fixed.Vec2]](t, "asPos.F is tagged seat or pos")
	accepted[plain[asLoose[int8]]](t)
	accepted[plain[owned]](t)
}

func TestOnceIsOnlyForATypeThatTheInputHolds(t *testing.T) {
	type order = asOnce[bool]
	nested, other := testkit.Must(Of[inTable[plain[[]order]]]()), reflect.TypeFor[int8]()
	testkit.WantError(t, nested.CheckOnce(other), "inTable.F[].F[].F is tagged once", "remove the tag")
	testkit.OK(t, nested.CheckOnce(reflect.TypeFor[order]()))
	testkit.OK(t, nested.CheckOnce(reflect.TypeFor[plain[[2]order]]()))
	testkit.OK(t, nested.CheckOnce(nil))

	outermost := testkit.Must(Of[order]())
	testkit.WantError(t, outermost.CheckOnce(nil), "asOnce.F is tagged once")
	testkit.OK(t, outermost.CheckOnce(reflect.TypeFor[order]()))
}
