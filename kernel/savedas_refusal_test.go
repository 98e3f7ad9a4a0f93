package kernel_test

import (
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// shows has the right methods for any P.
type shows[P any] struct{ _ kernel.SavedAs[P] }

func (*shows[P]) ExportState(*P)       {}
func (*shows[P]) ImportState(*P) error { return nil }

type noExport struct{ _ kernel.SavedAs[int] }

func (*noExport) ImportState(*int) error { return nil }

type noImport struct{ _ kernel.SavedAs[int] }

func (*noImport) ExportState(*int) {}

type returnsData struct{ _ kernel.SavedAs[int] }

func (*returnsData) ExportState() int       { return 0 }
func (*returnsData) ImportState(*int) error { return nil }

type importsOther struct{ _ kernel.SavedAs[int] }

func (*importsOther) ExportState(*int)         {}
func (*importsOther) ImportState(*int32) error { return nil }

type importsToCopy struct{ _ kernel.SavedAs[int] }

func (importsToCopy) ExportState(*int)       {}
func (importsToCopy) ImportState(*int) error { return nil }

type (
	mirror     struct{ _ kernel.SavedAs[mirror] }
	chicken    struct{ _ kernel.SavedAs[egg] }
	egg        struct{ Inside [1]shows[chicken] }
	exportless struct{ _ kernel.SavedAs[int] }
)

func (*exportless) ExportState(*int)       { panic("not ready") }
func (*exportless) ImportState(*int) error { return nil }

// refusal returns the error for a state that holds a W.
func refusal[W any]() error {
	type state struct{ World W }
	_, err := kernel.New(game(func(*state, *kernel.Frame[int]) {}), kernel.Match{Seats: 1})
	return err
}

func TestFaultySavedAsIsRefused(t *testing.T) {
	type twice struct {
		_ kernel.SavedAs[int]
		_ kernel.SavedAs[uint]
	}
	type starred struct{ _ *kernel.SavedAs[int] }
	type floating struct{ Speeds []float32 }
	type cached struct {
		N     int
		Cache []int `isotick:"-"`
	}
	type level struct {
		Map noImport `isotick:"const"`
	}
	for _, c := range []struct {
		err  error
		want []string
	}{
		{refusal[noExport](), []string{"state.World is saved as int", "give *noExport the method ExportState(to *int)"}},
		{refusal[[]noImport](), []string{"state.World[] is saved as int", "ImportState(from *int) error"}},
		{refusal[level](), []string{"state.World.Map is saved as int", "ImportState(from *int) error"}},
		{refusal[returnsData](), []string{"its ExportState is a func() int; declare it as ExportState(to *int)"}},
		{refusal[importsOther](), []string{"its ImportState is a func(*int32) error; declare it as ImportState(from *int) error"}},
		{refusal[importsToCopy](), []string{"value receiver", "declare it on *importsToCopy"}},
		{refusal[twice](), []string{"state.World has 2 kernel.SavedAs fields"}},
		{refusal[starred](), []string{"state.World holds a pointer to a kernel.SavedAs"}},
		{refusal[shows[floating]](), []string{"state.World.Speeds[] is a float32", "state.World is saved as kernel_test.floating"}},
		{refusal[shows[cached]](), []string{"state.World.Cache is tagged", "keep the field in the type that exports"}},
		{refusal[shows[struct{}]](), []string{"state.World is saved as struct {}, which holds no data"}},
		{refusal[map[dial]int](), []string{"state.World[key]", "cannot be a map key"}},
		{refusal[mirror](), []string{"leads back to kernel_test.mirror"}},
		{refusal[chicken](), []string{"is saved as kernel_test.egg, which leads back to kernel_test.chicken"}},
		{refusal[exportless](), []string{"cannot be saved", "not ready"}},
	} {
		testkit.WantError(t, c.err, c.want...)
	}
}

func TestCopyNamesWhatItCannotCopy(t *testing.T) {
	defer func() {
		err, _ := recover().(error)
		testkit.WantError(t, err, "kernel: Copy", "float64")
	}()
	kernel.Copy(new([]float64), new([]float64))
}
