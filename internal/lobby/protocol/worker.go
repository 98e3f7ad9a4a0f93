package protocol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/peer"
)

const (
	// SecretHeader carries the workers' secret, in the request that opens a WebSocket or delivers a result.
	SecretHeader = "Isotick-Worker-Secret"
	// ResultHeader marks a POST, to the lobby's own address, as a worker's result. The body is multipart/form-data.
	ResultHeader = "Isotick-Result"
	// ResultPart is that body's first part, which is a Result.
	ResultPart = "result"
	// ReplayPart follows it.
	ReplayPart = "replay"
	// MaxResult is the most bytes in a result's JSON.
	MaxResult = 1 << 20
	// MaxGames is the most games that one worker offers.
	MaxGames = 64
)

// Worker offers to serve matches. Its load is counted in seats.
type Worker struct {
	Games    []Game `json:"games"`
	Region   string `json:"region,omitempty"` // with none it serves any
	Capacity int    `json:"capacity"`
	Load     int    `json:"load,omitempty"`
}

// Game is one that a worker can serve.
type Game struct {
	Name    string  `json:"name"`
	Version string  `json:"version,omitempty"`
	Netcode Netcode `json:"netcode"`
}

// Job asks a worker to serve a room's next match.
type Job struct {
	Room   string `json:"room"`
	Game   Game   `json:"game"`
	Region string `json:"region,omitempty"`
	Seats  int    `json:"seats"`
	// Round tells this request from the room's earlier ones.
	Round int64 `json:"round"`
}

// Takes reports whether a worker can do a job now.
func (w *Worker) Takes(job *Job) bool {
	return w.inRegionOf(job) && job.Seats <= w.Capacity-w.Load && slices.Contains(w.Games, job.Game)
}

func (w *Worker) inRegionOf(job *Job) bool {
	return w.Region == "" || job.Region == "" || w.Region == job.Region
}

// maxAlternatives is the most versions and modes that an error lists.
const maxAlternatives = 4

// Refusal says why none of the workers has taken a job. If those of its region serve the game only in other versions or modes,
// waiting cannot help, so it lists those.
func (job *Job) Refusal(workers []Worker) *Error {
	busy := &Error{Code: NoWorker, Message: fmt.Sprintf("no dedicated server is free for %d seats of %s; try again later", job.Seats, job.Game.title())}
	var served []string
	for _, w := range workers {
		for _, game := range w.Games {
			switch {
			case !w.inRegionOf(job) || game.Name != job.Game.Name:
			case game == job.Game:
				return busy
			default:
				served = append(served, game.title())
			}
		}
	}
	if len(served) == 0 {
		return busy
	}
	slices.Sort(served)
	served = slices.Compact(served)
	if len(served) > maxAlternatives {
		served = append(served[:maxAlternatives], "and others")
	}
	message := fmt.Sprintf("no dedicated server serves %s; this lobby has servers for %s; use such a version and mode, or let a member serve the match",
		job.Game.title(), strings.Join(served, ", "))
	return &Error{Code: NoWorker, Message: message}
}

func (g Game) title() string { return fmt.Sprintf("%s in %s", Title(g.Name, g.Version), g.Netcode) }

// Serve is a worker's answer to a job, in its join.
type Serve struct {
	Round   int64  `json:"round"`
	Address string `json:"address"` // HOST:PORT, where the players reach it
}

// Result is what a worker says of a match that it has served.
type Result struct {
	MatchID uint64 `json:"matchId,string"`
	Room    string `json:"room"`
	Game    string `json:"game"`
	Version string `json:"version"`
	// Ended says that the game ended the match, and Failure why the worker could not go on, if so.
	Ended   bool     `json:"ended"`
	Failure string   `json:"failure,omitempty"`
	Ticks   int64    `json:"ticks"`
	Hash    string   `json:"hash"`
	Outcome string   `json:"outcome,omitempty"` // in the game's own words
	Players []Player `json:"players"`
}

// Player is a member that had seats in such a match.
type Player struct {
	Peer    peer.ID              `json:"peer"`
	Key     identity.Fingerprint `json:"key"`
	Name    string               `json:"name,omitempty"`
	Account string               `json:"account,omitempty"`
	Rating  int32                `json:"rating,omitempty"`
	Seats   []int                `json:"seats"`
}
