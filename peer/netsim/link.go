package netsim

import (
	"fmt"
	"time"
)

// DefaultQueue is the size of a reliable lane's queue, in bytes, when [Link.Queue] is 0.
const DefaultQueue = 1 << 20

// Link describes one direction between two peers. The zero value is perfect and instant.
//
// Loss never drops a message on the Reliable or Bulk lane. It delays the message by a retransmission, and with it those
// behind it in the lane.
type Link struct {
	Latency   time.Duration // one way
	Jitter    time.Duration // a message takes Latency ± Jitter, uniformly, and never less than nothing
	Loss      float64       // share of packets lost, 0 to 1; 1 acts as a cut
	Burst     float64       // mean length of a run of lost datagrams; 0 or 1 makes losses independent
	Duplicate float64       // share of datagrams that arrive twice
	Reorder   float64       // share of datagrams held back by 20 to 60 ms, so that later ones overtake them
	Bandwidth int           // payload bytes a second, served in the order Datagram, Reliable, Bulk; 0 is unlimited
	Queue     int           // unreceived bytes in a reliable lane before ErrBusy; an empty lane takes any message
}

// Validate reports the first field that is out of range. Sending over such a link returns the same error.
func (l Link) Validate() error {
	for _, f := range [...]struct {
		name       string
		value, max float64
		want       string
	}{
		{"Latency", l.Latency.Seconds(), 3600, "0 to 3600 seconds"},
		{"Jitter", l.Jitter.Seconds(), 3600, "0 to 3600 seconds"},
		{"Loss", l.Loss, 1, "a share from 0 to 1"},
		{"Burst", l.Burst, 1e6, "0 to a million datagrams"},
		{"Duplicate", l.Duplicate, 1, "a share from 0 to 1"},
		{"Reorder", l.Reorder, 1, "a share from 0 to 1"},
		{"Bandwidth", float64(l.Bandwidth), 1 << 63, "bytes a second, or 0 for no limit"},
		{"Queue", float64(l.Queue), 1 << 63, "bytes, or 0 for the default"},
	} {
		if inRange := f.value >= 0 && f.value <= f.max; !inRange { // NaN fails too
			return fmt.Errorf("netsim: Link.%s is %v; use %s", f.name, f.value, f.want)
		}
	}
	return nil
}

// Verdict is what a filter decides about one message. The zero value is [Deliver].
type Verdict int64

// The verdicts, with [Delay].
const (
	Deliver Verdict = 0  // leave the message to the link
	Drop    Verdict = -1 // lose it, even on a reliable lane
)

// Delay adds d to the message's journey. On a reliable lane it also holds up the messages behind it.
func Delay(d time.Duration) Verdict { return Verdict(max(d, 0)) }

// Traffic counts the messages that Send accepted, whether or not they arrived.
type Traffic struct {
	Messages int64
	Bytes    int64 // payload only
}
