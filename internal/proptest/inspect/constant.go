package inspect

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// maxLeaves bounds the values that a Constants names. A change past it is still found by the hash, without a name.
const maxLeaves = 20_000

// Constants is a record of a state's const data.
type Constants struct {
	Blocks []Block
	Size   int // values in all

	leaves map[string]string // nil unless named
	seen   map[visit]bool
}

type visit struct {
	block Block
	typ   reflect.Type
}

// SurveyConst records where the const data of a state lies and, if named, what it holds.
func SurveyConst[S any](state *S, named bool) *Constants {
	c := &Constants{seen: map[visit]bool{}}
	if named {
		c.leaves = map[string]string{}
	}
	c.find(reflect.ValueOf(state).Elem(), "")
	return c
}

func (c *Constants) find(v reflect.Value, path string) {
	if v.Kind() == reflect.Array && (v.Type().Elem().Kind() == reflect.Struct || v.Type().Elem().Kind() == reflect.Array) {
		for i := range v.Len() {
			before := len(c.Blocks)
			c.find(v.Index(i), index(path, reflect.ValueOf(i)))
			if len(c.Blocks) == before {
				return // the other elements have no const field either
			}
		}
	}
	for _, f := range Fields(v.Type()) {
		field := v.Field(f.Index)
		if f.Const {
			c.Blocks = append(c.Blocks, blockOf(field.Addr(), ""))
			c.walk(field, join(path, f.Name))
		} else if f.Saved {
			c.find(field, join(path, f.Name))
		}
	}
}

func (c *Constants) naming() bool { return c.leaves != nil && len(c.leaves) < maxLeaves }

func (c *Constants) walk(v reflect.Value, path string) {
	c.Size++
	kind := v.Kind()
	if isReference(kind) {
		at := visit{blockOf(v, ""), v.Type()}
		if v.IsNil() || c.seen[at] {
			return
		}
		c.seen[at] = true
		c.Blocks = append(c.Blocks, at.block)
	}
	switch kind {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			c.walk(v.Elem(), path)
		}
	case reflect.Struct:
		for _, f := range Fields(v.Type()) {
			if f.Saved || f.Const {
				c.walk(v.Field(f.Index), join(path, f.Name))
			}
		}
	case reflect.Map:
		for it := v.MapRange(); it.Next(); {
			c.element(it.Value(), path, it.Key())
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			c.element(v.Index(i), path, reflect.ValueOf(i))
		}
	default:
		if c.naming() {
			c.leaves[path] = fmt.Sprint(v)
		}
	}
}

func (c *Constants) element(v reflect.Value, path string, key reflect.Value) {
	if c.naming() {
		path = index(path, key)
	}
	c.walk(v, path)
}

// Change returns the first value that differs between two named records, or empty strings.
func (c *Constants) Change(later *Constants) (path, was, now string) {
	paths := slices.Sorted(maps.Keys(c.leaves))
	paths = append(paths, slices.Sorted(maps.Keys(later.leaves))...)
	for _, path := range paths {
		was, had := c.leaves[path]
		now, has := later.leaves[path]
		switch {
		case had && has && was != now:
			return path, was, now
		case had == has || len(c.leaves) == maxLeaves:
		case had:
			return path, was, "absent"
		default:
			return path, "absent", now
		}
	}
	return "", "", ""
}
