package simtest

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// save writes a script as a replay in a new file, and returns its path.
func (c *checker[S, I]) save(s script[I]) (string, error) {
	var replay bytes.Buffer
	if err := c.record(&replay, s); err != nil {
		return "", err
	}
	if c.Dir != "" {
		if err := os.MkdirAll(c.Dir, 0o750); err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(c.Dir, "simtest-*.replay")
	if err != nil {
		return "", err
	}
	_, err = replay.WriteTo(file)
	err = errors.Join(err, file.Close())
	if err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func (c *checker[S, I]) record(w *bytes.Buffer, s script[I]) (err error) {
	var (
		rec     *recorder.Recorder[S, I]
		at      kernel.Tick
		encoded [][]byte
	)
	defer func() {
		p := recover()
		if p == nil {
			return
		}
		if encoded == nil {
			err = fmt.Errorf("the match cannot start: %v", p)
			return
		}
		faultErr := rec.Fault(at, s.ticks[int(at)-s.first].present, encoded, fmt.Sprint("panic: ", p))
		err = errors.Join(faultErr, rec.Close())
	}()
	sim, err := c.open(&s)
	if err != nil {
		return err
	}
	rec, err = recorder.New(w, c.game, sim, recorder.Meta{Mode: "simtest"})
	if err != nil {
		return err
	}
	for _, k := range s.ticks {
		if sim.Ended() {
			break
		}
		at = sim.Tick()
		encoded = c.encodeInputs(k)
		k.seat(control.Of(sim))
		rec.SetFresh(k.fresh)
		sim.Step(k.inputs)
		if err := rec.Tick(encoded, sim, sim.Hash()); err != nil {
			return err
		}
	}
	return rec.Close()
}
