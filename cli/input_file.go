package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/replays"
)

// fileKind is what a command reads, as its messages name it.
type fileKind string

const (
	replayFile   fileKind = ".replay file"
	scriptFile   fileKind = ".csv or .jsonl file"
	evidenceFile fileKind = "capture or a replay"
)

// one is the rule for the arguments of a command that reads one file.
func (kind fileKind) one(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usageErrorf("name one %s, not %d", kind, len(args))
	}
	return nil
}

// withFile opens a file for the length of a call. Once ctx is canceled its reads fail, which stops whatever is
// working through it.
func withFile(ctx context.Context, path string, kind fileKind, use func(*io.SectionReader) error) error {
	info, err := os.Stat(path) // first, because opening a named pipe would wait for a writer
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("it is not a regular file; name a %s", kind)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return use(io.NewSectionReader(cancelableReader{ctx, f}, 0, info.Size()))
}

// readFile returns the whole of a file of at most limit bytes.
func readFile(ctx context.Context, path string, kind fileKind, limit int64) (data []byte, err error) {
	err = withFile(ctx, path, kind, func(file *io.SectionReader) error {
		if file.Size() > limit {
			return fmt.Errorf("it has %d bytes, and the limit is %d; name a %s", file.Size(), limit, kind)
		}
		data, err = io.ReadAll(file)
		return err
	})
	return data, aboutFile(path, err)
}

type cancelableReader struct {
	ctx  context.Context
	file io.ReaderAt
}

func (r cancelableReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.file.ReadAt(p, offset)
}

func withReplay(ctx context.Context, path string, use func(*replays.Replay) error) error {
	return withFile(ctx, path, replayFile, func(file *io.SectionReader) error {
		r, err := openReplay(file)
		if err != nil {
			return err
		}
		return use(r)
	})
}

func openReplay(file *io.SectionReader) (*replays.Replay, error) {
	if isCapture(file) {
		return nil, errors.New("it is the capture of a desync, not a replay; the bisect command reads it")
	}
	return replays.Open(file, file.Size())
}

// isCapture reports whether a file starts as a capture does. It ignores a read error, which the next reader will report.
func isCapture(file io.ReaderAt) bool {
	head := make([]byte, len(capture.Magic))
	n, _ := file.ReadAt(head, 0)
	return string(head[:n]) == capture.Magic
}

// aboutFile puts a file's name before an error, if there is one.
func aboutFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if file, ok := errors.AsType[*fs.PathError](err); ok && file.Path == path {
		err = file.Err
	}
	return fmt.Errorf("%s: %w", oneLine(path), err)
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// resolvePath returns a path in its absolute form and without links. If it leads to nothing, it is returned as it is.
func resolvePath(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	// Abs takes "link/.." for the folder of the link, and the system takes it for that of the link's target.
	if err != nil || !sameFile(path, resolved) {
		return path
	}
	return resolved
}

// checkNotInput returns an error if output is one of the command's inputs, which --force would otherwise destroy.
func checkNotInput(flag, output string, inputs ...string) error {
	for _, input := range inputs {
		if output != "-" && sameFile(input, output) {
			return usageErrorf("--%s would overwrite %s, which this command reads; choose another name", flag, oneLine(input))
		}
	}
	return nil
}
