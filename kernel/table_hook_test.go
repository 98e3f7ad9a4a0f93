package kernel_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// hookOf returns the field by which replication watches a table.
func hookOf(table *kernel.Table[int32]) **control.Adds {
	field, _ := reflect.TypeOf(*table).FieldByName("adds")
	return plan.As[*control.Adds](plan.AddressOf(table).Add(field.Offset))
}

// watchedTable returns a table whose first slot is free and whose second holds 2.
func watchedTable(adds *control.Adds) *kernel.Table[int32] {
	table := new(kernel.Table[int32])
	first := table.Add(1)
	table.Add(2)
	table.Remove(first)
	*hookOf(table) = adds
	if adds != nil {
		generations, _ := reflect.TypeOf(*table).FieldByName("generations")
		adds.Of = plan.As[[]uint32](plan.AddressOf(table).Add(generations.Offset))
	}
	return table
}

func TestWatchedTableNotesItsAddsAndGivesTheUsualIDs(t *testing.T) {
	var adds control.Adds
	watched, usual := watchedTable(&adds), watchedTable(nil)
	got := []uint64{uint64(watched.Add(3)), uint64(watched.Add(4))}
	want := []uint64{uint64(usual.Add(3)), uint64(usual.Add(4))}
	if !slices.Equal(got, want) || !slices.Equal(adds.IDs, want) {
		t.Errorf("got %x and noted %x, want %x", got, adds.IDs, want)
	}
}

func TestProvisionalAddTakesANewSlotAndAnIDThatTheServerLacks(t *testing.T) {
	adds := control.Adds{Provisional: true}
	client, server := watchedTable(&adds), watchedTable(nil)
	id := client.Add(3)
	server.Add(3)
	server.Add(4)
	if id.Index() != 2 || server.Get(id) != nil || !slices.Equal(adds.IDs, []uint64{uint64(id)}) {
		t.Errorf("the ID is %v, and %x were noted", id, adds.IDs)
	}
	if item := client.Get(id); item == nil || *item != 3 || client.Len() != 2 {
		t.Errorf("the client finds %v among %d entities", item, client.Len())
	}
	client.Remove(id)
	if next := client.Add(5); next == id || client.Get(id) != nil || client.Len() != 2 {
		t.Errorf("after a removal the next ID is %v, among %d entities", next, client.Len())
	}
}

func TestTableIsSavedAsIfItHadNoHook(t *testing.T) {
	bare := struct {
		Items             []int32
		generations, free []uint32
	}{[]int32{1: 2, 7: 0}, []uint32{2, 1}, []uint32{0}}
	wantSavedAlike(t, watchedTable(&control.Adds{IDs: []uint64{9}}), &bare)
}

func TestCopyOfATableLeavesEachHookWhereItWas(t *testing.T) {
	type tables struct {
		Field kernel.Table[int32]
		List  []kernel.Table[int32]
	}
	var ofSource, ofTarget control.Adds
	source := tables{*watchedTable(&ofSource), []kernel.Table[int32]{*watchedTable(&ofSource)}}
	target := tables{Field: *watchedTable(&ofTarget)}
	kernel.Copy(&target, &source)
	if *hookOf(&target.Field) != &ofTarget || *hookOf(&target.List[0]) != nil {
		t.Error("a hook was copied")
	}
}

// exportsHook gives the same hook to each export of its table.
type exportsHook struct {
	_    kernel.SavedAs[kernel.Table[int32]]
	adds *control.Adds
}

func (e *exportsHook) ExportState(to *kernel.Table[int32])    { *to = *watchedTable(e.adds) }
func (e *exportsHook) ImportState(*kernel.Table[int32]) error { return nil }

func TestHookIsNoMemoryThatAnExportShares(t *testing.T) {
	if breach := testkit.Must(schema.For[exportsHook]()).CheckExports(&exportsHook{adds: new(control.Adds)}); breach != nil {
		t.Error(breach)
	}
}

func TestATableThatIsAssignedFromAWatchedOneIsNotWatched(t *testing.T) {
	adds := control.Adds{Provisional: true}
	assigned, usual := *watchedTable(&adds), watchedTable(nil)
	if got, want := assigned.Add(1), usual.Add(1); got != want || len(adds.IDs) > 0 {
		t.Errorf("it adds %v and notes %x, want %v", got, adds.IDs, want)
	}
}
