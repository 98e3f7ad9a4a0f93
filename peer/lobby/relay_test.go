package lobby_test

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/vnet"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
)

func TestPlayersWithManyPrivateAddressesJoinQuickly(t *testing.T) {
	for _, addresses := range []byte{6, 40} {
		for nat, path := range map[string]lobby.Path{"port-restricted": lobby.Direct, "symmetric": lobby.Relay} {
			t.Run(fmt.Sprint(addresses, " ", path), func(t *testing.T) {
				virtual(t, func(t *testing.T, in *internet) {
					in.delay = 95 * time.Millisecond
					config, _ := in.serve()
					var configs []lobby.Config
					for range 2 {
						h := in.house(config, nat)
						for i := range addresses - 1 {
							testkit.OK(t, h.machine.AddAddress("eth0", h.private(3+i)))
						}
						configs = append(configs, h.config)
					}
					rooms := seat(t, configs...)
					began := time.Now()
					one, two := testkit.Must(rooms[0].Wait(bounded(t))), testkit.Must(rooms[1].Wait(bounded(t)))
					took := time.Since(began)
					t.Log("linked after", took)
					if took >= 5*time.Second {
						t.Error("that is too long")
					}
					talk(t, one, two, path)
				})
			})
		}
	}
}

func TestDirectPathsHoldNoAllocationUntilTheyFail(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		ports := in.countAllocations()
		config, _ := in.serve()
		config.Seats = 4
		var configs []lobby.Config
		for range config.Seats {
			configs = append(configs, config.On(in.home("port-restricted")))
		}
		c := connect(t, configs...)
		time.Sleep(time.Second)
		if open := ports.open.Load(); open != 0 {
			t.Errorf("%d allocations are open", open)
		}
		in.noDirect.Store(true)
		time.Sleep(4 * time.Second)
		talk(t, c[0], c[3], lobby.Relay)
		if open := ports.open.Load(); open != 6 {
			t.Errorf("6 relayed paths hold %d allocations", open)
		}
	})
}

// audience starts a match whose first player uses only the relay, and lets spectators enter.
func audience(t *testing.T, in *internet, size int) (hidden *house, players []*lobby.Connection, spectators []*lobby.Room) {
	in.options.Limits.Spectators = size
	config, _ := in.serve()
	hidden = in.house(config, "symmetric")
	hidden.config.RelayOnly = true
	hidden.config.Identity = quicnet.NewIdentity()
	players = connect(t, hidden.config, config)
	config.Spectate = true
	for range size {
		spectators = append(spectators, enter(t, config))
	}
	return hidden, players, spectators
}

func TestSpectatorsCostNoAllocationUntilTheyLink(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		ports := in.countAllocations()
		audience(t, in, 16)
		time.Sleep(2 * time.Second)
		if made := ports.made.Load(); made != 2 {
			t.Errorf("two players and their idle spectators made %d allocations", made)
		}
	})
}

func TestARelayedPlayerWithAnAudienceReturnsFromCrashes(t *testing.T) {
	sizes := map[int]int{16: 4}
	if testkit.Soak() {
		sizes[70] = 1
	}
	for size, restarts := range sizes {
		t.Run(fmt.Sprint(size, " spectators"), func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				ports := in.countAllocations()
				hidden, players, spectators := audience(t, in, size)
				var watcher *lobby.Connection
				for _, room := range spectators {
					watcher = testkit.Must(room.Wait(bounded(t)))
				}
				time.Sleep(time.Second)
				before := ports.made.Load()
				for range restarts {
					hidden.setOnline(false)
					testkit.OK(t, players[0].Close())
					hidden.setOnline(true)
					players[0] = arrive(t, hidden.config)
					talk(t, players[0], players[1], lobby.Relay)
				}
				if made := int(ports.made.Load() - before); made > 3*restarts {
					t.Errorf("%d restarts made %d allocations", restarts, made)
				}
				talk(t, watcher, players[0], lobby.Relay)
			})
		})
	}
}

func TestIdleSpectatorsGiveUpTheirShareOfAPlayersAllocations(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		ports := in.countAllocations()
		_, players, spectators := audience(t, in, 34)
		testkit.OK(t, players[1].Close())
		var linked []*lobby.Connection
		for _, room := range spectators {
			linked = append(linked, testkit.Must(room.Wait(bounded(t))))
		}
		time.Sleep(100 * time.Millisecond)
		if open := ports.open.Load(); open > 1+32 {
			t.Errorf("%d allocations are open", open)
		}
		talk(t, linked[0], players[0], lobby.Relay)
	})
}

// noUDP is a machine from which only the relay's own port can be reached.
type noUDP struct{ *vnet.Net }

func (noUDP) ListenUDP(string, *net.UDPAddr) (transport.UDPConn, error) { return nil, net.ErrClosed }

func TestAPlayerAllocatesForASpectatorOnlyIfNothingElseWorks(t *testing.T) {
	for _, blocked := range []bool{false, true} {
		t.Run(fmt.Sprint("blocked ", blocked), func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				ports := in.countAllocations()
				config, _ := in.serve()
				config.Seats = 1
				machine := in.home("symmetric")
				player, want := config.On(machine), int32(1)
				if blocked {
					player, want = config.On(noUDP{machine}), 2
				}
				c := connect(t, player)[0]
				config.Spectate = true
				talk(t, arrive(t, config.On(in.home("symmetric"))), c, lobby.Relay)
				if made := ports.made.Load(); made != want {
					t.Errorf("%d allocations were made, want %d", made, want)
				}
			})
		})
	}
}

// The server does not count answers against the rate, but earlier versions of it do.
func TestSpectatorsCannotPushAPlayerPastTheServersRate(t *testing.T) {
	for size, perSecond := range map[int]int{4: 50, 16: 5} {
		t.Run(fmt.Sprint(size, " spectators"), func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				const seconds = 8
				in.options.Limits.Rate = perSecond
				hidden, players, spectators := audience(t, in, size)
				room := players[0].Room
				generation := room.Generation()
				before := hidden.frames.Load()
				for attempt := range uint32(seconds * perSecond * 4 / 5) {
					for _, spectator := range spectators {
						testkit.OK(t, spectator.AskForAttempt(t.Context(), 1, generation, attempt+1))
					}
					time.Sleep(time.Second / time.Duration(perSecond*4/5))
				}
				sent := int(hidden.frames.Load() - before)
				t.Logf("the player sent %d messages in %d s", sent, seconds)
				if sent > seconds*perSecond || room.Generation() != generation {
					t.Errorf("it is past the rate, or was disconnected: %v", room.State().Err)
				}
				talk(t, players[0], players[1], lobby.Relay)
			})
		})
	}
}
