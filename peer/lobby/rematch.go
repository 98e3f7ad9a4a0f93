package lobby

import (
	"context"
	"errors"
)

// Rematch closes the room, and enters a new one under its code, with the same seats and options. Close the session first.
// The first player to call it creates that room, so nobody can return to the old match from then on, and a spectator who
// calls it sooner gets [ErrNoRoom]. Seats go in the order of arrival. As after [Enter], a player is not ready yet.
func (r *Room) Rematch(ctx context.Context) (*Room, error) {
	config, err := r.leaveForRematch()
	if err != nil {
		return nil, err
	}
	return Enter(ctx, config)
}

// Rematch is [Room.Rematch] that says that it is ready, and waits as [Join] does.
func (c *Connection) Rematch(ctx context.Context) (*Connection, error) {
	config, err := c.Room.leaveForRematch()
	if err != nil {
		return nil, err
	}
	return Join(ctx, config)
}

func (r *Room) leaveForRematch() (Config, error) {
	r.mu.Lock()
	config := r.config
	start := r.start
	code := r.welcome.Room
	started := r.links != nil
	r.mu.Unlock()
	if !started {
		return config, errors.New("lobby: there can be no rematch before the match has started")
	}
	config.Room = code
	config.Existing = false
	config.Quick = nil
	config.Seats = len(start.Owners)
	config.Options = start.Options
	config.after = start.MatchID
	return config, r.Close()
}
