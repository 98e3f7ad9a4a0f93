package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/replays"
)

func (t *tool) replayCommand() *cobra.Command {
	return group("replay", "Work with recorded matches", t.infoCommand(), t.verifyCommand(), t.stateCommand(), t.exportCommand(), t.importCommand())
}

// withReplay opens a replay for the length of a call. Once ctx is canceled the replay's reads fail, which stops
// whatever is working through it.
func withReplay(ctx context.Context, path string, use func(*replays.Replay) error) error {
	return withFile(ctx, path, func(file cancelableReader, size int64) error {
		r, err := openReplay(file, size)
		if err != nil {
			return err
		}
		return use(r)
	})
}

func openReplay(file io.ReaderAt, size int64) (*replays.Replay, error) {
	head := make([]byte, len(evidence.Magic))
	if n, _ := file.ReadAt(head, 0); string(head[:n]) == evidence.Magic { // Open reports a failure to read
		return nil, errors.New("it is the capture of a desync, not a replay; the bisect command reads it")
	}
	return replays.Open(file, size)
}

func oneReplay(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usageErrorf("name one .replay file, not %d", len(args))
	}
	return nil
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

func withFile(ctx context.Context, path string, use func(file cancelableReader, size int64) error) error {
	info, err := os.Stat(path) // first, because opening a named pipe would wait for a writer
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; name a .replay file")
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return use(cancelableReader{ctx, f}, info.Size())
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
