package lobby_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

func TestLocalPlayersABotAndALatecomerPlayOneMatch(t *testing.T) {
	for _, netcode := range []lobby.Netcode{lobby.Rollback, lobby.Hosted} {
		t.Run(string(netcode), func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				config, _ := in.serve()
				config.Netcode, config.Seats = netcode, 6
				couch, latecomer := config, config
				couch.LocalPlayers, couch.Data, couch.Name = 2, "monk,thief", "Couch"
				latecomer.Identity = quicnet.NewIdentity()
				owner, guests, ctx := enter(t, config), enter(t, couch), t.Context()
				testkit.OK(t, errors.Join(owner.SetSeat(ctx, 3, lobby.Bot), owner.SetSeat(ctx, 4, lobby.Open), owner.Resize(ctx, 5), owner.Swap(ctx, 0, 2)))
				sees(t, guests, "the new seats", func(s lobby.State) bool { return s.Seats == 5 && s.Lineup[0].Holder == s.Self })
				testkit.OK(t, errors.Join(owner.SetReady(ctx, true), guests.SetReady(ctx, true)))

				first := wait(t, owner)
				one, two := play(t, first), play(t, wait(t, guests))
				run(t, "the start", []*player{one, two}, func() bool { return two.last > 20 })
				if !slices.Equal(one.LocalSeats(), []kernel.Seat{2, 3}) || !slices.Equal(two.LocalSeats(), []kernel.Seat{0, 1}) {
					t.Fatalf("the owner plays %v and the guests %v", one.LocalSeats(), two.LocalSeats())
				}
				for range 2 { // It comes, and after a restart comes again.
					c := arrive(t, latecomer, one, two)
					if !slices.Equal(c.Lineup, first.Lineup) || c.Lineup[1].Data != "monk,thief" || c.Lineup[3].Kind != lobby.Bot {
						t.Errorf("the latecomer has the lineup %+v and the owner %+v", c.Lineup, first.Lineup)
					}
					three := play(t, c)
					run(t, "its admission", []*player{one, two, three}, func() bool { return three.inputs > 30 })
					agree(t, one, two, three)
					if !slices.Equal(three.LocalSeats(), []kernel.Seat{4}) {
						t.Errorf("the latecomer plays %v", three.LocalSeats())
					}
					testkit.OK(t, errors.Join(three.Close(), c.Close()))
				}
			})
		})
	}
}

func TestASpectatorCannotClaimASeatThatTheRoomHasNotGivenIt(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		owner := enter(t, config)
		testkit.OK(t, errors.Join(owner.SetSeat(t.Context(), 1, lobby.Open), owner.SetReady(t.Context(), true)))
		one := play(t, wait(t, owner))
		config.Spectate = true
		c := arrive(t, config, one)
		c.Claim = []kernel.Seat{1}
		rogue := play(t, c)
		var err error
		run(t, "the refusal", []*player{one}, func() bool {
			err = rogue.Update(time.Now())
			return err != nil
		})
		if !errors.Is(err, session.ErrRemoved) {
			t.Errorf("got %v", err)
		}
	})
}

func TestABanEndsASpectatorsFeedAndKeepsItOut(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		c := connect(t, config, config)
		one, two := play(t, c[0]), play(t, c[1])
		config.Spectate, config.Identity = true, quicnet.NewIdentity()
		watching := arrive(t, config, one, two)
		watcher := play(t, watching)
		agree(t, one, two, watcher)

		testkit.WantError(t, c[1].Room.Ban(t.Context(), config.Identity.Fingerprint()), "only the room's owner")
		testkit.OK(t, c[0].Room.Ban(t.Context(), config.Identity.Fingerprint()))
		bannedAt := one.last
		run(t, "two seconds", []*player{one, two, watcher}, func() bool { return one.last > bannedAt+120 })
		if watcher.last > bannedAt+20 || !errors.Is(watching.Room.State().Err, lobby.ErrKicked) {
			t.Errorf("banned on tick %d, it has seen %d, and was told %v", bannedAt, watcher.last, watching.Room.State().Err)
		}
		if !watching.Room.State().Out || c[1].Room.State().Out {
			t.Error("the banned member is not the only one that is out")
		}
		if _, err := lobby.Join(bounded(t), config); !errors.Is(err, lobby.ErrKicked) {
			t.Errorf("it came again with %v", err)
		}
	})
}

