package browser_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/netns"
	"github.com/isotick/isotick/internal/testing/testkit"
)

var near = netns.Link{Delay: 5 * time.Millisecond}

// wantPlayedThrough checks that the seats' own inputs were played on nearly every one of the ticks.
func wantPlayedThrough(t *testing.T, witness player, ticks int, seats ...int) {
	t.Helper()
	for _, seat := range seats {
		steps := testkit.Must(strconv.Atoi(witness.says("steps of seat " + strconv.Itoa(seat))))
		if steps < ticks*3/4 {
			t.Errorf("seat %d has played %d of %d ticks", seat, steps, ticks)
		}
	}
}

func TestABrowserAndTwoKindsOfCPUEndOnOneHash(t *testing.T) {
	w := newWorld(t)
	emulated := w.emulated(w.home(near), "-seats=3")
	emulated.says("waiting")
	native := w.native(w.home(near))
	browser := w.browser(w.home(near), "")
	wantHash(t, native, emulated, browser)
	wantPlayedThrough(t, browser, 120, 0, 1, 2)
}

func TestABrowserPlaysANativePeerDirectly(t *testing.T) {
	w := newWorld(t, "--no-websocket-relay")
	native, browser := w.native(w.home(near)), w.browser(w.home(near), "")
	wantSaid(t, "path", "direct", native, browser)
	wantHash(t, native, browser)
	wantPlayedThrough(t, native, 120, 0, 1)
	wantSaid(t, "closed", "true", native, browser)
}

func TestTwoBrowsersPlayInLockstep(t *testing.T) {
	w := newWorld(t, "--no-websocket-relay")
	one, two := w.browser(w.home(near), "", "-netcode=lockstep"), w.browser(w.home(near), "", "-netcode=lockstep")
	wantSaid(t, "path", "direct", one, two)
	wantHash(t, one, two)
}

func TestABrowserPlaysThroughTURNAlone(t *testing.T) {
	w := newWorld(t, "--no-websocket-relay")
	native, browser := w.native(w.home(near), "-relay-only"), w.browser(w.home(near), "", "-relay-only")
	wantSaid(t, "path", "relay", native, browser)
	wantHash(t, native, browser)
}

func TestPlayersWithoutUDPPlayThroughTheWebSocketRelay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	office, school := w.home(near), w.home(near)
	office.Drop("meta l4proto udp")
	school.Drop("meta l4proto udp")
	native, browser := w.native(office), w.browser(school, "")
	wantSaid(t, "path", "websocket", native, browser)
	wantHash(t, native, browser)
	wantPlayedThrough(t, native, 120, 0, 1)
}

func TestABrowserWithoutWebRTCPlaysOnALobbyWithoutUDP(t *testing.T) {
	w := newWorld(t, "--no-relay")
	native, browser := w.native(w.home(near)), w.browser(w.home(near), "no WebRTC")
	wantSaid(t, "path", "websocket", native, browser)
	wantHash(t, native, browser)
}

func TestAReloadReturnsToTheSeat(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	native := w.native(w.home(near), "-ticks=300")
	native.says("waiting")
	browser := w.browser(w.home(near), "reload", "-ticks=300")
	browser.Await("late: true")
	wantHash(t, native, browser)
	if steps := testkit.Must(strconv.Atoi(native.says("steps of seat 1"))); steps < 120 {
		t.Errorf("the browser has played %d ticks, of which 60 before the reload", steps)
	}
}

// A hidden tab's own timers run once a second, but the packets of a visible opponent would wake it too. So both are hidden.
func TestHiddenTabsKeepPlaying(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	args := []string{"-netcode=lockstep", "-ticks=600"}
	one, two := w.browser(w.home(near), "hide", args...), w.browser(w.home(near), "hide", args...)
	wantHash(t, one, two)
	wantSaid(t, "ended while", "hidden", one, two)
	wantPlayedThrough(t, one, 600, 0, 1)
	if runs := testkit.Must(strconv.Atoi(one.says("hidden timer runs"))); runs > 200 {
		t.Errorf("the page's own timer of 10 ms ran %d times, so the browser did not slow the hidden tab", runs)
	}
	if frames := testkit.Must(strconv.Atoi(one.says("frames"))); frames < 750 {
		t.Errorf("the hidden game had %d frames, and should have two for each of its 600 ticks", frames)
	}
}

func TestASecondTabIsASecondPlayer(t *testing.T) {
	internet := netns.New(t)
	machine := internet.Host(near, "192.168.1.2")
	w := startLobby(t, internet, machine, "127.0.0.1", "--allow-origin", "http://"+pageAddress)
	browser := w.browser(machine, "second tab")
	wantPlayedThrough(t, browser, 120, 0, 1)
	testkit.Eventually(t, "both tabs to end on one hash", func() bool { return strings.Count(browser.Output(), "hash: "+browser.says("hash")) == 2 })
}

func TestABrowserWatches(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	one := w.native(w.home(near), "-ticks=240")
	one.says("waiting")
	spectator := w.browser(w.home(near), "", "-ticks=240", "-spectate")
	spectator.says("waiting")
	wantHash(t, one, w.native(w.home(near), "-ticks=240"), spectator)
}

func TestABrowserIsAClientOfAMembersHostedMatch(t *testing.T) {
	w := newWorld(t)
	host := w.native(w.home(near), "-netcode=hosted")
	host.says("waiting")
	wantHash(t, host, w.browser(w.home(near), "", "-netcode=hosted"))
	wantPlayedThrough(t, host, 120, 1)
}

func TestADedicatedReplicaServerTakesABrowserAndAPlayerWithoutUDP(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	args := []string{"-netcode=replica", "-dedicated", "-seats=3"}
	worker := w.native(w.Host(netns.Link{}, "198.51.100.2"), "-netcode=replica", "-work-on=198.51.100.2")
	worker.says("registered")
	office := w.home(near)
	office.Drop("meta l4proto udp")
	plain, blocked, browser := w.native(w.home(near), args...), w.native(office, args...), w.browser(w.home(near), "", args...)
	wantSaid(t, "path", "direct", plain, browser)
	wantSaid(t, "path", "websocket", blocked)
	for _, client := range []player{plain, blocked, browser} {
		wantSaid(t, "state", worker.says("seen by seat "+client.says("seat")), client)
	}
	wantPlayedThrough(t, worker, 120, 0, 1, 2)
}

func TestAPageOfAnotherOriginIsToldOfTheFlag(t *testing.T) {
	internet := netns.New(t)
	w := startLobby(t, internet, internet.Host(netns.Link{}, "198.51.100.1"), "198.51.100.1")
	got := w.browser(w.home(near), "").Await("error: ")
	if want := "start it with --allow-origin http://" + pageAddress; !strings.Contains(got, want) {
		t.Errorf("the error is %s", got)
	}
}
