package simtest

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/isotick/isotick/internal/record"
	"github.com/isotick/isotick/internal/step"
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
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func (c *checker[S, I]) record(w *bytes.Buffer, s script[I]) (err error) {
	var (
		rec     *record.Recorder[S, I]
		at      kernel.Tick
		encoded [][]byte
	)
	defer func() {
		if p := recover(); p != nil && encoded == nil {
			err = fmt.Errorf("the match cannot start: %v", p)
		} else if p != nil {
			err = errors.Join(rec.Fault(at, s.ticks[at].present, encoded, fmt.Sprint("panic: ", p)), rec.Close())
		}
	}()
	sim, err := kernel.New(c.game, s.match)
	if err != nil {
		return err
	}
	if rec, err = record.New(w, c.game, sim, record.Meta{Mode: "simtest"}); err != nil {
		return err
	}
	for _, k := range s.ticks {
		if sim.Ended() {
			break
		}
		at, encoded = sim.Tick(), make([][]byte, len(k.inputs))
		for seat := range k.inputs {
			encoded[seat] = c.inputType.Append(nil, &k.inputs[seat])
		}
		step.Of(sim).Present = k.present
		sim.Step(k.inputs)
		if err := rec.Tick(encoded, sim, sim.Hash()); err != nil {
			return err
		}
	}
	return rec.Close()
}
