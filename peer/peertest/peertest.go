package peertest

import (
	"cmp"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/peer"
)

// Network is a fresh set of transports to test.
type Network struct {
	// Transports holds two or more that can all reach each other, or soon will. Three test more than two.
	Transports []peer.Transport
	// Advance lets time pass. Nil means real time.
	Advance func(time.Duration)
	// Timeout bounds each wait for a message, in the time of Advance: 30 seconds by default.
	Timeout time.Duration
	// Blocked is the real time after which a call of Send or Receive counts as blocking: 10 seconds by default.
	Blocked time.Duration
}

// Run runs each check as a subtest, on a network from open. Open may call t.Cleanup and t.Parallel.
func Run(t *testing.T, open func(t *testing.T) Network) {
	t.Helper()
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			if err := c.on(open(t)); err != nil {
				t.Error(err)
			}
		})
	}
}

type check struct {
	name string
	run  func(*rig) error
}

func (c check) on(n Network) error {
	if len(n.Transports) < 2 {
		return fmt.Errorf("peertest: Network.Transports holds %d; give two or more", len(n.Transports))
	}
	n.Timeout, n.Blocked = cmp.Or(n.Timeout, 30*time.Second), cmp.Or(n.Blocked, 10*time.Second)
	if n.Advance == nil {
		n.Advance = time.Sleep
	}
	blocked, result := make(chan struct{}, 1), make(chan error, 1)
	r := &rig{Network: n, watchdog: time.AfterFunc(time.Hour, func() {
		select {
		case blocked <- struct{}{}:
		default:
		}
	})}
	defer r.watchdog.Stop()
	for _, t := range n.Transports {
		r.ends = append(r.ends, watched{t, r})
	}
	r.a, r.b = r.ends[0], r.ends[1]
	go func() {
		err := errors.New("the transport or Advance ended the check, as t.Fatal does")
		defer func() {
			if v := recover(); v != nil {
				err = fmt.Errorf("the transport panicked: %v", v)
			}
			result <- err
		}()
		err = c.run(r)
	}()
	select {
	case err := <-result:
		return err
	case <-blocked:
		return fmt.Errorf("a call of Send or Receive blocked for %v; both must return at once", n.Blocked)
	}
}

// rig is what a check works with. A sends and b receives, unless the check says otherwise.
type rig struct {
	Network
	ends     []peer.Transport
	a, b     peer.Transport
	watchdog *time.Timer
}

type watched struct {
	peer.Transport
	rig *rig
}

func (w watched) Send(to peer.ID, lane peer.Lane, data []byte) error {
	w.rig.watchdog.Reset(w.rig.Blocked)
	defer w.rig.watchdog.Stop()
	return w.Transport.Send(to, lane, data)
}

func (w watched) Receive() (peer.Message, bool) {
	w.rig.watchdog.Reset(w.rig.Blocked)
	defer w.rig.watchdog.Stop()
	return w.Transport.Receive()
}

const step = 2 * time.Millisecond

// until calls try as time passes, until it is done or fails.
func (r *rig) until(what string, try func() (done bool, err error)) error {
	for waited := time.Duration(0); waited < r.Timeout; waited += step {
		if done, err := try(); done || err != nil {
			return err
		}
		r.Advance(step)
	}
	return fmt.Errorf("waited %v for %s", r.Timeout, what)
}

// send retries while the lane is busy.
func (r *rig) send(from, to peer.Transport, lane peer.Lane, data []byte) error {
	return r.until(fmt.Sprintf("room in the %v lane", lane), func() (bool, error) {
		err := from.Send(to.Self(), lane, data)
		if errors.Is(err, peer.ErrBusy) {
			return false, nil
		}
		if err != nil {
			return false, fmt.Errorf("sending %d bytes on the %v lane: %w", len(data), lane, err)
		}
		return true, nil
	})
}
