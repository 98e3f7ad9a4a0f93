package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/isotick/isotick/internal/schema"
)

const stateHelp = `

The text shows only the live entities of a kernel.Table. To see its vacant slots
too, use --field TABLE.Items. An entity is shown as its slot and generation,
such as 118v2; a field that holds one is shown so if this tool has the game.
With --json, every field is given as it is stored.`

// printState prints the part of an encoded state at a path, or all of it.
func (t *tool) printState(ctx context.Context, head stateResult, description *schema.Description, state []byte, field string) error {
	out := statePrinter{out: bufio.NewWriter(outputWriter{ctx, "stdout", t.stdout}), json: t.json, head: head}
	walk := func(visit func(schema.Leaf)) error {
		err := description.WalkField(state, field, func(leaf schema.Leaf) bool {
			visit(leaf)
			return out.err == nil && ctx.Err() == nil
		})
		return errors.Join(err, ctx.Err())
	}
	if !t.json {
		finder := tableFinder{tables: stateTables{}}
		if err := walk(finder.visit); err != nil {
			return err
		}
		out.tables, out.goType = finder.tables, t.goTypeOf(head, description)
	}
	if err := walk(out.field); err != nil {
		return err
	}
	return out.finish()
}

// statePrinter streams, unlike tool.print, because a state may have millions of fields.
type statePrinter struct {
	out         *bufio.Writer
	head        stateResult
	json, begun bool
	err         error

	// These are for the text.
	tables stateTables
	goType reflect.Type // of the state, or nil
}

func (p *statePrinter) write(s string) {
	if p.err == nil {
		_, p.err = p.out.WriteString(s)
	}
}

func (p *statePrinter) encoded(data []byte, err error) string {
	p.err = errors.Join(p.err, err)
	return printableJSON(string(data))
}

func (p *statePrinter) begin() {
	h := p.head
	p.begun = true
	if p.json {
		// Reopen the header's object, so that the fields can be streamed into it.
		head := p.encoded(json.MarshalIndent(h, "", "  "))
		p.write(strings.TrimSuffix(head, "\n}") + ",\n  \"fields\": [")
		return
	}
	p.write(fmt.Sprintf("%s %s before tick %d; seats present: %s", oneLine(h.Game), oneLine(h.Version), h.Tick, seatsText(h.Present)))
	if h.Ended {
		p.write("; the match has ended")
	}
	p.write("\n")
}

func (p *statePrinter) field(leaf schema.Leaf) {
	if !p.begun {
		p.begin()
	} else if p.json {
		p.write(",")
	}
	if p.json {
		field := stateField{Path: leaf.Path, Kind: leaf.Kind.String(), Value: leaf.Text}
		p.write("\n    " + p.encoded(json.Marshal(field)))
		return
	}
	lines, shown := p.tables.introduce(leaf.Path)
	for _, line := range lines {
		p.write(oneLine(line) + "\n")
	}
	if !shown {
		return
	}
	if leaf.Path != "" {
		p.write(oneLine(leaf.Path) + " = ")
	}
	p.write(oneLine(valueText(leaf, p.goType)) + "\n")
}

func (p *statePrinter) finish() error {
	if !p.begun {
		p.begin()
	}
	if p.json {
		p.write("\n  ]\n}\n")
	}
	if p.err != nil {
		return p.err
	}
	return p.out.Flush()
}
