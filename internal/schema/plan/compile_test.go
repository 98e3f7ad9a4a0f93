package plan

import (
	"testing"
	"time"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func refusal[T any]() error {
	_, _, err := Compile[T]()
	return err
}

type holder[T any] struct{ F T }

type inherits struct {
	blob
	Score int
}

type inheritsPointer struct{ *blob }

type overrides struct{ blob }

func (o *overrides) AppendState(buf []byte) []byte { return o.blob.AppendState(buf) }
func (o *overrides) LoadState(data []byte) error   { return o.blob.LoadState(data) }

type overridesByValue struct{ blob }

func (o overridesByValue) AppendState(buf []byte) []byte { return append(buf, o.data...) }
func (o *overridesByValue) LoadState(data []byte) error  { return o.blob.LoadState(data) }

type overridesOne struct{ blob }

func (o *overridesOne) LoadState(data []byte) error { return o.blob.LoadState(data) }

type overridesGeneric[T any] struct{ blob }

func (o *overridesGeneric[T]) AppendState(buf []byte) []byte { return o.blob.AppendState(buf) }
func (o *overridesGeneric[T]) LoadState(data []byte) error   { return o.blob.LoadState(data) }

type inheritsGeneric[T any] struct {
	overridesGeneric[T]
	Score T
}

type onlyAppends int

func (onlyAppends) AppendState(buf []byte) []byte { return buf }

func TestRefusalsNameThePathAndTheRemedy(t *testing.T) {
	type fighter struct{ Speed float64 }
	type State struct{ Fighters []fighter }
	type scratchy struct {
		Grid []float32 `isotick:"-"`
	}
	type constant struct {
		Moves []int `isotick:"const"`
	}
	type twice struct {
		A scratchy
		B *scratchy
	}
	type misspelt struct {
		N int `isotick:"skip"`
	}
	type addresses struct {
		Of []uintptr `isotick:"const"`
	}
	type callback struct {
		Moves []holder[func()] `isotick:"const"`
	}
	for want, err := range map[string]error{
		"State.Fighters[].Speed is a float64, whose results differ between CPUs; use fixed.Q32": refusal[State](),

		"holder.F is a uintptr":         refusal[holder[uintptr]](),
		"addresses.Of[] is a uintptr":   refusal[addresses](),
		"holder.F is a complex64":       refusal[holder[complex64]](),
		"holder.F is a time.Time":       refusal[holder[time.Time]](),
		"holder.F[] is a function":      refusal[holder[map[int]func()]](),
		"holder.F is a channel":         refusal[holder[*chan int]](),
		"holder.F[] is an interface":    refusal[holder[[2]selfSaver]](),
		"holder.F is an unsafe.Pointer": refusal[holder[unsafe.Pointer]](),
		"holder.F[key].F is a pointer":  refusal[holder[map[holder[*int]]int]](),
		"holder.F[].Grid is tagged":     refusal[holder[[]scratchy]](),
		"holder.F[].Moves is tagged":    refusal[holder[map[int]constant]](),
		"twice.B.Grid is tagged":        refusal[twice](),
		"misspelt.N has the unknown":    refusal[misspelt](),
		"Moves[].F is a function":       refusal[callback](),
		"holder.F only inherits":        refusal[holder[inherits]](),
		"inheritsPointer only inherits": refusal[inheritsPointer](),
		"overridesOne only inherits":    refusal[overridesOne](),
		"inheritsGeneric only inherits": refusal[inheritsGeneric[int]](),
		"onlyAppends has only one":      refusal[onlyAppends](),
		"has only blank fields":         refusal[[]struct{ _ [64]byte }](),
		"limit of 256 MiB":              refusal[*[shape.MaxSize + 1]byte](),
	} {
		testkit.WantError(t, err, want)
	}
	for i, err := range []error{
		refusal[[2]scratchy](), refusal[[2]constant](), refusal[overrides](), refusal[overridesByValue](),
		refusal[overridesGeneric[int]](), refusal[struct{ _ [0]func() }](), refusal[struct{}](),
	} {
		if err != nil {
			t.Errorf("type %d: %v", i, err)
		}
	}
}

func TestPlanReportsWhatATypeHolds(t *testing.T) {
	if n, ok := planOf[unit](t).FixedSize(); n != 21 || !ok {
		t.Errorf("unit has the fixed size %d, %v", n, ok)
	}
	if _, ok := planOf[holder[string]](t).FixedSize(); ok {
		t.Error("a string has a fixed size")
	}
	if !planOf[holder[string]](t).Plain() || planOf[squad](t).Plain() || planOf[blob](t).Plain() {
		t.Error("Plain is wrong")
	}
	if !planOf[world](t).SelfSaving() || planOf[tree](t).SelfSaving() {
		t.Error("SelfSaving is wrong")
	}
}
