package main

import (
	"fmt"
	"io"
	"os"

	"github.com/ebitengine/oto/v3"

	"github.com/isotick/isotick/examples/play/internal/sound"
)

// speaker uses Oto directly, because Ebitengine's own audio package ends the game when there is no device.
type speaker struct {
	player *oto.Player // plays only while it is reachable
}

func (s *speaker) open(samples io.Reader) {
	device, ready, err := oto.NewContext(&oto.NewContextOptions{SampleRate: sound.Rate, ChannelCount: 1, Format: oto.FormatFloat32LE})
	if err == nil {
		<-ready
		err = device.Err()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "play: going on without sound:", err)
		return
	}
	s.player = device.NewPlayer(samples)
	s.player.SetBufferSize(4 * (sound.Rate / 25)) // 40 ms; the default would sound a blow half a second late
	s.player.Play()
}
