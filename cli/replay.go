package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/replays"
)

func (t *tool) replayCommand() *cobra.Command {
	return group("replay", "Work with recorded matches", t.verifyCommand())
}

// withReplay opens a replay for the length of a call. Once ctx is canceled the replay's reads fail, which stops
// whatever is working through it.
func withReplay(ctx context.Context, path string, use func(*replays.Replay) error) error {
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
	r, err := replays.Open(cancelableReader{ctx, f}, info.Size())
	if err != nil {
		return err
	}
	return use(r)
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
