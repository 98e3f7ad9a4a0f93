package desync

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/kernel"
)

// MaxCaptureSize is the most bytes that a capture takes in a file, and unpacked in memory. A file also unpacks to no
// more than 16 MiB and 64 times its own size, so a small one cannot take much.
const MaxCaptureSize = evidence.MaxSize

type handle = evidence.Handle

// Capture is the evidence of one desync: the last agreed snapshot, the inputs, and each peer's hashes, state on the
// first bad tick, build and platform. A session hands one to Config.OnDesync.
type Capture struct{ handle }

// Tick returns the first step whose result differs.
func (c *Capture) Tick() kernel.Tick { return kernel.Tick(evidence.Of(&c.handle).Tick) }

// Lacks says, a sentence each, what could not be collected. It is empty for a whole capture.
func (c *Capture) Lacks() []string { return slices.Clone(evidence.Of(&c.handle).Lacks) }

// WriteTo writes the capture as one compressed file.
func (c *Capture) WriteTo(w io.Writer) (int64, error) {
	if c == nil || len(evidence.Of(&c.handle).Sides) == 0 {
		return 0, errEmpty
	}
	data, err := evidence.Of(&c.handle).Marshal()
	if err != nil {
		return 0, fmt.Errorf("desync: %w", err)
	}
	n, err := w.Write(data)
	return int64(n), err
}

var errEmpty = errors.New("desync: there is no capture; get one from Config.OnDesync or ReadCapture")

// ReadCapture reads what WriteTo wrote, up to the end of r.
func ReadCapture(r io.Reader) (*Capture, error) {
	found, err := read(bufio.NewReader(r))
	if err != nil {
		return nil, fmt.Errorf("desync: %w", err)
	}
	c := new(Capture)
	*evidence.Of(&c.handle) = *found
	return c, nil
}

func read(r *bufio.Reader) (*evidence.Case, error) {
	head, err := r.Peek(16)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := evidence.CheckHead(head); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxCaptureSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxCaptureSize {
		return nil, fmt.Errorf("the capture is over the limit of %d MiB", MaxCaptureSize>>20)
	}
	return evidence.Unmarshal(data, MaxCaptureSize)
}
