package testkit

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

var (
	kept   *byte
	reader io.Reader = new(strings.Reader)
)

func allocateBeneath(frames int) {
	if frames > 0 {
		allocateBeneath(frames - 1)
		return
	}
	kept = new(byte)
}

func TestNoAllocsNamesOneSmallAllocation(t *testing.T) {
	for _, depth := range []int{0, 200} {
		c := &complaints{TB: t}
		NoAllocs(c, func() { allocateBeneath(depth) })
		if !strings.Contains(c.text, "allocateBeneath") || kept == nil {
			t.Errorf("at depth %d it said %q", depth, c.text)
		}
	}
}

func TestNoAllocsIgnoresTheRuntimeAndOtherGoroutines(t *testing.T) {
	work, done := make(chan struct{}), make(chan struct{})
	defer close(work)
	go func() {
		for range work {
			allocateBeneath(0)
			done <- struct{}{}
		}
	}()
	calls := 0
	NoAllocs(t, func() {
		work <- struct{}{}
		<-done
		runtime.Gosched()
		// The first call leaves the assertion's cache unbuilt, and the second is all but sure to build it.
		for range calls * 100_000 {
			if _, ok := reader.(io.Seeker); !ok {
				t.Fatal("a strings.Reader can seek")
			}
		}
		calls++
	})
}
