package plan

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/tags"
)

const (
	fixedPackage  = "github.com/isotick/isotick/fixed"
	kernelPackage = "github.com/isotick/isotick/kernel"
)

// IsHook reports whether a field is the library's own, which a walk over a state must not enter. One watches a kernel.Table,
// and is nil outside a step. The other leads to the pages of a kernel.Paged.
func IsHook(f reflect.StructField) bool {
	return f.PkgPath == kernelPackage && f.Name == "adds" || isPages(f)
}

// role says how a field is treated, which its tag decides.
type role uint8

const (
	savedField role = iota
	scratchField
	constField
)

// position is where in a value a type stands. It decides what the type may hold.
type position uint8

const (
	inRoot position = iota
	behindReference
	inKey
	inPlainData // that a type is saved as
)

type positionedType struct {
	typ      reflect.Type
	position position
}

// compiler turns Go types into nodes, and refuses what cannot be saved.
type compiler struct {
	nodes      []*node
	known      map[positionedType]*node
	constant   map[positionedType]bool
	references referenceLists
	withholds  bool // secret fields are left out, as scratch is
}

func newCompiler(withholds bool) *compiler {
	return &compiler{known: map[positionedType]*node{}, constant: map[positionedType]bool{}, references: newReferenceLists(), withholds: withholds}
}

// compileNodes returns every node of typ, the root first.
func compileNodes(typ reflect.Type, name string, withholds bool) ([]*node, error) {
	c := newCompiler(withholds)
	if _, err := c.node(typ, name, inRoot); err != nil {
		return nil, err
	}
	for _, n := range c.nodes {
		n.layOut()
	}
	for _, n := range c.nodes {
		if n.minSize > shape.MaxSize {
			return nil, fmt.Errorf("%s %w; make it smaller, or tag what never changes `isotick:\"const\"`", n.path, shape.ErrLarge)
		}
		if n.savedAs != nil && n.minSize == 0 {
			return nil, fmt.Errorf("%s is saved as %s, which holds no data; give that type the fields to save", n.path, n.savedAs.plain.typ)
		}
		if withholds && n.kind == shape.Slice && n.elem.minSize == 0 && n.elem.size > 0 {
			return nil, fmt.Errorf("%s[] has only secret fields; tag the whole slice `isotick:\"secret\"`", n.path)
		}
		// No length of data would bound the memory that decoding such a slice takes.
		if n.kind == shape.Slice && n.elem.minSize == 0 && n.elem.size > 0 {
			return nil, fmt.Errorf("%s[] has only blank fields, so nothing of it is saved; store a count instead", n.path)
		}
		n.columns = planColumns(n)
		n.gathering = planGathering(n)
	}
	return c.nodes, nil
}

func rootName(typ reflect.Type) string {
	if name, _, _ := strings.Cut(typ.Name(), "["); name != "" {
		return name
	}
	if typ.Kind() == reflect.Struct {
		return "struct"
	}
	return typ.String()
}

var scalarKinds = map[reflect.Kind]shape.Kind{
	reflect.Bool: shape.Bool, reflect.String: shape.String,
	reflect.Int8: shape.Int8, reflect.Int16: shape.Int16, reflect.Int32: shape.Int32, reflect.Int64: shape.Int64, reflect.Int: shape.Int64,
	reflect.Uint8: shape.Uint8, reflect.Uint16: shape.Uint16, reflect.Uint32: shape.Uint32, reflect.Uint64: shape.Uint64,
	reflect.Uint: shape.Uint64,
}

