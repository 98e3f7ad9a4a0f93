//go:build !js

package main

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/lobbytest"
	"github.com/isotick/isotick/examples/play/internal/rematch"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/examples/turf"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/session"
)

type turfMatch = match[turf.State, turf.Input]

// party is several programs at one lobby. Their network is real, and so is their clock.
type party struct {
	t      *testing.T
	server string
	desks  []desk
}

// A guest is one program of a party, worked through its widgets.
type guest struct {
	desk
	party *party
}

func newParty(t *testing.T) *party { return &party{t: t, server: lobbytest.Start(t)} }

func (p *party) add(name, args string) guest {
	d := newDesk(p.t, p.t.TempDir(), "--lobby "+p.server+" --name "+name+" "+args)
	p.desks = append(p.desks, d)
	return guest{d, p}
}

func (p *party) until(what string, holds func() bool) {
	p.t.Helper()
	testkit.Eventually(p.t, what, func() bool {
		for _, d := range p.desks {
			d.now = time.Now()
			d.step(&controls.Frame{Seconds: 0.05})
		}
		return holds()
	})
}

func (g guest) send(f controls.Frame) { g.step(&f) }

func (g guest) hit(keys ...controls.Key) {
	for _, key := range keys {
		g.send(controls.Frame{Buttons: controls.Buttons{Pressed: []controls.Key{key}}})
	}
}

// reachable returns the widgets that take input now.
func (g guest) reachable() []widget.Widget {
	front := func(page *widget.Page, widgets []widget.Widget) []widget.Widget {
		if page.Dialog != nil {
			return page.Dialog.Widgets()
		}
		return widgets
	}
	switch s := g.scene.(type) {
	case *browser:
		return front(&s.page, s.widgets())
	case *entering:
		return front(&s.page, s.widgets())
	case *room:
		return front(&s.page, s.widgets())
	case *rematching:
		return front(&s.page, s.widgets())
	}
	return nil
}

// find waits for the widget with a label or a name.
func (g guest) find(label string) (found widget.Widget) {
	g.t.Helper()
	g.party.until(g.settings.Name+" sees "+label, func() bool {
		widgets := g.reachable()
		i := slices.IndexFunc(widgets, func(w widget.Widget) bool { return w.Label == label || w.Name == label })
		if i >= 0 {
			found = widgets[i]
		}
		return i >= 0
	})
	return found
}

func (g guest) click(labels ...string) {
	g.t.Helper()
	for _, label := range labels {
		g.send(controls.Frame{Buttons: controls.Buttons{Pressed: []controls.Key{controls.MouseLeft}}, Cursor: g.find(label).Box.At(0.9, 0.5)})
	}
}

func (g guest) write(label, text string) {
	g.t.Helper()
	g.click(label)
	g.send(controls.Frame{Typed: text})
}

// turn clicks on a choice of the browser until it shows a value.
func (g guest) turn(label, value string) {
	g.t.Helper()
	g.party.until(label+" is "+value, func() bool {
		g.click(label)
		return g.find(label).Value == value
	})
}

// chooseRow waits until a list has a row, and presses it.
func (g guest) chooseRow(name string, row int) {
	g.t.Helper()
	g.party.until("the list has the row", func() bool {
		for i, box := range g.find(name).List.Rows() {
			if i == row {
				g.send(controls.Frame{Buttons: controls.Buttons{Pressed: []controls.Key{controls.MouseLeft}}, Cursor: box.At(0.5, 0.5)})
				return true
			}
		}
		return false
	})
}

func sceneOf[T scene](g guest) (found T) {
	g.t.Helper()
	g.party.until(g.settings.Name+" is at the wanted screen", func() (is bool) {
		found, is = g.scene.(T)
		return is
	})
	return found
}

// create opens a public room, and returns its code.
func (g guest) create(game, seats string) string {
	g.t.Helper()
	g.click("Create a room")
	g.turn("Game", game)
	if game != "duel" {
		g.turn("Seats", seats)
	}
	g.click("Create")
	return sceneOf[*room](g).status.Code
}

func (g guest) enterCode(code, way string) {
	g.t.Helper()
	g.click("Enter a code")
	g.write("Code", code)
	g.click(way)
}

func (g guest) setSeat(seat int, action string, kind lobby.SeatKind) {
	g.t.Helper()
	g.chooseRow("seats", seat)
	g.click(action)
	g.party.until("the seat is set", func() bool { return g.visit.Status().Lineup[seat].Kind == kind })
}

func matchOf[T liveMatch](g guest) T {
	g.t.Helper()
	return sceneOf[*roomMatch](g).liveMatch.(T)
}