func TestARoomRefusesAtOnceASizeThatItsNetcodeCannotPlay(t *testing.T) {
	for netcode, most := range map[lobby.Netcode]int{"": 32, lobby.Rollback: 8, lobby.Lockstep: 16, lobby.Hosted: 200, lobby.Replica: 200} {
		config, _ := serve(t, server.Options{})
		config.Netcode, config.Seats = netcode, most+1
		_, err := lobby.Enter(bounded(t), config)
		want := fmt.Sprintf("1 to %d seats, not %d", most, most+1)
		testkit.WantError(t, err, want)
		config.Seats = most
		testkit.WantError(t, enter(t, config).Resize(t.Context(), most+1), want)
	}
}

func TestChatReachesEveryMemberAsText(t *testing.T) {
	config, _ := serve(t, server.Options{})
	ann, eve := config, config
	ann.Name, eve.Spectate = "Ann", true
	speaker, listener := enter(t, ann), enter(t, eve)
	testkit.WantError(t, speaker.Say(t.Context(), "\x1b[2J"), "without control characters")
	testkit.OK(t, speaker.Say(t.Context(), "<b>gl hf</b> 🙂"))
	for _, room := range []*lobby.Room{speaker, listener} {
		chat := sees(t, room, "the line", func(s lobby.State) bool { return len(s.Chat) > 0 }).Chat
		if len(chat) != 1 || chat[0].Name != "Ann" || chat[0].From != 1 || chat[0].Text != "<b>gl hf</b> 🙂" {
			t.Errorf("the chat is %+v", chat)
		}
	}
}

func TestThePingIsMeasuredBeforeTheStartBetweenThoseWhoAgreeToThat(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		config.Seats, in.delay = 3, 20*time.Millisecond
		shy := config.On(in.home("full-cone"))
		config.MeasurePing = true
		rooms := []*lobby.Room{enter(t, config.On(in.home("full-cone"))), enter(t, config.On(in.home("full-cone"))), enter(t, shy)}
		time.Sleep(5 * time.Second)
		members := rooms[0].State().Members
		if ping := members[1].Ping; !members[1].Measured || ping < 80*time.Millisecond || ping > 130*time.Millisecond {
			t.Errorf("over two lines of 20 ms each way the ping is %v (measured: %v)", ping, members[1].Measured)
		}
		if members[2].Measured || members[2].Ping == 0 {
			t.Errorf("the member that hides its address shows as %+v", members[2])
		}
		var players []*player
		for _, room := range rooms {
			testkit.OK(t, room.SetReady(t.Context(), true))
		}
		for _, room := range rooms {
			players = append(players, play(t, wait(t, room)))
		}
		agree(t, players...)
	})
}

