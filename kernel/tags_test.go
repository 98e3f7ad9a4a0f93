package kernel_test

import (
	"bytes"
	"testing"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// wantSavedAlike fails unless two values have the same schema, encoding and hash.
func wantSavedAlike[A, B any](t *testing.T, a *A, b *B) {
	t.Helper()
	typeA, typeB := testkit.Must(schema.For[A]()), testkit.Must(schema.For[B]())
	if !bytes.Equal(typeA.Description().Append(nil), typeB.Description().Append(nil)) {
		t.Error("the schemas differ")
	}
	if !bytes.Equal(typeA.Append(nil, a), typeB.Append(nil, b)) {
		t.Error("the encodings differ")
	}
	if typeA.Hash(a) != typeB.Hash(b) {
		t.Error("the hashes differ")
	}
}

func TestReplicationTagsChangeNothingThatIsSaved(t *testing.T) {
	type taggedRow struct {
		Seat  int8     `isotick:"seat"`
		Pos   [2]int32 `isotick:"pos,step=1/32"`
		Aim   int16    `isotick:"angle=8,cut"`
		Ammo  uint8    `isotick:"owner"`
		Cards []uint8  `isotick:"secret"`
		Spark bool     `isotick:"loose"`
	}
	type plainRow struct {
		Seat  int8
		Pos   [2]int32
		Aim   int16
		Ammo  uint8
		Cards []uint8
		Spark bool
	}
	var tagged struct {
		Rows  []taggedRow             `isotick:"seats,owner"`
		Table kernel.Table[taggedRow] `isotick:"predict"`
	}
	var plain struct {
		Rows  []plainRow
		Table kernel.Table[plainRow]
	}
	row := plainRow{1, [2]int32{2, 3}, 4, 5, []uint8{6}, true}
	plain.Rows = append(plain.Rows, row)
	plain.Table.Add(row)
	tagged.Rows = append(tagged.Rows, taggedRow(row))
	tagged.Table.Add(taggedRow(row))
	wantSavedAlike(t, &tagged, &plain)
}