func (c *compiler) node(typ reflect.Type, path string, at position) (*node, error) {
	if n := c.known[positionedType{typ, at}]; n != nil {
		return n, nil
	}
	n := &node{typ: typ, path: path, id: len(c.nodes), size: typ.Size()}
	c.known[positionedType{typ, at}] = n
	c.nodes = append(c.nodes, n)

	if at == inKey && typ.Kind() == reflect.Pointer {
		return nil, errPointerKey(path)
	}
	if elem := PagedElement(typ); elem != nil {
		return n, c.paged(n, elem, at)
	}
	converter, err := converterOf(typ, path)
	if err != nil {
		return nil, err
	}
	if converter != nil {
		return n, c.savedAs(n, converter, at)
	}
	saves, err := savesBytes(typ, path)
	if err != nil {
		return nil, err
	}
	if saves {
		n.methods = nilSaver(typ)
		return n, c.selfSaving(n, at)
	}
	// A time.Time is made of integers, but points to a zone that the runtime fills in when it is first used.
	if typ.PkgPath() == "time" && typ.Name() == "Time" {
		return nil, fmt.Errorf("%s is a time.Time, whose zone differs between machines; count ticks, or store Unix time in an int64", path)
	}
	if kind, ok := scalarKinds[typ.Kind()]; ok {
		n.kind = kind
		if typ.PkgPath() == fixedPackage && typ.Name() == "Q32" {
			n.kind = shape.Q32
		} else if typ.PkgPath() == fixedPackage && typ.Name() == "Q16" {
			n.kind = shape.Q16
		}
		return n, nil
	}
	switch typ.Kind() {
	case reflect.Struct:
		n.kind = shape.Struct
		err = c.fields(n, at)
	case reflect.Array:
		n.kind = shape.Array
		n.length = typ.Len()
		n.elem, err = c.node(typ.Elem(), path+"[]", at)
	case reflect.Slice:
		n.kind = shape.Slice
		n.stride = typ.Elem().Size()
		n.elem, err = c.node(typ.Elem(), path+"[]", behindReference)
	case reflect.Pointer:
		n.kind = shape.Pointer
		n.stride = typ.Elem().Size()
		n.elem, err = c.node(typ.Elem(), path, behindReference)
	case reflect.Map:
		n.kind = shape.Map
		n.stride = typ.Key().Size() + typ.Elem().Size()
		n.key, err = c.node(typ.Key(), path+"[key]", inKey)
		if err == nil {
			n.elem, err = c.node(typ.Elem(), path+"[]", behindReference)
		}
	default:
		err = refuse(typ, path)
	}
	return n, err
}

// selfSaving plans what both kinds of self-saving type have in common.
func (c *compiler) selfSaving(n *node, at position) error {
	if at == inKey {
		return fmt.Errorf("%s saves itself, so it cannot be a map key; use an integer or a string", n.path)
	}
	n.kind = shape.Opaque
	n.references = c.references.of(n.typ)
	if n.typ.Kind() != reflect.Struct {
		return nil
	}
	return c.fields(n, at)
}

// savedAs plans a type that saves itself as plain data.
func (c *compiler) savedAs(n *node, methods converter, at position) error {
	if err := c.selfSaving(n, at); err != nil {
		return err
	}
	plain, err := c.node(methods.plainType(), n.path, inPlainData)
	if err != nil {
		return fmt.Errorf("%w (%s is saved as %s)", err, n.path, methods.plainType())
	}
	n.savedAs = &savedAs{converter: methods, plain: plain}
	return nil
}

