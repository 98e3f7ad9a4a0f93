package plan

import (
	"fmt"
	"math/bits"
	"reflect"
	"sync"

	"github.com/isotick/isotick/internal/schema/shape"
)

// pageFormat is how one type of element is laid out in pages.
type pageFormat struct {
	elem  *node
	shift uint // a page holds 1<<shift elements
	bytes int  // of memory in a page
}

var pageFormats sync.Map // reflect.Type of the element to *pageFormat

// pageFormatOf returns the one format of a type, or says why a Paged cannot hold it.
func pageFormatOf(elem reflect.Type) (*pageFormat, error) {
	if known, ok := pageFormats.Load(elem); ok {
		return known.(*pageFormat), nil
	}
	c := newCompiler(false)
	n, err := c.pagedElement(elem, "Paged")
	if err != nil {
		return nil, err
	}
	known, _ := pageFormats.LoadOrStore(elem, &pageFormat{elem: n, shift: pageShift(n), bytes: int(n.size) << pageShift(n)})
	return known.(*pageFormat), nil
}

// pageShift goes by the size of the encoding, which unlike that of the memory is the same on every platform.
func pageShift(elem *node) uint { return uint(bits.Len(uint(max(shape.PageSize/elem.minSize, 1)))) - 1 }

// maxLength returns the most elements that stay within the limits of a value.
func (f *pageFormat) maxLength() int {
	return min(shape.MaxSize/f.elem.minSize, maxMemory/int(f.elem.size))
}

// pagesFor returns how many pages so many elements take.
func (f *pageFormat) pagesFor(length int) int { return (length + 1<<f.shift - 1) >> f.shift }

// PagedElement returns the type of the elements if typ is a kernel.Paged, and otherwise nil.
func PagedElement(typ reflect.Type) reflect.Type {
	const marker, contents = 1, 2 // the indices of its fields
	if typ.Kind() != reflect.Struct || typ.NumField() != contents+1 || !isPages(typ.Field(contents)) {
		return nil
	}
	return typ.Field(marker).Type.Elem().Elem()
}

func isPages(f reflect.StructField) bool { return f.PkgPath == kernelPackage && f.Name == "pages" }

// paged plans a kernel.Paged. Its other fields take no memory, so its address is that of its Pages.
func (c *compiler) paged(n *node, elem reflect.Type, at position) (err error) {
	switch at {
	case inRoot:
	case inPlainData:
		return fmt.Errorf("%s is a kernel.Paged in plain data, which is exported whole on every tick; "+
			"keep it beside the type that saves itself, as a field of the state", n.path)
	default:
		return fmt.Errorf("%s is a kernel.Paged beneath a slice, map, pointer, Table or Paged, where elements come and go; "+
			"move it up into the state, or into an array there", n.path)
	}
	n.kind = shape.Slice
	n.stride = elem.Size()
	n.elem, err = c.pagedElement(elem, n.path)
	if err == nil {
		n.pages, err = pageFormatOf(elem)
	}
	return err
}

// pagedElement plans the element of the Paged at a path.
func (c *compiler) pagedElement(typ reflect.Type, path string) (*node, error) {
	path += "[]"
	n, err := c.node(typ, path, behindReference)
	if err != nil {
		return nil, err
	}
	if part, what := n.findIndirect(); what != "" {
		return nil, fmt.Errorf("%s%s is %s, which a kernel.Paged cannot hold, since its pages are shared as they lie in memory; "+
			"use numbers, arrays and structs, and keep the rest in a Table", path, part, what)
	}
	n.layOut()
	switch {
	case hasPointers(typ):
		return nil, fmt.Errorf("%s has a blank field that holds a pointer, which a kernel.Paged cannot hold; remove the field", path)
	case n.minSize == 0:
		return nil, fmt.Errorf("%s holds no data, so a kernel.Paged of it saves nothing; store a count instead", path)
	}
	return n, nil
}

// findIndirect returns the path from n to its first part whose data does not lie in n's own memory, and what that part is.
func (n *node) findIndirect() (path, what string) {
	switch n.kind {
	case shape.Array:
		path, what = n.elem.findIndirect()
		return "[]" + path, what
	case shape.Struct:
		for _, f := range n.fields {
			if f.role != savedField {
				continue
			}
			if path, what = f.node.findIndirect(); what != "" {
				return "." + f.name + path, what
			}
		}
	case shape.String, shape.Opaque, shape.Slice, shape.Map, shape.Pointer:
		return "", n.kind.WithArticle()
	}
	return "", ""
}
