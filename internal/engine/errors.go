package engine

import (
	"fmt"

	"github.com/isotick/isotick/desync"
)

// Desync is the error of a desync that was not repaired. Package session gives it its public form.
type Desync struct {
	Tick    int64
	Capture *desync.Capture
}

func (d *Desync) Error() string { return fmt.Sprint("desync on tick ", d.Tick) }

// Panic is the error of a panic in the game's rules. Package session gives it its public form.
type Panic struct {
	Tick      int64
	Inputs    string
	Predicted bool
	Value     any
	Stack     string
}

func (p *Panic) Error() string { return fmt.Sprintf("panic on tick %d: %v", p.Tick, p.Value) }
