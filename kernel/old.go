package kernel

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/schema/migrate"
)

type migrationHandle = migrate.Handle

// Old is the snapshot that [Migrate] was given, as its fix sees it.
//
// A path names a field as the errors of Migrate do, such as "Units.Items[].Armor". It stands for that field in every element.
// Each [] may be left out, and so may the Items of a [Table], as in "Units.Armor".
type Old struct {
	Version string // of the game that saved it
	Tick    Tick
	Match   Match

	migrationHandle
}

// Read fills a struct that names the old fields that it wants, nested as they were in the state. It converts them as
// [Migrate] does, so a Table of such structs has the IDs of the migrated one:
//
//	var saved struct {
//		Units kernel.Table[struct{ HP int16 }]
//	}
//	err := old.Read(&saved)
//
// A type that saved itself as bytes can be read as a []byte. It is an error if the snapshot lacks one of the fields, or a value
// does not fit. Each call passes over the whole snapshot.
func (o *Old) Read(into any) error {
	m := migrate.Of(o)
	if m == nil {
		return errors.New("kernel: this Old has no snapshot; use the one that Migrate gives to fix")
	}
	if err := m.Read(into); err != nil {
		return fmt.Errorf("kernel: Old.Read: %w", err)
	}
	return nil
}

// Drop gives up whatever has no place or does not fit, at a path or beneath it. What does fit is migrated all the same.
// A path that the snapshot lacks is ignored, so that one fix can serve several versions.
func (o *Old) Drop(path string) {
	if m := migrate.Of(o); m != nil {
		m.Drop(path)
	}
}

// Has reports whether the snapshot has a field. It tells apart saves whose types differ under one version, as in development.
func (o *Old) Has(path string) bool {
	m := migrate.Of(o)
	return m != nil && m.Has(path)
}
