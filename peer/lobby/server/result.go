package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// uploadTimeout is how long a worker may take to deliver a result with its replay.
const uploadTimeout = 10 * time.Minute

// Result is what a dedicated server says of a match that it has served.
type Result struct {
	MatchID uint64 `json:"matchId,string"`
	Room    string `json:"room"`
	Game    string `json:"game"`
	Version string `json:"version"`
	// Ended says that the game ended the match. Otherwise the players left, the worker was stopped, or there is a Failure.
	Ended   bool   `json:"ended"`
	Failure string `json:"failure,omitempty"`
	Ticks   int64  `json:"ticks"`
	// Hash is that of the last tick, in 16 hex digits, as the tool prints a replay's. It is empty if the worker died.
	Hash string `json:"hash"`
	// Outcome is in the game's own words.
	Outcome string `json:"outcome,omitempty"`
	// Players holds all who had seats at any time.
	Players []Player `json:"players"`
}

// Player is one member in a [Result].
type Player struct {
	Peer    peer.ID `json:"peer"`
	Key     string  `json:"key"` // the fingerprint of its identity
	Name    string  `json:"name,omitempty"`
	Account string  `json:"account,omitempty"`
	Rating  int     `json:"rating,omitempty"`
	Seats   []int   `json:"seats"`
}

func (s *Server) serveResult(w http.ResponseWriter, r *http.Request) {
	if !s.isWorker(r) {
		http.Error(w, notWorkerError().Message, http.StatusForbidden)
		return
	}
	// A web server's own timeouts are meant for short requests. One that has none to change has none to fear.
	controller, deadline := http.NewResponseController(w), time.Now().Add(uploadTimeout)
	_ = controller.SetReadDeadline(deadline)
	_ = controller.SetWriteDeadline(deadline)
	result, replay, err := readResult(r)
	if err != nil {
		http.Error(w, "this is no result: "+err.Error(), http.StatusBadRequest)
		return
	}
	if hook := s.options.OnResult; hook != nil {
		if err := hook(r.Context(), result, replay); err != nil {
			s.log.Warn("the hook has not taken a result, which its worker will send again", "match", result.MatchID, "error", err)
			http.Error(w, "the lobby's hook has not taken the result", http.StatusBadGateway)
			return
		}
	}
	_, _ = io.Copy(io.Discard, r.Body) // The worker reads the answer only once it has sent everything.
	s.metrics.results.Inc()
	s.log.Info("match reported", "match", result.MatchID, "ended", result.Ended, "ticks", result.Ticks)
	w.WriteHeader(http.StatusNoContent)
}

func readResult(r *http.Request) (result Result, replay io.Reader, err error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return result, nil, err
	}
	first, err := nextPart(parts, protocol.ResultPart)
	if err != nil {
		return result, nil, err
	}
	if err := json.NewDecoder(io.LimitReader(first, protocol.MaxResult)).Decode(&result); err != nil {
		return result, nil, err
	}
	replay, err = nextPart(parts, protocol.ReplayPart)
	return result, replay, err
}

func nextPart(parts *multipart.Reader, name string) (io.Reader, error) {
	part, err := parts.NextPart()
	if errors.Is(err, io.EOF) || err == nil && part.FormName() != name {
		return nil, fmt.Errorf("the part %q is missing", name)
	}
	return part, err
}
