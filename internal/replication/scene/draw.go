package scene

import (
	"slices"

	"github.com/isotick/isotick/internal/schema/plan"
)

// draw brings the drawn state up to a frame. All that goes does so before anything comes, since a slot may change hands.
func (t *Table) draw(d *drawing) {
	t.ForgetChanges()
	anyOver := false
	t.lingering = 0
	for _, f := range t.figures {
		if f.still {
			continue
		}
		f.reach(d.now)
		t.withdraw(f, d.now)
		switch {
		case f.isOver():
			anyOver = true
		case f.isDoomed():
			t.lingering++
		}
	}
	// A figure that is known to go enters last, so that it does not enter and lose its slot in one frame.
	t.passing = t.passing[:0]
	for _, f := range t.figures {
		switch {
		case f.still || !f.visible(d.now):
		case f.drawnID == 0 && f.isDoomed():
			t.passing = append(t.passing, f)
		default:
			t.place(f, d)
		}
	}
	for _, f := range t.passing {
		t.place(f, d)
	}
	if anyOver {
		t.figures = slices.DeleteFunc(t.figures, t.forgetIfOver)
	}
}

func (f *figure) visible(now float64) bool {
	if f.predicted() {
		return f.alive
	}
	first := f.keyframes.At(0)
	return first.exit == 0 && (float64(first.tick) <= now || f.drawnID != 0)
}

// isDoomed reports whether a figure has gone on the server, though the drawing clock may not have come to that.
func (f *figure) isDoomed() bool { return !f.predicted() && !f.exists() }

// isOver reports whether a figure has gone, and no later news of it waits.
func (f *figure) isOver() bool {
	return f.drawnID == 0 && f.keyframes.Len() == 1 && f.isDoomed()
}

func (t *Table) forgetIfOver(f *figure) bool {
	over := f.isOver()
	if over && t.byID[f.id] == f {
		delete(t.byID, f.id)
	}
	return over
}

// withdraw takes a figure out of the drawn state if it has gone, and out of its slot if it has got another ID.
func (t *Table) withdraw(f *figure, now float64) {
	switch {
	case f.drawnID == 0:
	case !f.visible(now):
		t.remove(f)
	case f.drawnID != f.id && t.occupants[f.drawnID.Index()] == f:
		t.vacate(f)
	}
}

func (t *Table) remove(f *figure) {
	exit := Removed
	if newest := f.newest(); !f.predicted() && newest != nil {
		exit = max(f.keyframes.At(0).exit, newest.exit, Left)
	}
	t.Note(Change{Kind: exit, ID: f.drawnID, Key: f.key}, t.drawn.Item(f.drawnID.Index()))
	t.vacate(f)
	f.drawnID, f.still = 0, false
	clear(f.offset)
}

func (t *Table) vacate(f *figure) {
	t.drawn.Vacate(f.drawnID.Index())
	delete(t.occupants, f.drawnID.Index())
	clear(f.drawnBlobs)
	f.drawnSerial = 0
}

// claim gives a figure its slot. A predicted figure is ahead of the others, and so may need a slot that one of them still has.
func (t *Table) claim(f *figure) bool {
	other := t.occupants[f.id.Index()]
	switch {
	case other == f:
		return true
	case other != nil && (f.isDoomed() || !other.isDoomed()):
		return false
	case other != nil:
		t.remove(other)
		other.keyframes.DropFront(other.keyframes.Len() - 1)
	}
	t.occupants[f.id.Index()] = f
	t.drawn.Put(f.id)
	return true
}

// drawing is what one frame is drawn with.
type drawing struct {
	timing
	alpha float64 // how far the predicted figures are through their last tick
	keep  float64 // the share of each offset that stays
}

func (t *Table) place(f *figure, d *drawing) {
	enters := f.drawnID == 0
	if f.drawnID != f.id {
		if claimed := t.claim(f); !claimed {
			t.dismiss(f)
			return
		}
	}
	f.drawnID = f.id
	at := t.drawn.Item(f.id.Index())
	stays := false
	if f.predicted() {
		t.drawPredicted(f, at, d)
	} else {
		stays = t.drawOther(f, at, d)
	}
	if !enters && f.drawnPredicted != f.predicted() {
		clear(f.offset)
		f.hide(&t.Record, f.shown, t.is)
	}
	if private := f.showsPrivate(); private != f.drawnPrivate {
		f.drawnPrivate = private
		clearPrivate(&t.Record, f.offset)
	}
	f.drawnPredicted = f.predicted()
	smoothing := f.smooth(&t.Record, t.is, d.keep)
	f.still = stays && !smoothing
	copy(f.shown, t.is)
	t.ScatterWords(at, t.is)
	if enters {
		t.Note(Change{Kind: Entered, ID: f.id, Key: f.key}, at)
	}
}

// dismiss is for a figure that has lost its old slot and cannot have its new one, which no honest server causes.
func (t *Table) dismiss(f *figure) {
	if f.drawnID != 0 {
		t.Note(Change{Kind: Left, ID: f.drawnID, Key: f.key}, t.drawn.Item(f.drawnID.Index()))
		f.drawnID = 0
	}
}

// drawPredicted writes all but the smooth lanes, which it leaves in the table's scratch. The drawn state must share no memory with
// the predicted one, since that is overwritten before a figure's going is reported.
func (t *Table) drawPredicted(f *figure, at plan.Address, d *drawing) {
	copy(t.values.Blobs, f.drawnBlobs)
	t.encoded = t.Gather(t.predicted.Item(f.id.Index()), t.values, t.encoded)
	t.ScatterWords(at, t.values.Words)
	t.ScatterBlobs(at, t.values.Blobs, f.drawnBlobs)
	f.drawnSerial = 0
	alpha := d.alpha
	if t.Cuts(f.before, f.after) {
		alpha = 1
		clear(f.offset)
	}
	Blend(&t.Record, f.before.Words, f.after.Words, alpha, t.is)
}

// drawOther is drawPredicted for a figure that follows its keyframes. It reports whether the figure will stay as it is.
func (t *Table) drawOther(f *figure, at plan.Address, d *drawing) (stays bool) {
	if k := f.keyframes.At(0); k.serial != f.drawnSerial {
		if k.cut {
			clear(f.offset)
		}
		f.drawnSerial = k.serial
		t.ScatterWords(at, k.Words)
		t.ScatterBlobs(at, k.Blobs, f.drawnBlobs)
	}
	return f.locate(&t.Record, d.timing, t.is)
}