func TestALockedRoomOfTheListAsksForItsPassword(t *testing.T) {
	p := newParty(t)
	ann, bob := p.add("Ann", "--rooms"), p.add("Bob", "--rooms")
	ann.click("Create a room")
	ann.write("Password", "sesame")
	ann.click("Create")
	sceneOf[*room](ann)

	bob.chooseRow("rooms", 0)
	bob.click("Join")
	bob.find("Enter the room")
	bob.write("Password", "wrong")
	bob.hit("Enter")
	bob.find("Enter the room")
	bob.write("Password", "sesame")
	if note := bob.browser.page.Dialog.Note; note != words.Error(lobby.ErrPassword) {
		t.Errorf("the note is %q", note)
	}
	bob.hit("Enter")
	sceneOf[*room](bob)
	bob.send(controls.Frame{Typed: "hello"})
	bob.hit("Enter")
	p.until("Ann has Bob's line", func() bool { return len(ann.visit.Status().Chat) == 1 })

	ann.chooseRow("seats", 1)
	ann.click("Ban")
	if problem := sceneOf[*browser](bob).problem; problem != words.Error(lobby.ErrKicked) {
		t.Errorf("Bob reads %q", problem)
	}
	ann.click("Room settings", "Lift all bans", "Room settings", "Remove the password")
	p.until("the room is open", func() bool { return !ann.visit.Status().Locked })
	bob.enterCode(ann.visit.Status().Code, "Join")
	sceneOf[*room](bob)
}

func TestAQuickMatchCanBeCanceledAndThenFound(t *testing.T) {
	p := newParty(t)
	ann, bob := p.add("Ann", "--rooms"), p.add("Bob", "--rooms")
	ann.click("Quick match")
	ann.turn("Ping", "up to 250 ms")
	ann.click("Search")
	if limit := sceneOf[*entering](ann).entry.config.Quick.MaxPing; limit != 250*time.Millisecond {
		t.Errorf("the limit is %v", limit)
	}
	ann.click("Cancel", "Quick match")
	ann.departures.Wait()
	ann.turn("Ping", "any")
	ann.click("Search")
	bob.click("Quick match", "Search", "Ready")
	ann.click("Ready")
	m := matchOf[*duelMatch](bob)
	p.until("the duel runs", func() bool { return m.session.Confirmed() > 0 })
}

func TestAFlagSkipsTheScreensAndMeetsARoomOfThem(t *testing.T) {
	p := newParty(t)
	ann := p.add("Ann", "--rooms")
	bob := p.add("Bob", "--room "+ann.create("duel", ""))
	ann.click("Ready")
	m := sceneOf[*duelMatch](bob)
	p.until("the duel runs", func() bool { return m.session.Confirmed() > 0 })
}

func TestBotsPlayAndALatecomerJoinsASkirmish(t *testing.T) {
	p := newParty(t)
	ann, bob := p.add("Ann", "--rooms --units 15"), p.add("Bob", "--rooms")
	code := ann.create("skirmish", "3")
	ann.setSeat(1, "Give to a bot", lobby.Bot)
	ann.setSeat(2, "Leave open to a latecomer", lobby.Open)
	ann.click("Ready")
	anns := matchOf[*skirmishMatch](ann)
	p.until("the match runs", anns.session.Started)

	bob.enterCode(code, "Join")
	bobs := matchOf[*skirmishMatch](bob)
	p.until("Bob plays, and the bot has spent gold", func() bool {
		players := anns.session.State().Players
		return len(bobs.people) == 1 && players[2].Away == 0 && players[1].Gold < players[0].Gold
	})
	p.until("both know the names", func() bool {
		want := []string{"Ann", "Bot 2", "Bob"}
		return slices.Equal(anns.labels, want) && slices.Equal(bobs.labels, want)
	})
	if anns.session.State().Players[2].Out {
		t.Errorf("Bob has come after the %d ticks of grace", skirmish.GraceTicks)
	}
}

func TestTheOwnerServesAHuntAndPlaysItAsAClient(t *testing.T) {
	p := newParty(t)
	ann, bob, cy := p.add("Ann", "--rooms"), p.add("Bob", "--rooms"), p.add("Cy", "--rooms")
	code := ann.create("hunt", "4")
	ann.setSeat(1, "Give to a bot", lobby.Bot)
	ann.setSeat(2, "Leave open to a latecomer", lobby.Open)
	ann.click("Start with fewer")
	anns := matchOf[*replicaMatch](ann)
	bob.enterCode(code, "Join")
	cy.enterCode(code, "Watch")
	bobs, cys := matchOf[*replicaMatch](bob), matchOf[*replicaMatch](cy)
	p.until("all see the match", func() bool { return anns.view != nil && bobs.view != nil && cys.view != nil && bobs.seat == 2 })
	p.until("Cy knows the names", func() bool { return slices.Equal(cys.labels, []string{"Ann", "Bot 2", "Bob", "Player 4"}) })
	if anns.seat != 0 || cys.seat != hunt.Nobody {
		t.Errorf("Ann has seat %d, and Cy %d", anns.seat, cys.seat)
	}
	start := anns.server.State().HunterOf(1).Pos
	p.until("the bot has moved", func() bool {
		bot := anns.server.State().HunterOf(1)
		return bot != nil && bot.Pos != start
	})

	ann.hit("Escape", "ArrowRight", "Enter")
	if r := sceneOf[*rematching](bob); r.problem == "" {
		t.Errorf("Bob reads %q, and no reason", r.result)
	}
}

