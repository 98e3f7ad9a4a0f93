package lobby

import (
	"context"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// Filter narrows the list of rooms. A field that is left out lets every room pass.
type Filter struct {
	Region string
	Title  string            // a part of it, in any case
	Tags   map[string]string // each must be there, with that value
	// Vacancies is how many seats a newcomer must be able to take.
	Vacancies int
	Unlocked  bool // it has no password
	Waiting   bool // no match is running

	// Rooms come in the order of their codes: at most Limit, or with 0 a hundred, of those after the code After.
	After string
	Limit int
}

// Summary is a room in the list.
type Summary struct {
	Code    string
	Version string
	Owner   string // the name
	Title   string
	Tags    map[string]string

	Netcode   Netcode
	Dedicated bool
	Region    string

	// Of its Seats, Taken are held, and a newcomer can take Vacancies.
	Seats, Taken, Vacancies int
	Spectators              int
	Locked, Running         bool
}

// List returns the public rooms of Config.Game, and of Config.Version if that is set. It also says whether there are more than it
// returns. Each call makes a connection, of which the server takes 120 a minute from one address by default.
func List(ctx context.Context, config Config, f Filter) (rooms []Summary, more bool, err error) {
	config, err = config.complete()
	if err != nil {
		return nil, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	s, err := dial(ctx, config)
	if err != nil {
		return nil, false, err
	}
	defer s.close()
	err = s.send(ctx, protocol.Request{List: &protocol.Filter{
		Game: config.Game, Version: config.Version, Region: f.Region, Title: f.Title, Tags: f.Tags,
		Vacancies: f.Vacancies, Unlocked: f.Unlocked, Waiting: f.Waiting, After: f.After, Limit: f.Limit,
	}})
	var event protocol.Event
	for err == nil && event.Rooms == nil {
		event, err = s.read(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	for _, room := range event.Rooms.Rooms {
		rooms = append(rooms, Summary{
			Code: room.Code, Version: room.Version, Owner: room.Owner, Title: room.Listing.Title, Tags: room.Listing.Tags,
			Netcode: Netcode(room.Netcode), Dedicated: room.Dedicated, Region: room.Region,
			Seats: room.Seats, Taken: room.Taken, Vacancies: room.Vacancies, Spectators: room.Spectators,
			Locked: room.Locked, Running: room.Running,
		})
	}
	return rooms, event.Rooms.More, nil
}