func TestTheListShowsThePublicRoomsThatPassAFilter(t *testing.T) {
	config, _ := serve(t, server.Options{})
	open := func(code string, change func(*lobby.Config)) *lobby.Room {
		c := config
		c.Room, c.Name, c.Listing = code, "Ann", lobby.Listing{Public: true, Title: "Room " + code, Tags: map[string]string{"map": "dune"}}
		change(&c)
		return enter(t, c)
	}
	open("A", func(c *lobby.Config) { c.Region = "eu" })
	open("B", func(c *lobby.Config) { c.Password, c.Seats = "sesame", 4 })
	open("C", func(c *lobby.Config) { c.Listing.Tags = map[string]string{"map": "pit"} })
	open("OLD", func(c *lobby.Config) { c.Version = "0" })
	open("OTHER", func(c *lobby.Config) { c.Game = "chess" })
	hidden := open("HIDDEN", func(*lobby.Config) {})
	testkit.OK(t, hidden.SetListing(t.Context(), lobby.Listing{}))
	sees(t, hidden, "the listing", func(s lobby.State) bool { return !s.Listing.Public })
	running := open("D", func(*lobby.Config) {})
	testkit.OK(t, running.Start(t.Context()))
	wait(t, running)

	for want, filter := range map[string]lobby.Filter{
		"[A B C D] false": {},
		"[A] false":       {Region: "eu"},
		"[A C D] false":   {Unlocked: true},
		"[A B C] false":   {Waiting: true},
		"[B] false":       {Vacancies: 2},
		"[A B D] false":   {Tags: map[string]string{"map": "dune"}},
		"[C] false":       {Title: "room c"},
		"[B C] true":      {After: "a", Limit: 2},
	} {
		rooms, more, err := lobby.List(bounded(t), config, filter)
		testkit.OK(t, err)
		var codes []string
		for _, room := range rooms {
			codes = append(codes, room.Code)
			if room.Code == "B" && (!room.Locked || room.Owner != "Ann" || room.Taken != 1 || room.Vacancies != 3) {
				t.Errorf("room B shows as %+v", room)
			}
		}
		if got := fmt.Sprint(codes, more); got != want {
			t.Errorf("%+v lists %s, want %s", filter, got, want)
		}
	}
	config.Room = "B"
	if _, err := lobby.Enter(bounded(t), config); !errors.Is(err, lobby.ErrPassword) {
		t.Errorf("without the password: %v", err)
	}
}

func TestTheServersHookGivesAnAccountAndARating(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		ratings := map[string]int{"ann": 1000, "bob": 1050, "pro": 2500}
		var asked atomic.Int32
		in.options.Authenticate = func(_ context.Context, login server.Login) (server.Account, error) {
			asked.Add(1)
			switch rating, known := ratings[login.Ticket]; {
			case login.Ticket == "boom":
				panic("the database password is hunter2")
			case !known:
				return server.Account{}, fmt.Errorf("%w: the ticket has expired", server.ErrDenied)
			default:
				return server.Account{ID: "id-" + login.Ticket, Rating: rating, Name: login.Ticket + "\n"}, nil
			}
		}
		config, _ := in.serve()
		as := func(ticket string) lobby.Config {
			c := config
			c.Room, c.Quick, c.Name = "", &lobby.Quick{Rating: 1000}, "Forged"
			c.Ticket = func(context.Context) (string, error) { return ticket, nil }
			return c
		}
		_, err := lobby.Join(bounded(t), as("stale"))
		if testkit.WantError(t, err, "the ticket has expired"); !errors.Is(err, lobby.ErrTicket) {
			t.Errorf("got %v", err)
		}
		if _, err := lobby.Join(bounded(t), as("boom")); !errors.Is(err, lobby.ErrServer) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with a hook that panics: %v", err)
		}
		smurf, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		go func() { _, _ = lobby.Join(smurf, as("pro")) }()
		time.Sleep(time.Second)
		c := joinAll(t, as("ann"), as("bob"))
		for _, m := range c[0].Room.State().Members {
			if m.Account != "id-"+m.Name || m.Rating != ratings[m.Name] || m.Name == "pro" {
				t.Errorf("a member is %+v", m)
			}
		}
		if who := c[0].Transport.(peer.Identifier).Identify(c[1].Transport.Self()); who.Key != "account id-bob" {
			t.Errorf("a saved game would know Bob as %+v", who)
		}
		before, generation := asked.Load(), c[0].Room.Generation()
		c[0].Room.HangUp()
		testkit.Eventually(t, "its return", func() bool { return c[0].Room.Generation() > generation })
		if asked.Load() != before {
			t.Error("a lost connection cost a ticket")
		}
	})
}
