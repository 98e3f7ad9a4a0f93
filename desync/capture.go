package desync

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/kernel"
)

// MaxCaptureSize is the most bytes that a capture takes in a file, and unpacked in memory. A file also unpacks to no
// more than 16 MiB and 64 times its own size, so a small file cannot use much memory.
const MaxCaptureSize = capture.MaxSize

type handle = capture.Handle

// Capture is the evidence of one desync: the last agreed snapshot, the inputs, and each peer's hashes, state on the
// first bad tick, build and platform. A session hands one to Config.OnDesync.
type Capture struct{ handle }

// Tick returns the first step whose result differs.
func (c *Capture) Tick() kernel.Tick { return kernel.Tick(capture.Of(&c.handle).Tick) }

// Lacks says, a sentence each, what could not be collected. It is empty for a whole capture.
func (c *Capture) Lacks() []string { return slices.Clone(capture.Of(&c.handle).Lacks) }

// WriteTo writes the capture as one compressed file.
func (c *Capture) WriteTo(w io.Writer) (int64, error) {
	if c == nil || len(capture.Of(&c.handle).Sides) == 0 {
		return 0, errEmpty
	}
	data, err := capture.Of(&c.handle).Marshal()
	if err != nil {
		return 0, fmt.Errorf("desync: %w", err)
	}
	n, err := w.Write(data)
	return int64(n), err
}

var errEmpty = errors.New("desync: there is no capture; get one from Config.OnDesync or ReadCapture")

// ReadCapture reads what WriteTo wrote, up to the end of r. It stops early at data that cannot be a capture.
func ReadCapture(r io.Reader) (*Capture, error) {
	found, err := capture.Read(r, MaxCaptureSize)
	if err != nil {
		return nil, fmt.Errorf("desync: %w", err)
	}
	c := new(Capture)
	*capture.Of(&c.handle) = *found
	return c, nil
}
