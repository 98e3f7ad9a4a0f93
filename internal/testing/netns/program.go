package netns

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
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

// toolFolder holds the isotick tool once a test has needed the tool.
var toolFolder string

var buildTool = sync.OnceValues(func() (path string, err error) {
	toolFolder, err = os.MkdirTemp("", "isotick-netns")
	if err != nil {
		return "", err
	}
	path = filepath.Join(toolFolder, "isotick")
	output, err := exec.Command("go", "build", "-o", path, "github.com/isotick/isotick/cmd/isotick").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building the tool: %w\n%s", err, output)
	}
	return path, nil
})

// Main is the whole of TestMain. It runs the tests, or the program that this process was started as.
func Main(m *testing.M) {
	name := os.Getenv(programVariable)
	if name == "" {
		m.Run()
		_ = os.RemoveAll(toolFolder)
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
	path, err := buildTool()
	if err != nil {
		h.tb.Fatal(err)
	}
	return h.StartCommand(exec.Command(path, args...))
}
