package retest

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cespare/xxhash/v2"
)

// Call is a place in a test that a new process can find again.
type Call struct {
	test string // as testing.T.Name gives it; empty if it is unknown
	key  string

	// Earlier is how many calls this process has made from the same place before.
	Earlier int
}

var calls = struct {
	sync.Mutex
	byKey map[string]int
}{byKey: map[string]int{}}

// Here returns the caller's place. subject tells apart the calls that one line makes. Without a test's name, the call
// stack gives that of the top-level test.
func Here(test, subject string) Call {
	var place strings.Builder
	fmt.Fprintln(&place, test, subject)
	counters := make([]uintptr, 128)
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Fprintln(&place, frame.File, frame.Line)
	}
	call := Call{test: test, key: strconv.FormatUint(xxhash.Sum64String(place.String()), 16)}
	if test == "" && testing.Testing() {
		call.test = runningTest()
	}
	calls.Lock()
	defer calls.Unlock()
	call.Earlier = calls.byKey[call.key]
	calls.byKey[call.key]++
	return call
}

// Unrepeatable returns why no new process can reach the call, or nil if one may.
func (c Call) Unrepeatable() error {
	switch {
	case runtime.GOARCH == "wasm":
		return errors.New("wasm cannot start a process")
	case !testing.Testing():
		return errors.New("this program is not a test, so it is not safe to run again")
	case c.test == "":
		return errors.New("the test that made this call is unknown; call Check with its *testing.T")
	}
	return nil
}

// pattern returns the value of -test.run that selects the call's test and no other.
func (c Call) pattern() string {
	levels := strings.Split(c.test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}

var (
	// testFunction matches a frame of a stack that names a test or a closure in one, and the line with its file.
	testFunction = regexp.MustCompile(`(?m)^(?:created by )?(?:\S*/)?[^./\s]+\.((?:Test|Example)[\pL\pN_]*)(?:[.( ].*)?\n\t.*_test\.go:`)
	creator      = regexp.MustCompile(`(?m)^created by .* in goroutine (\d+)$`)
)

// runningTest returns the outermost test function on the stack of this goroutine, or else on that of the nearest
// goroutine that it descends from.
func runningTest() string {
	buffer := make([]byte, 1<<20)
	stacks := strings.Split(string(buffer[:runtime.Stack(buffer, true)]), "\n\n")
	for stack := stacks[0]; stack != ""; stack = parentOf(stack, stacks) {
		if name := outermostTest(stack); name != "" {
			return name
		}
	}
	return ""
}

// outermostTest prefers an example to the TestMain that runs it on the same goroutine.
func outermostTest(stack string) (name string) {
	for _, match := range testFunction.FindAllStringSubmatch(stack, -1) {
		if name == "" || match[1] != "TestMain" {
			name = match[1]
		}
	}
	return name
}

func parentOf(stack string, stacks []string) string {
	match := creator.FindStringSubmatch(stack)
	if match == nil {
		return ""
	}
	for _, other := range stacks {
		if strings.HasPrefix(other, "goroutine "+match[1]+" ") {
			return other
		}
	}
	return ""
}
