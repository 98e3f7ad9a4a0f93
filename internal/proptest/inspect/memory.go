package inspect

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// Block is the memory behind one slice, map or pointer. A map counts as one byte.
type Block struct {
	Path            string // empty for the state's own struct, or if names were not asked for
	Start, End, Cap uintptr
}

// Layout is where the saved part of a state lies. It leaves out strings, which nothing can write to, and the insides of
// types that save themselves. A Layout is valid for as long as the state is alive and unchanged.
type Layout struct {
	Blocks  []Block // by address
	Entries int     // in all maps
	named   bool
}

// Survey returns the layout of a state that can be encoded, and so has no cycle.
func Survey[S any](state *S, named bool) *Layout {
	l := &Layout{named: named}
	l.walk(reflect.ValueOf(state), "")
	slices.SortStableFunc(l.Blocks, func(a, b Block) int { return cmp.Compare(a.Start, b.Start) })
	return l
}

// Starts returns the address of each block.
func (l *Layout) Starts() []uintptr {
	starts := make([]uintptr, len(l.Blocks))
	for i, b := range l.Blocks {
		starts[i] = b.Start
	}
	return starts
}

func blockOf(v reflect.Value, path string) Block {
	at := v.Pointer()
	switch v.Kind() {
	case reflect.Map:
		return Block{path, at, at + 1, at + 1}
	case reflect.Slice:
		size := v.Type().Elem().Size()
		return Block{path, at, at + size*uintptr(v.Len()), at + size*uintptr(v.Cap())}
	default:
		end := at + v.Type().Elem().Size()
		return Block{path, at, end, end}
	}
}

func (l *Layout) walk(v reflect.Value, path string) {
	t := about(v.Type())
	if !t.refers {
		return
	}
	kind := v.Kind()
	if kind != reflect.Struct && kind != reflect.Array {
		if v.IsNil() {
			return
		}
		if b := blockOf(v, path); b.Cap > b.Start {
			l.Blocks = append(l.Blocks, b)
		}
	}
	switch kind {
	case reflect.Pointer:
		l.walk(v.Elem(), path)
	case reflect.Struct:
		for _, f := range t.fields {
			if f.Saved && l.named {
				l.walk(v.Field(f.Index), join(path, f.Name))
			} else if f.Saved {
				l.walk(v.Field(f.Index), "")
			}
		}
	case reflect.Map:
		l.Entries += v.Len()
		if about(v.Type().Elem()).refers {
			for it := v.MapRange(); it.Next(); {
				l.walk(it.Value(), l.element(path, it.Key()))
			}
		}
	default:
		if about(v.Type().Elem()).refers {
			for i := range v.Len() {
				l.walk(v.Index(i), l.element(path, reflect.ValueOf(i)))
			}
		}
	}
}

func (l *Layout) element(path string, key reflect.Value) string {
	if !l.named {
		return ""
	}
	return index(path, key)
}

func index(path string, key reflect.Value) string {
	if key.Kind() == reflect.String {
		return fmt.Sprintf("%s[%q]", path, key.String())
	}
	return fmt.Sprintf("%s[%v]", path, key)
}

// Overlap is two blocks that both hold the address At.
type Overlap struct {
	A, B string
	At   uintptr
}

// Overlaps pairs each block with an earlier one that it overlaps, if any. With spare, unused capacity counts too.
func (l *Layout) Overlaps(spare bool) (found []Overlap) {
	var widest Block
	for _, b := range l.Blocks {
		if spare {
			b.End = b.Cap
		}
		if b.Start < widest.End && b.Start < b.End {
			found = append(found, Overlap{widest.Path, b.Path, b.Start})
		}
		if b.End > widest.End {
			widest = b
		}
	}
	return found
}

// Holds reports whether an address lies in one of the blocks.
func Holds(blocks []Block, at uintptr) bool {
	return slices.ContainsFunc(blocks, func(b Block) bool { return b.Start <= at && at < b.End })
}
