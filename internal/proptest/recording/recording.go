// Package recording reads the inputs and keyframes of a replay without running the game. A replays.Player stops at the
// first tick that differs from the recording, and the games that simtest is given are the ones that may differ.
package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// Tick is what one step was given.
type Tick struct {
	Present seats.Set
	Fresh   seats.Set
	Inputs  [][]byte // encoded, by seat; valid only during the call that is given the Tick
}

// Recording is an open replay.
type Recording struct {
	*replays.Replay
	file   *replayfile.File
	reader *replayfile.Reader
}

// Open reads the replay at a path.
func Open(path string) (*Recording, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	replay, err := replays.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	file := replayfile.Of(replay)
	return &Recording{Replay: replay, file: file, reader: replayfile.NewReader(file.Src, file.Size)}, nil
}

// Keyframe returns the last snapshot that is not after a tick, or nil if play up to that tick begins from Init.
func (r *Recording) Keyframe(tick kernel.Tick) ([]byte, error) {
	keyframe, err := r.file.Index.Find(r.reader, tick)
	if err != nil || r.file.IsInit(keyframe) {
		return nil, err
	}
	return r.reader.Snapshot(keyframe, nil)
}

// PresentAtInit returns, for a replay without a first keyframe, the seats that are present before its first tick.
func (r *Recording) PresentAtInit() seats.Set { return r.file.Header.Present }

// Ticks calls visit with each tick in order, the ticks on the way to a recorded panic included.
func (r *Recording) Ticks(visit func(Tick) error) error {
	var decoder replayfile.TickDecoder
	var fresh replayfile.FreshSeats
	for offset := r.file.Index.First().Offset; offset < r.file.Size; {
		chunk, err := r.reader.Read(offset)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = r.visitChunk(chunk, &decoder, &fresh, visit)
		}
		if err != nil {
			return fmt.Errorf("at byte %d: %w", offset, err)
		}
		offset = chunk.Next
	}
	return nil
}

func (r *Recording) visitChunk(chunk replayfile.Chunk, decoder *replayfile.TickDecoder, fresh *replayfile.FreshSeats,
	visit func(Tick) error,
) error {
	if chunk.Kind == replayfile.KindFresh {
		return fresh.Read(&r.file.Header, r.reader, chunk)
	}
	confirmed := chunk.Kind == replayfile.KindTicks || chunk.Kind == replayfile.KindRepair
	if !confirmed && chunk.Kind != replayfile.KindFault {
		return nil
	}
	payload, err := r.reader.Payload(chunk)
	if err != nil {
		return err
	}
	if !confirmed {
		fault, err := replayfile.ParseFault(&r.file.Header, payload)
		if err != nil {
			return err
		}
		return visit(Tick{fault.Present, fresh.At(chunk.Tick, fault.Present), fault.Inputs})
	}
	err = decoder.Reset(&r.file.Header, chunk.Count, payload)
	for tick := chunk.Tick; err == nil && decoder.Left() > 0; tick++ {
		err = decoder.Next()
		if err == nil {
			err = visit(Tick{decoder.Present, fresh.At(tick, decoder.Present), decoder.Inputs})
		}
	}
	return err
}
