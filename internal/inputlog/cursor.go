package inputlog

import "math"

// Cursor remembers for which ticks one entry holds, so that the next question need not search. The zero value holds none.
type Cursor struct {
	from, end int64
	set       bool
}

// Holds reports whether the entry that Seek last gave is that of tick t.
func (l *Log) Holds(c *Cursor, t int64) bool {
	return c.set && t >= c.from && (t < c.end || l.last.Tick == c.from)
}

// Seek is At that sets a cursor.
func (l *Log) Seek(c *Cursor, t int64) *Entry {
	i := l.index(t)
	e := &l.entries[i]
	if c.from, c.end, c.set = e.Tick, l.end, true; e != l.last {
		c.end = l.entries[i+1].Tick
	}
	return e
}

// Until returns the tick up to which the cursor's entry holds, as long as the log gets no change.
func (l *Log) Until(c *Cursor) int64 {
	if l.last.Tick == c.from {
		return math.MaxInt64
	}
	return c.end
}