// fields lists a struct's fields. For a self-saving struct it lists only the const fields, which are still hashed.
func (c *compiler) fields(n *node, at position) error {
	for f := range n.typ.Fields() {
		if IsHook(f) {
			continue
		}
		path := n.path + "." + f.Name
		r, set, err := roleOf(f, path)
		switch {
		case err != nil:
		case f.Name == "_", n.kind == shape.Opaque && r != constField:
			continue
		case r != savedField && at == inPlainData:
			err = fmt.Errorf("%s is tagged `isotick:%q` in plain data, all of which is saved; "+
				"keep the field in the type that exports the data", path, f.Tag.Get("isotick"))
		case r != savedField && at != inRoot:
			err = fmt.Errorf("%s is tagged `isotick:%q` beneath a slice, map or pointer, where elements come and go; "+
				"move it up into the state and store an index instead", path, f.Tag.Get("isotick"))
		case r == constField:
			err = c.checkConst(f.Type, path, inRoot)
		}
		if err != nil {
			return err
		}
		out := field{name: f.Name, offset: f.Offset, role: r, typ: f.Type, tags: set}
		if set.Secret && c.withholds {
			if at == inKey {
				return fmt.Errorf("%s is secret, so two keys could become one; tag the whole map `isotick:\"secret\"`", path)
			}
			out.role = scratchField
		}
		if out.role == savedField {
			out.node, err = c.node(f.Type, path, at)
			if err != nil {
				return err
			}
		}
		n.fields = append(n.fields, out)
	}
	return nil
}

func roleOf(f reflect.StructField, path string) (role, tags.Set, error) {
	set, err := tags.Of(f.Tag)
	switch {
	case err != nil:
		return 0, set, fmt.Errorf("%s %w", path, err)
	case set.Scratch:
		return scratchField, set, nil
	case set.Const:
		return constField, set, nil
	}
	return savedField, set, nil
}

// checkConst refuses const data that two machines could not hash alike.
func (c *compiler) checkConst(typ reflect.Type, path string, at position) error {
	if c.constant[positionedType{typ, at}] {
		return nil
	}
	c.constant[positionedType{typ, at}] = true
	if PagedElement(typ) != nil {
		return fmt.Errorf("%s is a kernel.Paged in const data, which is never copied; use a slice", path)
	}
	converter, err := converterOf(typ, path)
	if err != nil {
		return err
	}
	if converter != nil {
		return c.checkConst(converter.plainType(), path, at)
	}
	if saves, _ := savesBytes(typ, path); saves {
		return nil
	}
	switch typ.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr:
		return refuse(typ, path)
	case reflect.Pointer:
		if at == inKey {
			return errPointerKey(path)
		}
		return c.checkConst(typ.Elem(), path, at)
	case reflect.Map:
		if err := c.checkConst(typ.Key(), path+"[key]", inKey); err != nil {
			return err
		}
		return c.checkConst(typ.Elem(), path+"[]", at)
	case reflect.Array, reflect.Slice:
		return c.checkConst(typ.Elem(), path+"[]", at)
	case reflect.Struct:
		for f := range typ.Fields() {
			r, _, err := roleOf(f, path+"."+f.Name)
			if err == nil && r != scratchField && f.Name != "_" && !IsHook(f) {
				err = c.checkConst(f.Type, path+"."+f.Name, at)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func errPointerKey(path string) error {
	return fmt.Errorf("%s is a pointer, whose address differs between machines; key the map by an ID", path)
}

func refuse(typ reflect.Type, path string) error {
	switch typ.Kind() {
	case reflect.Float32, reflect.Float64:
		return fmt.Errorf("%s is a %s, whose results differ between CPUs; use fixed.Q32", path, typ.Kind())
	case reflect.Complex64, reflect.Complex128:
		return fmt.Errorf("%s is a %s, whose results differ between CPUs; use fixed.Vec2", path, typ.Kind())
	case reflect.Uintptr:
		return fmt.Errorf("%s is a uintptr, an address whose value and width differ between machines; store an index, or use uint64", path)
	case reflect.Func:
		return fmt.Errorf("%s is a function, which cannot be saved or hashed; store a number and switch on it", path)
	case reflect.Chan:
		return fmt.Errorf("%s is a channel, which cannot be saved or hashed; use a slice as a queue", path)
	case reflect.Interface:
		return fmt.Errorf("%s is an interface, whose contents cannot be known from its type; use a struct with a kind "+
			"field, or give the type that holds it a kernel.SavedAs field, or AppendState and LoadState", path)
	}
	return fmt.Errorf("%s is an %s, whose target cannot be known from its type; use a typed pointer", path, typ.Kind())
}
