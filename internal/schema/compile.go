package schema

import (
	"fmt"
	"reflect"
	"strings"
)

const fixedPackage = "github.com/isotick/isotick/fixed"

// role is what a field's tag makes of it.
type role uint8

const (
	savedField role = iota
	scratchField
	constField
)

// place is where in a value a type stands, which decides what it may hold.
type place uint8

const (
	inRoot place = iota
	behindReference
	inKey
)

type placedType struct {
	typ   reflect.Type
	place place
}

// compiler turns Go types into nodes, and refuses what cannot be saved.
type compiler struct {
	nodes    []*node
	known    map[placedType]*node
	constant map[placedType]bool
	parts    partLists
}

// compile returns every node of typ, the root first.
func compile(typ reflect.Type, name string) ([]*node, error) {
	c := compiler{known: map[placedType]*node{}, constant: map[placedType]bool{}, parts: newPartLists()}
	if _, err := c.node(typ, name, inRoot); err != nil {
		return nil, err
	}
	for _, n := range c.nodes {
		n.layOut()
	}
	for _, n := range c.nodes {
		if n.least > MaxSize {
			return nil, fmt.Errorf("%s %w; make it smaller, or tag what never changes `isotick:\"const\"`", n.path, errLarge)
		}
		// No length of data would bound the memory that decoding such a slice takes.
		if n.kind == Slice && n.elem.least == 0 && n.elem.size > 0 {
			return nil, fmt.Errorf("%s[] has only blank fields, so nothing of it is saved; store a count instead", n.path)
		}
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

var scalarKinds = map[reflect.Kind]Kind{
	reflect.Bool: Bool, reflect.String: String,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64, reflect.Int: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Uint: Uint64,
}

func (c *compiler) node(typ reflect.Type, path string, at place) (*node, error) {
	if n := c.known[placedType{typ, at}]; n != nil {
		return n, nil
	}
	n := &node{typ: typ, path: path, id: len(c.nodes), size: typ.Size()}
	c.known[placedType{typ, at}] = n
	c.nodes = append(c.nodes, n)

	saves, err := savesItself(typ, path)
	if err != nil {
		return nil, err
	}
	if at == inKey && typ.Kind() == reflect.Pointer {
		return nil, errPointerKey(path)
	}
	if saves {
		if at == inKey {
			return nil, fmt.Errorf("%s saves itself, so it cannot be a map key; use an integer or a string", path)
		}
		n.kind, n.methods, n.parts = Opaque, nilSaver(typ), c.parts.of(typ)
		if typ.Kind() == reflect.Struct {
			err = c.fields(n, at)
		}
		return n, err
	}
	// It is made of integers, but points to a zone that the runtime fills in when it is first used.
	if typ.PkgPath() == "time" && typ.Name() == "Time" {
		return nil, fmt.Errorf("%s is a time.Time, whose zone differs between machines; count ticks, or store Unix time in an int64", path)
	}
	if kind, ok := scalarKinds[typ.Kind()]; ok {
		n.kind = kind
		if typ.PkgPath() == fixedPackage && typ.Name() == "Q32" {
			n.kind = Q32
		} else if typ.PkgPath() == fixedPackage && typ.Name() == "Q16" {
			n.kind = Q16
		}
		return n, nil
	}
	switch typ.Kind() {
	case reflect.Struct:
		n.kind = Struct
		err = c.fields(n, at)
	case reflect.Array:
		n.kind, n.length = Array, typ.Len()
		n.elem, err = c.node(typ.Elem(), path+"[]", at)
	case reflect.Slice:
		n.kind, n.stride = Slice, typ.Elem().Size()
		n.elem, err = c.node(typ.Elem(), path+"[]", behindReference)
	case reflect.Pointer:
		n.kind, n.stride = Pointer, typ.Elem().Size()
		n.elem, err = c.node(typ.Elem(), path, behindReference)
	case reflect.Map:
		n.kind, n.stride = Map, typ.Key().Size()+typ.Elem().Size()
		if n.key, err = c.node(typ.Key(), path+"[key]", inKey); err == nil {
			n.elem, err = c.node(typ.Elem(), path+"[]", behindReference)
		}
	default:
		err = refuse(typ, path)
	}
	return n, err
}

// fields lists a struct's fields. Of one that saves itself it lists only the const ones, which must still be hashed.
func (c *compiler) fields(n *node, at place) error {
	for f := range n.typ.Fields() {
		path := n.path + "." + f.Name
		r, err := roleOf(f, path)
		switch {
		case err != nil:
		case f.Name == "_", n.kind == Opaque && r != constField:
			continue
		case r != savedField && at != inRoot:
			err = fmt.Errorf("%s is tagged `isotick:%q` beneath a slice, map or pointer, where elements come and go; "+
				"move it up into the state and store an index instead", path, f.Tag.Get("isotick"))
		case r == constField:
			err = c.checkConst(f.Type, path, inRoot)
		}
		if err != nil {
			return err
		}
		out := field{name: f.Name, offset: f.Offset, role: r, typ: f.Type}
		if r == savedField {
			if out.node, err = c.node(f.Type, path, at); err != nil {
				return err
			}
		}
		n.fields = append(n.fields, out)
	}
	return nil
}

func roleOf(f reflect.StructField, path string) (role, error) {
	value, tagged := f.Tag.Lookup("isotick")
	switch {
	case value == "-":
		return scratchField, nil
	case value == "const":
		return constField, nil
	case tagged || strings.HasPrefix(string(f.Tag), "isotick:") || strings.Contains(string(f.Tag), " isotick:"):
		return 0, fmt.Errorf("%s has the unknown tag `%s`; use `isotick:\"-\"` for scratch or `isotick:\"const\"` "+
			"for read-only data", path, f.Tag)
	}
	return savedField, nil
}

// checkConst refuses const data that two machines could not hash alike.
func (c *compiler) checkConst(typ reflect.Type, path string, at place) error {
	if c.constant[placedType{typ, at}] {
		return nil
	}
	c.constant[placedType{typ, at}] = true
	if saves, _ := savesItself(typ, path); saves {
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
			r, err := roleOf(f, path+"."+f.Name)
			if err == nil && r != scratchField && f.Name != "_" {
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
			"field, or give the type that holds it AppendState and LoadState", path)
	}
	return fmt.Errorf("%s is an %s, whose target cannot be known from its type; use a typed pointer", path, typ.Kind())
}
