package delta

import "math"

// A patch turns one blob into another:
//
//	small    how many bytes at the end are the same, if the lengths differ, and otherwise 0
//	for each run of new bytes:
//	  bit      1
//	  small    how many bytes before it are the same, at the same offset
//	  small    its length, and then its bytes
//	bit      0
//	small    how many bytes are the same after the last run
//
// A blob grows only by bytes that are sent.

// shortestSkip is the fewest equal bytes that are worth ending a run for.
const shortestSkip = 3

func writePatch(w *Writer, base, next string) {
	suffix := 0
	if len(base) != len(next) {
		for suffix < min(len(base), len(next)) && base[len(base)-1-suffix] == next[len(next)-1-suffix] {
			suffix++
		}
	}
	w.Small(uint64(suffix))
	base, next = base[:len(base)-suffix], next[:len(next)-suffix]
	at := 0
	for {
		same := matching(base, next, at, math.MaxInt)
		start := at + same
		if start == len(next) {
			w.Flag(false)
			w.Small(uint64(same))
			return
		}
		at = start + 1
		for at < len(next) && matching(base, next, at, shortestSkip) < shortestSkip {
			at++
		}
		w.Flag(true)
		w.Small(uint64(same))
		w.Small(uint64(at - start))
		w.Text(next[start:at])
	}
}

// matching returns how many bytes are equal from an offset on, up to a limit.
func matching(a, b string, from, limit int) int {
	const block = 64
	end := from + min(max(min(len(a), len(b))-from, 0), limit)
	at := from
	for at+block <= end && a[at:at+block] == b[at:at+block] {
		at += block
	}
	for at < end && a[at] == b[at] {
		at++
	}
	return at - from
}

// readPatch appends the patched blob to an empty buffer.
func readPatch(b []byte, r *Reader, base string) []byte {
	cut := len(base) - r.Count(len(base))
	head, suffix := base[:cut], base[cut:]
	for r.Err() == nil {
		more := r.Flag()
		rest := head[min(len(b), len(head)):]
		b = append(b, rest[:r.Count(len(rest))]...)
		if !more {
			break
		}
		b = r.AppendText(b, r.Count(math.MaxInt32))
	}
	return append(b, suffix...)
}
