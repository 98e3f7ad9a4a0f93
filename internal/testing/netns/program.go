package netns

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// programVariable tells a copy of the test's binary which program to be.
const programVariable = "ISOTICK_NETNS_PROGRAM"

// Program is a function of the test's binary that can run as a process of its own.
type Program struct{ name string }

var programs = map[string]func(args []string) error{}

// NewProgram registers a program under a unique name. Call it in the declaration of a package-level variable.
func NewProgram(name string, main func(args []string) error) Program {
	if programs[name] != nil {
		panic("netns: two programs are named " + name)
	}
	programs[name] = main
	return Program{name}
}

// built holds the programs that the tests have needed so far.
var built struct {
	sync.Mutex
	folder string
}

// Build compiles a package of this module, once for each list of variables such as "GOARCH=arm64", and returns the program's path.
func Build(tb testing.TB, pkg string, env ...string) string {
	tb.Helper()
	built.Lock()
	defer built.Unlock()
	if built.folder == "" {
		built.folder = testkit.Must(os.MkdirTemp("", "isotick-netns"))
	}
	program := filepath.Join(built.folder, strings.Join(append(env, path.Base(pkg)), "-"))
	if _, err := os.Stat(program); err == nil {
		return program
	}
	cmd := exec.Command("go", "build", "-o", program, pkg)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	return program
}

// Main is the whole of TestMain. It runs the tests, or the program that this process was started as.
func Main(m *testing.M) {
	name := os.Getenv(programVariable)
	if name == "" {
		m.Run()
		_ = os.RemoveAll(built.folder)
		return
	}
	if err := programs[name](os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Start runs a program on the host.
func (h *Host) Start(program Program, args ...string) *Process {
	h.tb.Helper()
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), programVariable+"="+program.name)
	return h.StartCommand(cmd)
}

// Tool runs the isotick tool on the host.
func (h *Host) Tool(args ...string) *Process {
	h.tb.Helper()
	return h.StartCommand(exec.Command(Build(h.tb, "github.com/isotick/isotick/cmd/isotick"), args...))
}