func TestARematchTakesTheSpectatorAlongAndShowsARefusal(t *testing.T) {
	p := newParty(t)
	ann, bob, cy := p.add("Ann", "--rooms"), p.add("Bob", "--rooms"), p.add("Cy", "--rooms")
	ann.settings.Length = 500 * time.Millisecond
	code := ann.create("turf", "2")
	bob.enterCode(code, "Join")
	bob.click("Color")
	p.until("Bob is blue", func() bool { return bob.find("Color").Value == "blue" })
	cy.enterCode(code, "Watch")
	sceneOf[*room](cy)
	play := func() {
		ann.click("Ready")
		bob.click("Ready")
		if colors := sceneOf[*roomMatch](cy).colors; !slices.Equal(colors, []int{1, 0}) {
			t.Errorf("the colors are %v", colors)
		}
		ann.click("Rematch")
		poll := &sceneOf[*rematching](bob).poll
		p.until("Bob sees Ann's wish", func() bool { return poll.Players[0].Answer == rematch.Wants })
	}
	play()
	bob.click("Rematch")
	sceneOf[*room](cy)

	play()
	bob.click("Leave the room")
	poll := &sceneOf[*rematching](ann).poll
	p.until("Ann sees that Bob has left", func() bool { return poll.Players[1].Answer == rematch.Left })
	ann.click("Back to the room")
	if own := sceneOf[*room](ann).table.Own; !own.Owner {
		t.Errorf("Ann's row is %+v", own)
	}
}

func TestAPlayerChatsInADuelLeavesAndReturnsToTheSeat(t *testing.T) {
	p := newParty(t)
	ann, bob, cy := p.add("Ann", "--rooms"), p.add("Bob", "--rooms"), p.add("Cy", "--rooms")
	code := ann.create("duel", "")
	bob.enterCode(code, "Join")
	bob.click("Ready")
	ann.click("Ready")
	anns, bobs := matchOf[*duelMatch](ann), matchOf[*duelMatch](bob)
	cy.enterCode(code, "Watch")
	cys := matchOf[*duelMatch](cy)
	p.until("all see the duel", func() bool { return anns.player != nil && bobs.player != nil && cys.player != nil })

	bob.hit("Enter")
	bob.send(controls.Frame{Typed: "p", Buttons: controls.Buttons{Pressed: []controls.Key{"P"}}})
	bob.hit("Enter")
	chat := &sceneOf[*roomMatch](cy).chat
	p.until("Cy sees the line", func() bool { return len(chat.recent) == 1 })
	later := anns.session.Tick() + 30
	p.until("the letter has not paused the duel", func() bool { return anns.session.Tick() > later })

	bob.hit("Escape", "ArrowRight", "Enter")
	bob.departures.Wait()
	bob.chooseRow("rooms", 0)
	bob.click("Return to your seat")
	bobs = matchOf[*duelMatch](bob)
	p.until("Bob plays again", func() bool { return len(bobs.people) == 1 })
}

func TestARoomWithoutTheServerThatTheGameNeedsIsExplained(t *testing.T) {
	p := newParty(t)
	other := lobbytest.Enter(t, lobby.Config{Server: p.server, Game: turf.Game.Name, Version: turf.Game.Version})
	ann := p.add("Ann", "--rooms")
	ann.enterCode(other.State().Code, "Join")
	if problem := sceneOf[*browser](ann).problem; problem != words.Error(lobby.ErrVersion) {
		t.Errorf("Ann reads %q", problem)
	}
}

func serveTurf(ctx context.Context, m *lobby.Match) (lobby.Result, error) {
	var config session.Config[turf.State, turf.Input]
	lobby.Configure(&config, m.Connection)
	server, err := hosted.Serve(turf.Game, config, hosted.ServerOptions{})
	if err != nil {
		return lobby.Result{}, err
	}
	defer func() { _ = server.Close() }()
	for err == nil && ctx.Err() == nil {
		err = server.Update(<-time.After(5 * time.Millisecond))
	}
	return lobby.Result{}, err
}

func TestTheOwnersBotsPlayTurfOnADedicatedServer(t *testing.T) {
	p := newParty(t)
	registered, stopped := make(chan bool, 2), make(chan error)
	worker := lobby.Worker{
		Server: p.server, Secret: lobbytest.WorkerSecret, Spool: t.TempDir(), Serve: serveTurf,
		Games:        []lobby.Game{{Name: turf.Game.Name, Version: turf.Game.Version, Netcode: lobby.Hosted}},
		OnRegistered: func(is bool) { registered <- is },
	}
	go func() { stopped <- worker.Run(t.Context()) }()
	t.Cleanup(func() { testkit.OK(t, <-stopped) })
	<-registered

	ann := p.add("Ann", "--rooms")
	ann.browser.wishes.dedicated = true
	ann.create("turf", "3")
	ann.click("All vacant seats", "Give to a bot", "Ready")
	m := matchOf[*turfMatch](ann)
	p.until("both bots have painted", func() bool {
		return m.session.Started() && m.session.State().Players[1].Cells > 2 && m.session.State().Players[2].Cells > 2
	})
	if m.serves() {
		t.Error("the owner serves")
	}
}
