package schema

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// NoFieldError says why a path leads to nothing in a value.
type NoFieldError string

func (e NoFieldError) Error() string { return string(e) }

// WalkField is Walk for the part of data at a path, such as Units[12].Pos. It checks and visits that part alone, and
// reads of the rest only what it needs to find it. A path that leads to nothing gives a NoFieldError.
func (d *Description) WalkField(data []byte, path string, visit func(Leaf) bool) error {
	if path == "" {
		return d.Walk(data, visit)
	}
	f := fieldFinder{Walker: d.Walker(data), shape: d.Root(), rest: path}
	missing := f.find()
	var encoding []byte
	if missing == nil {
		encoding = f.Skip(f.shape)
	}
	if err := f.Err(); err != nil {
		return fmt.Errorf("the value does not fit its description: %w", err)
	}
	if missing != nil {
		return missing
	}
	w := leafWalker{Walker: d.Walker(encoding), path: f.path, visit: visit}
	if f.shape.MinSize == 0 {
		w.leaf(f.shape.Kind, "{}")
	}
	w.value(f.shape)
	return nil
}

// fieldFinder follows a path into an encoding.
type fieldFinder struct {
	shape.Walker
	shape *shape.Shape // of the value at the walker's offset
	path  text.Path    // to that value
	rest  string       // of the path that is sought
}

func (f *fieldFinder) find() (err error) {
	for f.rest != "" && err == nil && f.Err() == nil {
		switch f.shape.Kind {
		case shape.Struct:
			err = f.enterField()
		case shape.Array, shape.Slice:
			err = f.enterElement()
		case shape.Map:
			err = f.enterEntry()
		case shape.Pointer:
			err = f.enterTarget()
		default:
			err = f.missing("is %s, which has no parts", f.shape.Kind.WithArticle())
		}
	}
	return err
}

func (f *fieldFinder) missing(format string, args ...any) error {
	return NoFieldError(f.path.Subject() + " " + fmt.Sprintf(format, args...))
}

// consume removes one step from the front of the path, and reports whether the path began with it.
func (f *fieldFinder) consume(step string) bool {
	rest, found := strings.CutPrefix(f.rest, step)
	atBoundary := rest == "" || rest[0] == '.' || rest[0] == '['
	if !found || !atBoundary {
		return false
	}
	f.rest = rest
	return true
}

func (f *fieldFinder) enterField() error {
	s := f.shape
	separator := "."
	if len(f.path) == 0 {
		separator = ""
	}
	for i, name := range s.Names {
		if !f.consume(separator + name) {
			continue
		}
		for before := range i {
			f.Pass(f.Part(s, before))
		}
		f.path.Field(name)
		f.shape = f.Part(s, i)
		return nil
	}
	return f.missing("has the fields %.300s", strings.Join(s.Names, ", "))
}

func (f *fieldFinder) enterElement() error {
	count := f.Open(f.shape)
	digits, _, _ := strings.Cut(strings.TrimPrefix(f.rest, "["), "]")
	index, err := strconv.Atoi(digits)
	inRange := err == nil && index >= 0 && index < count
	if !inRange || !f.consume("["+digits+"]") {
		return f.missing("has length %d, and is indexed from [0]", count)
	}
	f.PassElements(f.shape, index)
	f.path.Index(index)
	f.shape = f.Elem(f.shape)
	return nil
}

func (f *fieldFinder) enterEntry() error {
	count := f.Open(f.shape)
	keyShape, elem := f.Key(f.shape), f.Elem(f.shape)
	for range count {
		encoding := f.Skip(keyShape)
		if f.Err() != nil {
			break
		}
		key := text.Value(f.Graph, keyShape, encoding)
		if f.consume("[" + key + "]") {
			f.path.Key(key)
			f.shape = elem
			return nil
		}
		f.Pass(elem)
	}
	return f.missing("is a map of length %d without that key", count)
}

func (f *fieldFinder) enterTarget() error {
	if f.Open(f.shape) == 0 {
		return f.missing("is nil")
	}
	f.shape = f.Elem(f.shape)
	return nil
}
