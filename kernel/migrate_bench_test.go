package kernel_test

import (
	"fmt"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// benchMigrate times a migration to changed types, one to the same types, and a plain load.
func benchMigrate[Before, After any](b *testing.B, name string, begin func(*Before)) {
	run := func(way string, load func(saved []byte) error) {
		b.Run(name+"/"+way, func(b *testing.B) {
			saved := saveOf(begin)
			b.SetBytes(int64(len(saved)))
			b.ReportAllocs()
			for b.Loop() {
				testkit.OK(b, load(saved))
			}
		})
	}
	run("load", func(saved []byte) error {
		_, err := kernel.Load(release[Before]("1", nil), saved)
		return err
	})
	run("same types", func(saved []byte) error { return migrationError[Before](saved, nil) })
	run("other types", func(saved []byte) error { return migrationError[After](saved, nil) })
}

func BenchmarkMigrate(b *testing.B) {
	type oldUnit struct {
		Pos    fixed.Vec2
		Facing fixed.Q16
		HP     int16
		Target kernel.Entity
		Path   []int16
	}
	type newUnit struct {
		Target   kernel.Entity
		Pos      fixed.Vec2
		Facing   fixed.Q32
		HP, Mana int32
		Path     []int32
	}
	for _, count := range []int{20_000, 200_000} {
		benchMigrate[kernel.Table[oldUnit], kernel.Table[newUnit]](b, fmt.Sprint(count, " units"), func(units *kernel.Table[oldUnit]) {
			for i := range count {
				units.Add(oldUnit{HP: int16(i), Path: make([]int16, i%8)})
			}
		})
	}

	type oldTile struct {
		Kind, Height uint8
		Ore          uint16
	}
	type newTile struct {
		Kind, Height, Fog uint8
		Ore               uint32
	}
	for _, mebibytes := range []int{8, 32} {
		benchMigrate[kernel.Paged[oldTile], kernel.Paged[newTile]](b, fmt.Sprint(mebibytes, " MiB of tiles"), func(tiles *kernel.Paged[oldTile]) {
			tiles.Resize(mebibytes << 20 / 4)
			for i := range tiles.Len() {
				tiles.Edit(i).Ore = uint16(i)
			}
		})
	}
}
