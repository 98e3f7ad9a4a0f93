package lobby

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// Rematch leaves the match and asks for the next in the same room. Close the session first. It closes this Room, and returns one in
// which, as after [Enter], a player is not ready yet.
//
// The room keeps its owner, seats, options and spectators, and [Member.InMatch] shows who has yet to decide. A player declines by
// closing its room. Its seat is then free a few seconds later, as is that of one who is away for 20 s or undecided for a minute.
func (r *Room) Rematch(ctx context.Context) (*Room, error) { return r.rematch(ctx, false) }

// Rematch is [Room.Rematch] that says that it is ready, and waits as [Join] does. If a player declines, the error is [ErrDeclined].
func (c *Connection) Rematch(ctx context.Context) (*Connection, error) {
	next, err := c.Room.rematch(ctx, true)
	if err != nil {
		return nil, err
	}
	connection, err := next.waitOrClose(ctx)
	if r, refused := errors.AsType[*refusal](err); refused && r.Code == protocol.Abandoned {
		err = fmt.Errorf("%w; %w", err, ErrDeclined)
	}
	return connection, err
}

// rematch enters before it closes, so that the room never lacks this member.
func (r *Room) rematch(ctx context.Context, ready bool) (*Room, error) {
	config, err := r.configForRematch()
	if err != nil {
		return nil, err
	}
	next, err := enter(ctx, config, ready)
	// To give up would be to decline, and a lobby of several nodes may only be moving the room.
	for began := time.Now(); r.durable && isTemporary(err) && time.Since(began) < config.Timeout && sleep(ctx, minReconnectWait); {
		next, err = enter(ctx, config, ready)
	}
	if closeErr := r.Close(); closeErr != nil && err == nil {
		return nil, errors.Join(closeErr, next.Close())
	}
	return next, err
}

// configForRematch has the room's settings too, in case the server has forgotten the room.
func (r *Room) configForRematch() (Config, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	config := r.config
	if !r.started {
		return config, errors.New("lobby: there can be no rematch before the match has started")
	}
	r.leaving = true
	config.Room, config.Existing, config.Quick = r.welcome.Room, false, nil
	config.Seats, config.Options = len(r.start.Owners), r.start.Options
	config.Netcode, config.Dedicated, config.Region = Netcode(r.room.Netcode), r.room.Dedicated, r.room.Region
	if self := r.self(); self != nil {
		config.Spectate, config.LocalPlayers, config.Data = !self.Plays(), len(self.Seats), string(self.Data)
	}
	config.after = r.start.MatchID
	config.held, _ = countSeats(r.start.Lineup)
	return config, nil
}

func countSeats(lineup []protocol.Place) (held, free int) {
	for _, place := range lineup {
		switch {
		case place.Peer != peer.None:
			held++
		case place.Kind == protocol.Free:
			free++
		}
	}
	return held, free
}

// declined returns an error if Connection.Rematch would wait for a seat that a player of the last match has given up. A lobby
// screen shows that itself, and may wait for another player. A room that the server had forgotten waits as a new one does.
func (r *Room) declined() error {
	sameRoom := r.config.after != 0 && r.room.Previous == r.config.after
	if !r.staysReady || !sameRoom || r.room.Phase != protocol.Waiting {
		return nil
	}
	if held, free := countSeats(r.room.Lineup()); held < r.config.held && free > 0 {
		return fmt.Errorf("lobby: %w: a player has left its seat in room %s", ErrDeclined, r.welcome.Room)
	}
	return nil
}
