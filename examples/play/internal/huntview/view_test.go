package huntview

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/practice"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// A bot plays the player's seat of a practice, and the view is given each frame.
func TestTheViewKeepsTrackOfAPractice(t *testing.T) {
	const seats, ticks, frame = 12, 30 * hunt.TickRate, time.Second / hunt.TickRate
	server, err := practice.New(hunt.Options{Ticks: ticks}.Match(seats, 1), 80*time.Millisecond, nil)
	if err != nil {
		t.Fatal(err)
	}
	var client *Client
	bot := hunt.NewBot(0, 1)
	client, err = replica.Join(hunt.Game, hunt.Rules, session.Config[hunt.State, hunt.Input]{
		Transport: server.Transport(),
		Input:     func(kernel.Seat, kernel.Tick) hunt.Input { return bot.Input(client.State()) },
	}, replica.Options{Server: practice.ServerID})
	if err != nil {
		t.Fatal(err)
	}

	v := New(client, 0, make([]string, seats), new(sound.Mixer))
	most := map[string]int{}
	for range 2 * ticks {
		now, err := server.Pass(frame)
		if err == nil {
			err = client.Update(now)
		}
		if err != nil {
			t.Fatal(err)
		}
		if !client.Started() {
			continue
		}
		v.Update(&controls.Frame{Seconds: frame.Seconds()})
		v.Observe(now)
		checkSprites(t, v, client)
		for name, count := range map[string]int{
			"ghosts": len(v.sprites.ghosts), "trails": len(v.sprites.trails), "effects": len(v.effects.Live), "headlines": len(v.news),
		} {
			most[name] = max(most[name], count)
		}
	}
	for name, count := range most {
		if count == 0 {
			t.Errorf("there were never any %s", name)
		}
	}
	if !client.Done() {
		t.Errorf("the match is at tick %d", client.Confirmed())
	}
}

func checkSprites(t *testing.T, v *View, client *Client) {
	t.Helper()
	s := client.State()
	if len(v.sprites.trails) != s.Rockets.Len() {
		t.Fatalf("on tick %d there are %d trails for %d rockets", client.Tick(), len(v.sprites.trails), s.Rockets.Len())
	}
	for _, h := range s.Hunters.All() {
		for _, g := range v.sprites.ghosts {
			if g.hunter.Seat == h.Seat {
				t.Fatalf("on tick %d seat %d is in sight, and has a ghost", client.Tick(), h.Seat)
			}
		}
	}
}
