package netns

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// namespace is a thread in a network namespace of its own. The sockets, devices and processes that the thread makes
// belong to that namespace.
type namespace struct {
	tb    testing.TB
	name  string // for the test's log
	calls chan func()
}

func newNamespace(tb testing.TB, name string) *namespace {
	tb.Helper()
	n := &namespace{tb: tb, name: name, calls: make(chan func())}
	entered := make(chan error)
	go func() {
		// The thread is never unlocked, so it ends with this goroutine and runs no other.
		runtime.LockOSThread()
		err := unshareNetwork()
		entered <- err
		if err != nil {
			return
		}
		for call := range n.calls {
			call()
		}
	}()
	if err := <-entered; err != nil {
		tb.Fatalf("making a network namespace, which needs root: %v", err)
	}
	tb.Cleanup(func() { close(n.calls) })
	n.Run("ip", "link", "set", "lo", "up")
	return n
}

// Do calls f inside the namespace, and ends the test if f fails. A socket that f opens stays in the namespace, whoever
// uses the socket later. Goroutines that f starts run outside, so code that opens sockets later needs a [Program].
func (n *namespace) Do(f func() error) {
	n.tb.Helper()
	result := make(chan error)
	n.calls <- func() { result <- f() }
	testkit.OK(n.tb, <-result)
}

// Run runs a short command, such as ip, inside the namespace, and ends the test if the command fails.
func (n *namespace) Run(command string, args ...string) {
	n.tb.Helper()
	var output []byte
	var failure error
	n.Do(func() error {
		output, failure = exec.Command(command, args...).CombinedOutput()
		return nil
	})
	if failure != nil {
		n.tb.Fatalf("%s: %s %s: %v\n%s", n.name, command, strings.Join(args, " "), failure, output)
	}
}

// Drop silently discards the packets that arrive and match an nftables expression, such as "tcp dport 3478".
func (n *namespace) Drop(match string) {
	n.tb.Helper()
	n.Run("nft", "table inet faults { chain arriving { type filter hook prerouting priority -300; "+match+" drop; }; }")
}

// StopDropping undoes every call of Drop.
func (n *namespace) StopDropping() {
	n.tb.Helper()
	n.Run("nft", "delete table inet faults")
}

// set changes one of the namespace's settings under /proc/sys/net.
func (n *namespace) set(path, value string) {
	n.tb.Helper()
	n.Do(func() error { return os.WriteFile("/proc/sys/net/"+path, []byte(value), 0) })
}
