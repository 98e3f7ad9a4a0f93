package plan

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// Marker is the only field of kernel.SavedAs[P]. It takes no memory. Its methods are compiled for P, which lets a plan
// call ExportState and ImportState directly, though the plan knows P only by reflection.
type Marker[P any] struct{ _ [0]*P }

// marker is a Marker of any P.
type marker interface {
	plainType() reflect.Type
	// bind returns the methods of a type, given a nil pointer to it, or an error that says which method is lacking.
	bind(nilPointer any) (converter, error)
}

// converter calls the methods of a type that is saved as plain data. Both arguments are addresses.
type converter interface {
	plainType() reflect.Type
	exportState(value, to unsafe.Pointer)
	importState(value, from unsafe.Pointer) error
}

type (
	exporter[P any] interface{ ExportState(to *P) }
	importer[P any] interface{ ImportState(from *P) error }
)

// methodsFor is the converter for one P. Its interfaces hold nil pointers.
type methodsFor[P any] struct {
	Marker[P]
	exporter exporter[P]
	importer importer[P]
}

func (Marker[P]) plainType() reflect.Type { return reflect.TypeFor[P]() }

func (m Marker[P]) bind(nilPointer any) (converter, error) {
	typ := reflect.TypeOf(nilPointer).Elem()
	exports, ok := nilPointer.(exporter[P])
	if !ok {
		return nil, errMethod(typ, exportMethod, fmt.Sprintf("ExportState(to *%s)", m.plainType()))
	}
	imports, ok := nilPointer.(importer[P])
	if !ok {
		return nil, errMethod(typ, importMethod, fmt.Sprintf("ImportState(from *%s) error", m.plainType()))
	}
	if _, byValue := importMethod(typ); byValue && declares(typ, importMethod) {
		return nil, fmt.Errorf("its ImportState has a value receiver, and so fills in a copy; declare it on *%s", rootName(typ))
	}
	return &methodsFor[P]{exporter: exports, importer: imports}, nil
}

func (m *methodsFor[P]) exportState(value, to unsafe.Pointer) {
	withReceiver(m.exporter, value).ExportState((*P)(to))
}

func (m *methodsFor[P]) importState(value, from unsafe.Pointer) error {
	return withReceiver(m.importer, value).ImportState((*P)(from))
}

func exportMethod(typ reflect.Type) (reflect.Method, bool) { return typ.MethodByName("ExportState") }
func importMethod(typ reflect.Type) (reflect.Method, bool) { return typ.MethodByName("ImportState") }

// errMethod explains a method that typ lacks, or has with another signature.
func errMethod(typ reflect.Type, find func(reflect.Type) (reflect.Method, bool), want string) error {
	if m, ok := find(reflect.PointerTo(typ)); ok {
		signature := reflect.FuncOf(slices.Collect(m.Type.Ins())[1:], slices.Collect(m.Type.Outs()), m.Type.IsVariadic())
		return fmt.Errorf("its %s is a %s; declare it as %s", m.Name, signature, want)
	}
	return fmt.Errorf("it lacks a method; give *%s the method %s", rootName(typ), want)
}

// asMarker returns the marker in typ if that is a kernel.SavedAs, and otherwise nil.
func asMarker(typ reflect.Type) marker {
	if typ.Kind() != reflect.Struct || typ.Size() != 0 || typ.NumField() != 1 {
		return nil
	}
	m, _ := reflect.Zero(typ.Field(0).Type).Interface().(marker)
	return m
}

// markersOf returns the marker of each field of typ that is a kernel.SavedAs.
func markersOf(typ reflect.Type) (found []marker) {
	if typ.Kind() != reflect.Struct {
		return nil
	}
	for f := range typ.Fields() {
		if m := asMarker(f.Type); m != nil {
			found = append(found, m)
		}
	}
	return found
}

// converterOf returns the methods of a type that is saved as plain data, or nil for any other type.
func converterOf(typ reflect.Type, path string) (converter, error) {
	markers := markersOf(typ)
	if len(markers) == 0 {
		return nil, checkNoPointerToMarker(typ, path)
	}
	if len(markers) > 1 {
		return nil, fmt.Errorf("%s has %d kernel.SavedAs fields, and can be saved as only one type; remove the others", path, len(markers))
	}
	plain := markers[0].plainType()
	if holdsByValue(plain, typ, map[reflect.Type]bool{}) {
		return nil, fmt.Errorf("%s is saved as %s, which leads back to %s, so saving it would never end; "+
			"save it as other types, or put the inner one behind a slice or pointer", path, plain, typ)
	}
	c, err := markers[0].bind(reflect.NewAt(typ, nil).Interface())
	if err != nil {
		return nil, fmt.Errorf("%s is saved as %s, but %w", path, plain, err)
	}
	return c, nil
}

// checkNoPointerToMarker refuses a slip that would otherwise leave the type's methods unused without a word.
func checkNoPointerToMarker(typ reflect.Type, path string) error {
	if typ.Kind() != reflect.Struct {
		return nil
	}
	for f := range typ.Fields() {
		if f.Type.Kind() == reflect.Pointer && asMarker(f.Type.Elem()) != nil {
			return fmt.Errorf("%s holds a pointer to a kernel.SavedAs, which marks nothing; remove the *", path)
		}
	}
	return nil
}

// holdsByValue reports whether saving any value of typ means saving a value of target.
func holdsByValue(typ, target reflect.Type, seen map[reflect.Type]bool) bool {
	if typ == target {
		return true
	}
	if seen[typ] {
		return false
	}
	seen[typ] = true
	if markers := markersOf(typ); len(markers) > 0 {
		return holdsByValue(markers[0].plainType(), target, seen)
	}
	if appendsBytes(typ) {
		return false
	}
	switch typ.Kind() {
	case reflect.Array:
		return holdsByValue(typ.Elem(), target, seen)
	case reflect.Struct:
		for f := range typ.Fields() {
			if f.Name != "_" && holdsByValue(f.Type, target, seen) {
				return true
			}
		}
	}
	return false
}

// SavesItself reports whether the library sees a value of typ only through its methods: it has AppendState, or a
// kernel.SavedAs field.
func SavesItself(typ reflect.Type) bool { return appendsBytes(typ) || len(markersOf(typ)) > 0 }
