package pagefeed

import (
	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/replication/delta"
)

const (
	// LeastBits is room for a section and its longest run, so that any debt makes progress in it.
	LeastBits = 248
	// leastTurn is the bits that a debt may take in its turn, however many others wait. It keeps the headers a small share.
	leastTurn = 512
	// mostSweeps is how many sweeps of one field are under way at once. So a small change does not wait behind a large one,
	// and a unit that changes all the time is owed only so often.
	mostSweeps = 3
	// mostLost is how many lost pieces may wait. Past that, each field is swept again from its oldest debt.
	mostLost = 1024
)

// Debt is the length of a field, and those of its units from one up to another that changed after a version and up to another.
type Debt struct {
	field       int
	from, end   int
	since, upto int64
	// isSweep says that it began as the whole field. Any other debt is a piece of a sweep.
	isSweep bool
}

// Follower is what the source knows of one client. Its memory does not depend on the size of the fields.
type Follower struct {
	source   *Source
	accounts []account // by field
	// debts take turns. flying counts the pieces that have been written, and have neither arrived nor been lost.
	debts    deque.Deque[Debt]
	flying   int
	download download
}

type account struct {
	// swept is the version up to which every change has become a debt.
	swept  int64
	sweeps int
}

// Survey makes debts of what has changed since the last round. It does nothing until the client has its download.
func (f *Follower) Survey() {
	if f.download.stage == delivered {
		f.beginSweeps()
	}
}

func (f *Follower) beginSweeps() {
	for i, field := range f.source.fields {
		if a := &f.accounts[i]; field.version > a.swept && a.sweeps < mostSweeps {
			*f.debts.Push() = Debt{field: i, end: field.units(), since: a.swept, upto: field.version, isSweep: true}
			a.swept = field.version
			a.sweeps++
		}
	}
}

// Owed reports whether Write has something to write.
func (f *Follower) Owed() bool { return f.download.stage == delivered && f.debts.Len() > 0 }

// Settled reports whether the client has acknowledged the contents as they were at the last Survey.
func (f *Follower) Settled() bool {
	return f.download.stage == delivered && f.debts.Len()+f.flying == 0
}

// Write adds sections of at most so many bits to a packet, and appends the pieces of debt that they pay. The caller hands those
// to Arrive or to Lose.
func (f *Follower) Write(w *delta.Writer, room int, paid []Debt) []Debt {
	if !f.Owed() {
		return paid
	}
	before := len(paid)
	paid, _ = f.pay(w, room, paid)
	f.flying += len(paid) - before
	return paid
}

// pay shares the room among the debts. It takes about one step for each bit at most, so the time that a client costs is bounded
// as its bytes are.
func (f *Follower) pay(w *delta.Writer, room int, paid []Debt) (_ []Debt, steps int) {
	limit := w.Len() + room
	for waiting := 0; f.debts.Len() > 0 && steps < room; waiting-- {
		if waiting == 0 {
			waiting = f.debts.Len()
		}
		left := limit - w.Len()
		if left < LeastBits {
			break
		}
		debt := f.debts.PopFront()
		reached, taken := f.source.writeSection(w, &debt, min(max(left/waiting, leastTurn), left), room-steps)
		steps += taken
		paid = append(paid, Debt{field: debt.field, from: debt.from, end: reached, since: debt.since, upto: debt.upto})
		debt.from = reached
		switch {
		case debt.from < debt.end:
			*f.debts.Push() = debt
		case debt.isSweep:
			f.accounts[debt.field].sweeps--
		}
	}
	return paid, steps
}

// writeSection pays the start of a debt in so many bits and steps. It returns the unit that it has reached, and the steps.
func (s *Source) writeSection(w *delta.Writer, debt *Debt, room, mostSteps int) (reached, steps int) {
	f := s.fields[debt.field]
	w.BeginPaged(s.layout, f.Paged, f.held.Len())
	// The units that a shrinking has taken are owed no longer. They count as changed if they come back.
	end := min(debt.end, f.units())
	reached = end
	if debt.from < end {
		room -= delta.PagedSize(s.layout, f.Paged, f.held.Len())
		reached, steps = s.drafts.find(f, debt).write(w, debt.from, end, room, mostSteps)
	}
	w.EndPaged()
	if reached == end {
		return debt.end, steps
	}
	return reached, steps
}

// Arrive takes the pieces of a packet that the client has stored.
func (f *Follower) Arrive(pieces []Debt) { f.flying -= len(pieces) }

// Lose takes the pieces of a packet that the client may not have stored.
func (f *Follower) Lose(pieces []Debt) {
	f.flying -= len(pieces)
	for _, piece := range pieces {
		*f.debts.Push() = piece
	}
	if f.debts.Len() <= mostLost+mostSweeps*len(f.accounts) {
		return
	}
	for f.debts.Len() > 0 {
		debt := f.debts.PopFront()
		a := &f.accounts[debt.field]
		*a = account{swept: min(a.swept, debt.since)}
	}
}
