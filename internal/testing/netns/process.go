package netns

import (
	"encoding/json"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// Process is a command that runs on a host. It is killed when the test ends, and a failed test logs what it printed.
type Process struct {
	tb             testing.TB
	name           string
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
	err            error // set before exited is closed
}

// output is text that one goroutine writes while others read.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// StartCommand runs any command on the host.
func (h *Host) StartCommand(cmd *exec.Cmd) *Process {
	h.tb.Helper()
	p := &Process{tb: h.tb, name: "the process on " + h.name, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout = &p.stdout
	cmd.Stderr = &p.stderr
	cmd.SysProcAttr = dieWithThread()
	cmd.WaitDelay = time.Second
	h.Do(cmd.Start)
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	h.tb.Cleanup(func() {
		p.Kill()
		if h.tb.Failed() {
			h.tb.Logf("%s, %q, printed:\n%s", p.name, cmd.Args[1:], p.Output())
		}
	})
	return p
}

// Output returns the standard output so far, followed by the standard error.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// Await waits for a whole line that contains text, on either output, and returns what follows text on that line.
func (p *Process) Await(text string) string {
	p.tb.Helper()
	var rest string
	testkit.Eventually(p.tb, p.name+" to print "+text, func() bool {
		exited := p.hasExited()
		_, after, _ := strings.Cut(p.Output(), text)
		var found bool
		rest, _, found = strings.Cut(after, "\n")
		if exited && !found {
			p.tb.Fatalf("%s ended without printing %q: %v", p.name, text, p.err)
		}
		return found
	})
	return rest
}

// Wait waits for the process to end, and returns its failure.
func (p *Process) Wait() error {
	p.tb.Helper()
	testkit.Eventually(p.tb, p.name+" to end", p.hasExited)
	return p.err
}

// Result waits for the process to succeed, and decodes its standard output as JSON.
func (p *Process) Result(into any) {
	p.tb.Helper()
	if err := p.Wait(); err != nil {
		p.tb.Fatalf("%s failed: %v", p.name, err)
	}
	testkit.OK(p.tb, json.Unmarshal([]byte(p.stdout.String()), into))
}

// Kill ends the process without warning, and waits for its end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if the process has ended
	<-p.exited
}

func (p *Process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
