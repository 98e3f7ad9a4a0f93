package migrate_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/isotick/isotick/internal/schema/migrate"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// savedValue is an encoding and its description.
type savedValue struct {
	graph *shape.Graph
	data  []byte
}

// saveOf saves a zero value, after a call of begin unless that is nil.
func saveOf[T any](begin func(*T)) savedValue {
	p, graph, err := plan.Compile[T]()
	testkit.Must(0, err)
	value := new(T)
	if begin != nil {
		begin(value)
	}
	return savedValue{graph, p.Append(nil, value)}
}

func saveOfValue[T any](value T) savedValue { return saveOf(func(v *T) { *v = value }) }

// migrateInto fills what a pointer points to. A loss that is not dropped is an error.
func migrateInto(pointer any, saved, initial savedValue, drops []string) error {
	typ := reflect.TypeOf(pointer).Elem()
	m, err := migrate.New(saved.graph, saved.data, typ)
	if err != nil {
		return err
	}
	encoded, err := m.Convert(func() []byte { return initial.data })
	if err != nil {
		return err
	}
	for _, path := range drops {
		m.Drop(path)
	}
	if losses := m.Losses(); losses != "" {
		return errors.New(losses)
	}
	return testkit.Must(plan.CompileDynamic(typ)).Decode(encoded, reflect.ValueOf(pointer))
}

// migrated returns a saved value as a T, whose initial value begin makes.
func migrated[T any](t *testing.T, saved savedValue, begin func(*T), drops ...string) *T {
	t.Helper()
	value := new(T)
	testkit.OK(t, migrateInto(value, saved, saveOf(begin), drops))
	return value
}

func migrationError[T any](saved savedValue, drops ...string) error {
	return migrateInto(new(T), saved, saveOf[T](nil), drops)
}

func wantValue(t *testing.T, got, want any) {
	t.Helper()
	if value := reflect.ValueOf(got).Elem().Interface(); !reflect.DeepEqual(value, want) {
		t.Errorf("the value is\n%+v, want\n%+v", value, want)
	}
}
