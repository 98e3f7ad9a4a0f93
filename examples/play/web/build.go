package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const clientPackage = "github.com/isotick/isotick/examples/play"

// client is the program for browsers.
type client struct {
	wasm []byte
	// runtime is wasm_exec.js, which must come from the same Go as the program.
	runtime []byte
}

func buildClient(ctx context.Context) (c client, err error) {
	root, err := goTool(ctx, "env", "GOROOT")
	if err != nil {
		return c, err
	}
	c.runtime, err = os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return c, fmt.Errorf("%w; install a Go that has its files for WebAssembly", err)
	}
	folder, err := os.MkdirTemp("", "isotick-web-")
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "play.wasm")
	if _, err := goTool(ctx, "build", "-trimpath", "-ldflags=-s -w", "-o", path, clientPackage); err != nil {
		return c, fmt.Errorf("the client cannot be built; run this as go -C examples/play run ./web\n%w", err)
	}
	c.wasm, err = os.ReadFile(path)
	return c, err
}

// goTool runs the go command for WebAssembly, and returns what it prints.
func goTool(ctx context.Context, args ...string) (string, error) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0")
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(complaints.Bytes()))
	}
	return strings.TrimSpace(string(printed)), nil
}
