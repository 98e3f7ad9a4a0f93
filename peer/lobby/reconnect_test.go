package lobby_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

// playFor plays for a time, and returns the longest for which the first player confirmed no tick.
func playFor(t *testing.T, d time.Duration, players ...*player) (stall time.Duration) {
	t.Helper()
	end := time.Now().Add(d)
	last, lastAt := players[0].last, time.Now()
	run(t, "the time to pass", players, func() bool {
		time.Sleep(10 * time.Millisecond)
		stall = max(stall, time.Since(lastAt))
		if players[0].last != last {
			last, lastAt = players[0].last, time.Now()
		}
		return time.Now().After(end)
	})
	return stall
}

func TestAPlayerWhoseAddressChangesKeepsItsSeat(t *testing.T) {
	move := func(h *house, gap time.Duration) {
		h.setOnline(false)
		time.AfterFunc(gap, func() { h.setOnline(true) })
	}
	moveMachine := func(h *house, gap time.Duration) {
		move(h, gap)
		h.showOnly(nil)
		time.AfterFunc(gap, func() { h.showOnly(h.private(3)) })
	}
	for name, change := range map[string]func(*house){
		"its own":                 func(h *house) { moveMachine(h, 0) },
		"its own, after 2 s":      func(h *house) { moveMachine(h, 2*time.Second) },
		"its router's":            func(h *house) { move(h, 0) },
		"its router's, after 2 s": func(h *house) { move(h, 2*time.Second) },
		"its ports for UDP":       (*house).loseUDP,
	} {
		for nat, path := range map[string]lobby.Path{"port-restricted": lobby.Direct, "symmetric": lobby.Relay} {
			for mover := range 2 {
				t.Run(fmt.Sprintf("%s, peer %d, %v", name, mover+1, path), func(t *testing.T) {
					virtual(t, func(t *testing.T, in *internet) {
						in.delay = 45 * time.Millisecond // 100 ms to the server and back
						config, _ := in.serve()
						houses := []*house{in.house(config, nat), in.house(config, nat)}
						testkit.OK(t, houses[mover].machine.AddAddress("eth0", houses[mover].private(3)))
						houses[mover].showOnly(houses[mover].private(2))
						c := connect(t, houses[0].config, houses[1].config)
						one, two := play(t, c[0]), play(t, c[1])
						agree(t, one, two)
						change(houses[mover])
						t.Log("stalled for", playFor(t, 6*time.Second, one, two))
						agree(t, one, two)
						talk(t, c[0], c[1], path)
					})
				})
			}
		}
	}
}

func TestAPlayerStaysWithTheServerWhenAnotherFallsSilent(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		in.delay = 200 * time.Millisecond
		config, _ := in.serve()
		stays, vanishes := in.house(config, "full-cone"), in.house(config, "full-cone")
		room := connect(t, stays.config, vanishes.config)[0].Room
		before := room.Generation()
		vanishes.setOnline(false)
		time.Sleep(10 * time.Second)
		if room.Generation() != before || room.State().Err != nil {
			t.Errorf("it went from generation %d to %d, with error %v", before, room.Generation(), room.State().Err)
		}
	})
}

// lingeringConn takes a moment to close.
type lingeringConn struct{ net.Conn }

func (c lingeringConn) Close() error {
	defer time.Sleep(500 * time.Millisecond)
	return c.Conn.Close()
}

// A join after the goodbye would make the server hold the seat for a player who is not coming back.
func TestAMemberThatHasSaidGoodbyeDoesNotDialAgain(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		stayer, _ := in.serve()
		dial := stayer.HTTPClient.Transport.(*http.Transport).DialContext
		var dials atomic.Int32
		leaver := stayer
		leaver.HTTPClient = &http.Client{Transport: &http.Transport{
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				if dials.Add(1) > 1 {
					return nil, net.ErrClosed
				}
				conn, err := dial(ctx, network, address)
				return lingeringConn{conn}, err
			},
		}}
		c := connect(t, stayer, leaver)
		testkit.OK(t, c[1].Close())
		if count := dials.Load(); count != 1 {
			t.Errorf("the member dialed %d times", count)
		}
	})
}
