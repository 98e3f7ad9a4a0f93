package flow

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/isotick/isotick/internal/source/saved"
)

// Hazard is a line that makes a field depend on something that a snapshot does not hold.
type Hazard struct {
	Site
	Kind  HazardKind
	Field string // the const or scratch field, or the one that gets the reference
	Other string // for Shares, the field that it refers to
}

// HazardKind is what a hazardous line does. A lower one is more likely to be a fault.
type HazardKind uint8

// The kinds.
const (
	WritesConst  HazardKind = iota
	Shares                  // it makes two saved fields share memory
	KeepsScratch            // it reads or updates a scratch field that Step never sets afresh
	ReadsScratch
)

func (t *tracer) addHazard(e event, h Hazard) {
	for _, shown := range t.shown(e, nil) {
		h.Site = t.site(shown, nil)
		t.Hazards = append(t.Hazards, h)
	}
}

// findSharing finds the lines, in any system or in Init, that give one of the targets a second name in the state.
func (t *tracer) findSharing(targets []*place) {
	for _, holder := range t.reachable([]*place{t.state}) {
		canShare := targetType(holder.typ) != nil && holder.step != pages
		if !holder.is(saved.Saved) || !canShare || insideSelfSaving(holder) {
			continue
		}
		for w, steps := range holder.covering() {
			for _, shared := range sharedBy(w, holder, steps) {
				hasTarget := slices.ContainsFunc(targets, func(p *place) bool { return p.within(shared) })
				if shared.is(saved.Saved) && hasTarget {
					t.addHazard(w.event, Hazard{Kind: Shares, Field: holder.path(), Other: shared.path()})
				}
			}
		}
	}
}

// sharedBy returns the memory that a write makes a pointer, slice or map refer to, and that has an owner already.
func sharedBy(w *write, holder *place, steps []string) (shared []*place) {
	for _, source := range w.sources(steps) {
		if source != holder {
			shared = append(shared, source.parts...)
		}
	}
	store, isStore := w.instr.(*ssa.Store)
	if len(steps) > 0 || isStore && isAppend(store.Val) {
		return shared // an append only keeps what the field had
	}
	// All the units of a list are one place, so a.Path = b.Path looks like a.Path = a.Path, which nobody writes.
	isPlainLoad := isStore && isLoad(store.Val)
	for _, p := range w.stored.places() {
		if isPlainLoad || !p.within(holder) && !holder.within(p) {
			shared = append(shared, p)
		}
	}
	return shared
}

func isLoad(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	return ok && load.Op == token.MUL
}

func isAppend(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	if !ok {
		return false
	}
	builtin, ok := call.Call.Value.(*ssa.Builtin)
	return ok && builtin.Name() == "append" && !isEmptied(call.Call.Args[0])
}

// isEmptied reports whether v is like s[:0].
func isEmptied(v ssa.Value) bool {
	slice, ok := v.(*ssa.Slice)
	if !ok {
		return false
	}
	high, ok := slice.High.(*ssa.Const)
	return ok && high.Int64() == 0
}

// insideSelfSaving reports whether p belongs to a type that saves itself, whose parts may share memory.
func insideSelfSaving(p *place) bool {
	for p = p.parent; p != nil; p = p.parent {
		if saved.SavesItself(p.typ) || saved.PlainForm(p.typ) != nil {
			return true
		}
	}
	return false
}

// findUnsaved finds the const and scratch fields among what the writes depend on.
func (t *tracer) findUnsaved(depends []reached) {
	read := map[*place]bool{}
	for _, r := range depends {
		switch p := r.place; {
		case p == nil:
		case p.is(saved.Const):
			t.findConstWrites(p)
		case p.is(saved.Scratch) && r.reader.in != nil && isKept(p):
			t.addHazard(r.reader, Hazard{Kind: KeepsScratch, Field: p.path()})
			for _, w := range p.writes {
				if w.in.phase == tick {
					t.addHazard(w.event, Hazard{Kind: KeepsScratch, Field: p.path()})
				}
			}
		case p.is(saved.Scratch) && r.reader.in != nil && !read[taggedField(p)]:
			read[taggedField(p)] = true
			t.addHazard(r.reader, Hazard{Kind: ReadsScratch, Field: taggedField(p).path()})
		}
	}
}

// findConstWrites leaves out an append, which changes none of the elements that the data has.
func (t *tracer) findConstWrites(p *place) {
	for w := range p.covering() {
		if p.is(saved.Const) && w.in.phase == tick && !isAppendCall(w.instr) {
			t.addHazard(w.event, Hazard{Kind: WritesConst, Field: p.path()})
		}
	}
}

func isAppendCall(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	return ok && isAppend(call)
}

func taggedField(p *place) *place {
	for p.parent.role == p.role {
		p = p.parent
	}
	return p
}

// isKept reports whether Step writes to p, but only ever on top of what p held.
func isKept(p *place) bool {
	updated := false
	for _, target := range append(p.holders(), p) {
		for w := range target.covering() {
			if w.in.phase != tick {
				continue
			}
			if !isUpdate(w.instr) {
				return false
			}
			updated = true
		}
	}
	return updated
}

// isUpdate reports whether an instruction is like x += n or x = append(x, y).
func isUpdate(instr ssa.Instruction) bool {
	var stored ssa.Value
	switch instr := instr.(type) {
	case *ssa.Store:
		stored = instr.Val
	case *ssa.MapUpdate:
		return true // the other entries stay
	default:
		return isAppendCall(instr)
	}
	sum, ok := stored.(*ssa.BinOp)
	if ok {
		old, isLoad := sum.X.(*ssa.UnOp)
		return isLoad && sameAddress(old.X, instr.(*ssa.Store).Addr)
	}
	return isAppend(stored)
}

func sameAddress(a, b ssa.Value) bool {
	x, isField := a.(*ssa.FieldAddr)
	y, alsoField := b.(*ssa.FieldAddr)
	if isField && alsoField {
		return x.Field == y.Field && x.X.Type() == y.X.Type()
	}
	_, isElement := a.(*ssa.IndexAddr)
	_, alsoElement := b.(*ssa.IndexAddr)
	return a == b || isElement && alsoElement && a.Pos() == b.Pos()
}
