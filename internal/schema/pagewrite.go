package schema

import "github.com/isotick/isotick/internal/schema/plan"

// PageWatch finds writes to a kernel.Paged that its hash misses, and names the element.
type PageWatch = plan.PageWatch

// PageWrite is what a PageWatch finds.
type PageWrite = plan.PageWrite

// PageID is the position of a page.
type PageID = plan.PageID

// DiffPageWrite returns the first fields that a write changed, with paths from the root of the watched value. There is at
// least one.
func DiffPageWrite(w *PageWrite, limit int) []Difference {
	differences, _ := Diff(&Description{w.Shapes}, w.Was, w.Now, limit) // The watch has just encoded both.
	for i, d := range differences {
		if d.Path != "" && d.Path[0] != '[' {
			d.Path = "." + d.Path
		}
		differences[i].Path = w.Path + d.Path
	}
	return differences
}
