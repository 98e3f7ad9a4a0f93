package lobby_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func Example() {
	type State struct{ Rope int }
	tug := kernel.Game[State, int8]{
		Name: "tug", Version: "1", TickRate: 60,
		Init: func(*State, kernel.Match) error { return nil },
		Step: func(s *State, f *kernel.Frame[int8]) {
			s.Rope += int(f.Inputs[0] + f.Inputs[1])
			if s.Rope >= 10 {
				f.End()
			}
		},
	}
	play := func(address string) error {
		c, err := lobby.Join(context.Background(), lobby.Config{Server: address, Room: "ROPE", Game: tug.Name, Version: tug.Version})
		if err != nil {
			return err
		}
		defer func() { _ = c.Close() }()
		match, err := rollback.New(tug, session.Config[State, int8]{
			Transport: c.Transport, Match: c.Match, MatchID: c.MatchID, Owners: c.Owners, Late: c.Late,
			Input: func(kernel.Seat, kernel.Tick) int8 { return 1 },
		}, rollback.Options{Delay: 2})
		if err != nil {
			return err
		}
		for ; !match.Done(); time.Sleep(time.Millisecond) {
			if err := match.Update(time.Now()); err != nil {
				return err
			}
		}
		fmt.Println("rope:", match.State().Rope)
		return match.Close()
	}

	// This stands in for "isotick serve", and the goroutines for two machines.
	rooms, err := server.New(server.Options{Countdown: -1})
	if err != nil {
		log.Fatal(err)
	}
	web := httptest.NewServer(rooms)
	var players sync.WaitGroup
	for range 2 {
		players.Go(func() {
			if err := play("ws://" + web.Listener.Addr().String()); err != nil {
				log.Fatal(err)
			}
		})
	}
	players.Wait()
	_ = rooms.Close()
	web.Close()
	// Output:
	// rope: 10
	// rope: 10
}
