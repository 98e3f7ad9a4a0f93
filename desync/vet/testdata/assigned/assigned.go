// Package assigned copies a kernel.Paged in ways that plain go vet must report.
package assigned

import "github.com/isotick/isotick/kernel"

type State struct{ Cells, Before kernel.Paged[int32] }

var template State

// Reset assigns a Paged, and a struct that holds one.
func Reset(s *State) {
	s.Before = s.Cells
	*s = template
}

func Size(cells kernel.Paged[int32]) int { return cells.Len() }
