package schema

import (
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

type (
	holder[T any] struct{ F T }
	vec           struct{ X, Y int32 }
	unit          struct {
		Pos   vec
		Alive bool
	}
	squad struct {
		Name string
		Path []vec
		Lead *unit
	}
	tree struct {
		Value    int
		Children []tree
		Next     *tree
	}
)

// blob saves itself.
type blob struct{ data []byte }

func (b *blob) AppendState(buf []byte) []byte { return append(buf, b.data...) }

func (b *blob) LoadState(data []byte) error {
	b.data = append(b.data[:0], data...)
	return nil
}

func typeOf[T any](t testing.TB) *Type[T] {
	t.Helper()
	typ, err := For[T]()
	testkit.OK(t, err)
	return typ
}
