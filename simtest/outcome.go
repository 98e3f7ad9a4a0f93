package simtest

import (
	"bytes"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/proptest/inspect"
)

// outcome is the result of a step.
type outcome struct {
	state   []byte
	ended   bool
	endedBy string // the system that ended the match
	events  []inspect.Emitted
	stages  []capture.Stage
}

// digest stands for an outcome, in any process.
type digest struct {
	State   uint64
	Effects uint64
}

// effects returns a hash of the events and the end of the match.
func (o *outcome) effects() (sum uint64) {
	if o.ended {
		sum = 1
	}
	for _, e := range o.events {
		sum += hashchain.Link(xxhash.Sum64String(e.Type.String()), e.Sum)
	}
	return sum
}

func (o *outcome) equal(p *outcome) bool {
	_, differ := o.differingEvent(p)
	return !differ && o.ended == p.ended && bytes.Equal(o.state, p.state)
}

// differingEvent returns a type of event that differs. Types have no order among themselves.
func (o *outcome) differingEvent(p *outcome) (inspect.Emitted, bool) {
	if len(o.events) < len(p.events) {
		o, p = p, o
	}
	for _, e := range o.events {
		if !slices.Contains(p.events, e) {
			return e, true
		}
	}
	return inspect.Emitted{}, false
}

func (o *outcome) clone() outcome {
	c := *o
	c.state = bytes.Clone(o.state)
	c.events = append([]inspect.Emitted(nil), o.events...)
	return c
}
