package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

const authenticateTimeout = 5 * time.Second

// Login is what [Options.Authenticate] is asked about. The client has proved that it holds Key. The rest is its own word.
type Login struct {
	Ticket  string `json:"ticket"` // empty if it has sent none
	Key     string `json:"key"`    // the fingerprint of its identity
	Name    string `json:"name"`
	Game    string `json:"game"`
	Version string `json:"version"`
	Mode    string `json:"mode"` // of a quick match, for a rating by mode
}

// Account is what the hook knows of a player. The other members see it.
type Account struct {
	// ID has up to 64 bytes of text. With none the client is a guest.
	ID string `json:"id"`
	// Rating is used by quick match, in place of the one that the client states.
	Rating int `json:"rating"`
	// Name optionally replaces the one that the client states.
	Name string `json:"name"`
}

// ErrDenied is what [Options.Authenticate] wraps to turn a player away. The player is shown the text of that error. Any other
// error counts as a failure of the hook: it goes to the log, and the player is told to try again later.
var ErrDenied = errors.New("denied")

// authenticate asks the hook about an applicant, and notes the answer in it.
func (s *Server) authenticate(c *client, a *room.Applicant) *protocol.Error {
	j := a.Join
	login := Login{Ticket: j.Ticket, Key: a.Key.String(), Name: j.Name, Game: j.Game, Version: j.Version}
	if j.Quick != nil {
		login.Mode = j.Quick.Mode
	}
	account, err := s.askHook(c.ctx, login)
	switch {
	case errors.Is(err, ErrDenied):
		return protocol.Fatalf(protocol.BadTicket, "the server does not accept this player: %s", protocol.Displayable(err.Error(), protocol.MaxChat))
	case err != nil:
		s.warnings.add("a player was refused, because the hook that checks tickets has failed", "error", err)
		return protocol.Fatalf(protocol.Unavailable, "the server could not check this player's ticket; try again later")
	}
	a.Account = protocol.Account{ID: account.ID, Rating: int32(min(max(account.Rating, math.MinInt32), math.MaxInt32))}
	if account.Name != "" {
		j.Name = protocol.Displayable(account.Name, protocol.MaxText)
	}
	if j.Quick != nil {
		j.Quick.Rating = a.Account.Rating
	}
	j.Ticket = ""
	return nil
}

// askHook turns a panic into an error, since the hook parses what a stranger has sent.
func (s *Server) askHook(ctx context.Context, login Login) (account Account, err error) {
	ctx, cancel := context.WithTimeout(ctx, authenticateTimeout)
	defer cancel()
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("it panicked: %v", v)
		}
	}()
	account, err = s.options.Authenticate(ctx, login)
	if err != nil {
		return account, err
	}
	if refusal := protocol.CheckText("account's ID", account.ID, protocol.MaxText); refusal != nil {
		return account, refusal
	}
	return account, nil
}
