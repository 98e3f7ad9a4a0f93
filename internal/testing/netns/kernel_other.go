//go:build !linux

package netns

import (
	"errors"
	"os"
	"syscall"
)

var errNotLinux = errors.New("network namespaces need Linux")

func unshareNetwork() error               { return errNotLinux }
func dieWithThread() *syscall.SysProcAttr { return nil }
func openTUN(string) (*os.File, error)    { return nil, errNotLinux }
