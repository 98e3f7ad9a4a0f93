package words

import (
	"cmp"
	"fmt"

	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/session"
)

const outOfSync = "The game went out of sync, and is being checked."

var phases = map[session.Phase]string{
	session.Connecting: "Connecting to the match.",
	session.Loading:    "Downloading the match.",
	session.CatchingUp: "Catching up with the match.",
	session.Resyncing:  outOfSync,
	// The match itself is on the screen.
	session.Playing:  "",
	session.Watching: "",
}

// Progress says how far this machine is on its way into a match, or returns "" once it is there.
func Progress(p session.Progress) string {
	if p.Phase == session.Loading && p.Size > 0 {
		return fmt.Sprintf("Downloading the match: %.0f%% of %s.", 100*Downloaded(p), size(p.Size))
	}
	return phases[p.Phase]
}

// Downloaded returns the part of a download that has come, from 0 to 1. The size of a large one is a guess, which it may outgrow.
func Downloaded(p session.Progress) float64 {
	return min(float64(p.Received)/float64(max(p.Size, 1)), 1)
}

func size(bytes int) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%d kB", (bytes+999)/1000)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

var stages = map[lobby.Stage]string{
	lobby.Dialing:    "Connecting to the server.",
	lobby.Searching:  "Looking for an opponent.",
	lobby.Waiting:    "Waiting for everyone to be ready.",
	lobby.Counting:   "Everyone is here, and the match is about to begin.",
	lobby.Connecting: "Connecting to the other players.",
	lobby.Connected:  "The match is starting.",
}

// Lobby says how far this machine is on its way through a room.
func Lobby(p lobby.Progress) string {
	if missing := p.Need - p.Have; p.Stage == lobby.Waiting && missing > 0 {
		return fmt.Sprintf("Waiting for %s. They join with this code.", count(missing, "more player"))
	}
	return cmp.Or(stages[p.Stage], "Connecting.")
}
