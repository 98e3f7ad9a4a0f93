package inputs

import (
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/roster"
)

// Source has the inputs of each tick: a roster.Roster in a mesh, and a ticklog.Log in a star. They document the methods.
type Source interface {
	Load(tick int64) seats.Set
	Fresh(tick int64) seats.Set
	Split(tick int64) (present seats.Set, inputs [][]byte)
	Digest(tick int64) roster.Digest
}
