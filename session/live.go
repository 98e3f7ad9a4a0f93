package session

import (
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Live is this machine's side of a match in any mode: a [Session], or a replica's client. A game that offers several modes writes
// its loop against it. Each method is described at [Session], and [kernel.Events] takes a Live.
type Live[S any] interface {
	kernel.EventSource

	Update(now time.Time) error
	Started() bool
	Resumed() bool
	Ended() bool
	Done() bool
	Close() error

	Previous() *S
	State() *S
	Alpha() float64
	Tick() kernel.Tick
	Confirmed() kernel.Tick

	Match() kernel.Match
	LocalSeats() []kernel.Seat
	Owners() []peer.ID
	Server() peer.ID
	Successors() []peer.ID

	Paused() bool
	Speed() float64
	Progress() Progress
	Waiting() []Wait
	Notices() []Notice
	Send(to peer.ID, data []byte) error
	Messages() []Message
}
