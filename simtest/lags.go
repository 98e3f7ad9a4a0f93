package simtest

import (
	"slices"
	"time"

	"github.com/isotick/isotick/session"
)

// withoutLags returns an input as a session plays it in rollback, in lockstep or in a hosted match.
func (c *checker[S, I]) withoutLags(in I) I {
	for i := range c.lags.Len() {
		*c.lags.At(&in, i) = 0
	}
	return in
}

// hasLags reports whether some input in a stretch of the script has a lag that is not zero.
func (t *testCase[S, I]) hasLags(stretch span) bool {
	for i := range t.lags.Len() {
		for _, k := range t.ticks[stretch.first:stretch.end] {
			for seat := range k.inputs {
				if *t.lags.At(&k.inputs[seat], i) != 0 {
					return true
				}
			}
		}
	}
	return false
}

// scriptWithoutLags returns the script up to the end of a stretch, with the lags in that stretch zero.
func (t *testCase[S, I]) scriptWithoutLags(stretch span) script[I] {
	s := t.script
	s.ticks = slices.Clone(s.ticks[:stretch.end])
	for n := stretch.first; n < stretch.end; n++ {
		inputs := make([]I, len(s.ticks[n].inputs))
		for seat, in := range s.ticks[n].inputs {
			inputs[seat] = t.withoutLags(in)
		}
		s.ticks[n].inputs = inputs
	}
	return s
}

// playMeshWithoutLags is playMesh for a stretch whose lags the sessions will zero. It compares them with a second forward
// run, which has no lags there either. After a failure, the script of that run is the test case's.
func (t *testCase[S, I]) playMeshWithoutLags(stretch span, config session.Config[S, I]) {
	twin := t.newTestCase(t.scriptWithoutLags(stretch), t.plan)
	twin.stopAt = time.Time{}
	twin.shrinking = t.shrinking
	twin.traced = t.traced
	err := twin.run(pass{Network, func() {
		// The game may end sooner without the lags.
		twin.playMesh(span{stretch.first, len(twin.ticks)}, config)
	}})
	if err != nil {
		t.script = twin.script
		panic(stop{err})
	}
}
