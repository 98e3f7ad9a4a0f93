// Package retest runs the current test again in a new process, and puts a question to one call in it. That is the only
// way to a game's code with its package variables as they are when a program starts.
//
// The two processes share a temporary folder. The parent writes a file "question-*" there. In the child, each call from
// the place that asked adds a file "answer-*", since the rows of a table-driven test all call from one place.
package retest

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The variables that make a process a child.
const (
	folderVariable = "ISOTICK_FRESH_FOLDER"
	keyVariable    = "ISOTICK_FRESH_KEY"
)

// The beginnings of the files' names.
const (
	questionPrefix = "question-"
	answerPrefix   = "answer-"
)

// How this process began. A test may have changed all of it since, and the child's test will do so again.
var (
	firstDirectory, _ = os.Getwd()
	firstEnvironment  = os.Environ()
	firstArguments    = slices.Clone(os.Args)

	childFolder = os.Getenv(folderVariable)
	childKey    = os.Getenv(keyVariable)
)

// IsChild reports whether Ask started this process.
func IsChild() bool { return childFolder != "" }

// Ask runs the test of a call in a new process, with the question that write encodes, and returns the answers. An error
// is the reason why there are none, unless it came from write.
func Ask[A any](call Call, limit time.Duration, write func(*gob.Encoder) error) ([]A, error) {
	if err := call.Unrepeatable(); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "simtest-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // a leftover temporary folder does not change the verdict
	if err := writeFile(folder, questionPrefix, write); err != nil {
		return nil, err
	}
	runErr := call.run(folder, limit)
	answers, err := readAnswers[A](folder)
	if err == nil && len(answers) == 0 {
		err = runErr
	}
	return answers, err
}

// run returns what to say if the child leaves no answer. Its exit status alone means nothing, because the calls that
// were not asked return no result to the test.
func (c Call) run(folder string, limit time.Duration) error {
	program, err := os.Executable()
	if err != nil {
		return fmt.Errorf("the test's program cannot be found: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	// The child has a limit of its own, in case this process is killed.
	own := []string{"-test.run=" + c.pattern(), "-test.timeout=" + (2 * limit).String()}
	child := exec.CommandContext(ctx, program, append(own, inherited(firstArguments[1:])...)...)
	child.Dir = firstDirectory
	child.Env = append(slices.Clone(firstEnvironment), folderVariable+"="+folder, keyVariable+"="+c.key)
	child.WaitDelay = time.Second
	output, err := child.CombinedOutput()
	switch {
	case child.ProcessState == nil:
		return fmt.Errorf("no process can be started here: %w", err)
	case ctx.Err() != nil:
		return fmt.Errorf("the new process did not answer in %v", limit)
	}
	return fmt.Errorf("the test did not reach this call when it ran alone; it printed %.300q", strings.TrimSpace(string(output)))
}

// inherited returns the arguments that a child needs: the test's own, and of package testing's only -test.short. The
// others would choose other tests, or overwrite the parent's profiles.
func inherited(arguments []string) (kept []string) {
	for i := 0; i < len(arguments); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(arguments[i], "-"), "=")
		f := flag.Lookup(name)
		if f == nil || !strings.HasPrefix(name, "test.") || name == "test.short" {
			kept = append(kept, arguments[i])
			continue
		}
		_, isSwitch := f.Value.(interface{ IsBoolFlag() bool })
		if !hasValue && !isSwitch {
			i++
		}
	}
	return kept
}

// Answer gives the parent what think makes of its question, if the question is for this call.
func Answer[A any](call Call, think func(*gob.Decoder) (A, error)) error {
	if call.key != childKey {
		return nil
	}
	questions, err := filesOf(childFolder, questionPrefix)
	if err != nil || len(questions) == 0 {
		return fmt.Errorf("%s names no folder that simtest made; unset it", folderVariable)
	}
	var answer A
	err = readFile(questions[0], func(d *gob.Decoder) (err error) {
		answer, err = think(d)
		return err
	})
	if err != nil {
		return err
	}
	return writeFile(childFolder, answerPrefix, func(e *gob.Encoder) error { return e.Encode(answer) })
}

func readAnswers[A any](folder string) ([]A, error) {
	paths, err := filesOf(folder, answerPrefix)
	if err != nil {
		return nil, err
	}
	answers := make([]A, len(paths))
	for i, path := range paths {
		err := readFile(path, func(d *gob.Decoder) error { return d.Decode(&answers[i]) })
		if err != nil {
			return nil, fmt.Errorf("the new process left a damaged answer: %w", err)
		}
	}
	return answers, nil
}

func filesOf(folder, prefix string) ([]string, error) {
	paths, err := fs.Glob(os.DirFS(folder), prefix+"*")
	for i := range paths {
		paths[i] = filepath.Join(folder, paths[i])
	}
	return paths, err
}

func writeFile(folder, prefix string, write func(*gob.Encoder) error) (err error) {
	file, err := os.CreateTemp(folder, prefix)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	buffered := bufio.NewWriter(file)
	if err := write(gob.NewEncoder(buffered)); err != nil {
		return err
	}
	return buffered.Flush()
}

func readFile(path string, read func(*gob.Decoder) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(read(gob.NewDecoder(file)), file.Close())
}
