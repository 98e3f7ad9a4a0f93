package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/isotick/isotick/internal/atomicfile"
)

// writeOutput makes the file at path, or stdout if path is "-", from what write writes. It is all or nothing: the bytes
// go to a temporary file first. Once ctx is canceled, writes fail. Without force it overwrites nothing.
func (t *tool) writeOutput(ctx context.Context, path string, force bool, write func(io.Writer) error) error {
	if err := checkOutput(path, force); err != nil {
		return err
	}
	dir := os.TempDir()
	mode := fs.FileMode(0o600)
	if path != "-" {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target // write through a link, as a shell does
		}
		dir = filepath.Dir(path)
		mode = 0o666
		if old, err := os.Stat(path); err == nil {
			mode = old.Mode().Perm()
		}
	}
	temp, err := atomicfile.New(dir, mode)
	if err != nil {
		return writeError(path, err)
	}
	defer temp.Discard()

	buffer := bufio.NewWriterSize(outputWriter{ctx, path, temp}, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if path == "-" {
		if _, err := temp.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err := io.Copy(outputWriter{ctx, path, t.stdout}, temp)
		return err
	}
	return publish(temp, path, force)
}

// checkOutput says whether writeOutput may use path. A command with long work to do can ask first.
func checkOutput(path string, force bool) error {
	if path == "-" {
		return nil
	}
	if path == "" {
		return usageErrorf("the output file has no name; give one, or - for stdout")
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name a file, or - for stdout", oneLine(path))
	}
	if _, err := os.Lstat(path); err == nil && !force {
		return existsError(path)
	}
	return nil
}

func existsError(path string) error {
	return fmt.Errorf("%s already exists; choose another name, or overwrite it with --force", oneLine(path))
}

func publish(temp *atomicfile.File, path string, force bool) error {
	if force {
		return writeError(path, temp.Replace(path))
	}
	err := temp.Publish(path)
	if errors.Is(err, fs.ErrExist) {
		return existsError(path)
	}
	return writeError(path, err)
}

// writeError names the file that the user asked for, and not the temporary one.
func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", oneLine(path), withoutPath(err))
}

// withoutPath strips the file name from an error, for a message that already names the file.
func withoutPath(err error) error {
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return file.Err
	}
	if rename, ok := errors.AsType[*os.LinkError](err); ok {
		return rename.Err
	}
	return err
}

type outputWriter struct {
	ctx  context.Context
	path string
	to   io.Writer
}

func (w outputWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.to.Write(p)
	return n, writeError(w.path, err)
}
