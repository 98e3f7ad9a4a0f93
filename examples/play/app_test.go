//go:build !js

package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/duel/online"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/forfeit"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/saves"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

const frameTime = time.Second / 60

// desk runs the program without a window, on a virtual clock.
type desk struct {
	*app
	t *testing.T
}

// newDesk keeps the program's files in a folder, which a later desk may share.
func newDesk(t *testing.T, folder, args string) desk {
	files := []string{"--mute", "--seed", "1", "--record", filepath.Join(folder, "last.replay"), "--save", filepath.Join(folder, "save")}
	settings := testkit.Must(setup.Parse(append(files, strings.Fields(args)...), io.Discard))
	d := desk{testkit.Must(newApp(settings, quicnet.NewIdentity(), nil)), t}
	t.Cleanup(d.close)
	return d
}

func (d desk) frame(f controls.Frame) {
	d.now = d.now.Add(frameTime)
	f.Seconds = frameTime.Seconds()
	d.step(&f)
}

func (d desk) pass(frames int) {
	for range frames {
		d.frame(controls.Frame{})
	}
}

func (d desk) press(keys ...controls.Key) {
	for _, key := range keys {
		d.frame(controls.Frame{Buttons: controls.Buttons{Pressed: []controls.Key{key}}})
	}
}

func (d desk) wantMenu() {
	d.t.Helper()
	if d.scene != d.menu || d.menu.problem != "" {
		d.t.Fatalf("the scene is a %T, and the problem %q", d.scene, d.menu.problem)
	}
}

type (
	duelMatch     = match[duel.State, duel.Input]
	duelReplay    = replay[duel.State, duel.Input]
	skirmishMatch = match[skirmish.State, skirmish.Input]
)

func TestEscapeAsksFirstAndHoldsAnOfflineMatch(t *testing.T) {
	d := newDesk(t, t.TempDir(), "--mode bot")
	m := d.scene.(*duelMatch)
	d.pass(30)
	d.press("Escape")
	asked := m.session.Tick()
	d.press("P") // the match gets no keys behind the question
	d.pass(30)
	if !d.asking() || m.session.Tick() != asked {
		t.Fatalf("asking is %v, and %d ticks have run", d.asking(), m.session.Tick()-asked)
	}
	d.press("Enter")
	d.pass(30)
	if d.asking() || m.session.Tick() == asked {
		t.Fatal("the match does not go on")
	}
	d.press("P", "Escape", "Escape")
	if !m.session.Paused() {
		t.Error("the question has ended the player's own pause")
	}
	d.press("Escape", "ArrowRight", "Enter")
	d.wantMenu()
	if d.quit {
		t.Error("the program quits")
	}
}

func TestClosingTheWindowAsksOnlyDuringAMatch(t *testing.T) {
	closeWindow := func(d desk) { d.frame(controls.Frame{Closing: true}) }
	for name, c := range map[string]struct {
		args  string
		then  func(desk)
		quits bool
	}{
		"in the menu":   {"", func(desk) {}, true},
		"in training":   {"--mode training", func(desk) {}, true},
		"and staying":   {"--mode bot", func(d desk) { d.press("Escape") }, false},
		"and leaving":   {"--mode bot", func(d desk) { d.press("ArrowRight", "Enter") }, true},
		"twice":         {"--mode bot", closeWindow, true},
		"during a hunt": {"--game hunt --seats 2", func(desk) {}, false},
	} {
		d := newDesk(t, t.TempDir(), c.args)
		d.pass(60)
		closeWindow(d)
		c.then(d)
		if d.quit != c.quits {
			t.Errorf("%s: quit is %v", name, d.quit)
		}
	}
}

func TestAnUnpluggedGamepadPausesAnOfflineMatch(t *testing.T) {
	d := newDesk(t, t.TempDir(), "--mode local")
	d.pass(5)
	d.frame(controls.Frame{Unplugged: true})
	if !d.scene.(*duelMatch).session.Paused() {
		t.Error("the match runs on")
	}
}

func TestASavedSkirmishGoesOnInThePlayersSeat(t *testing.T) {
	folder := t.TempDir()
	d := newDesk(t, folder, "--game skirmish --seats 3 --units 9")
	before := d.scene.(*skirmishMatch)
	d.pass(60)
	d.press("Escape", "ArrowRight", "Enter")
	d.wantMenu()

	// The same game, as the player in another seat would have saved it online.
	saved := testkit.Must(saves.Read(skirmish.Game, d.settings.Save))
	testkit.OK(t, saves.Write(d.settings.Save, saved.Snapshot, 2))
	after := newDesk(t, folder, "--resume").scene.(*skirmishMatch)
	if after.session.Tick() == 0 || after.session.Hash() != before.session.Hash() {
		t.Errorf("it goes on from tick %d, and was saved on %d", after.session.Tick(), before.session.Tick())
	}
	if !slices.Equal(after.labels, []string{"Bot 1", "Bot 2", "Player 3"}) {
		t.Errorf("the seats are %q", after.labels)
	}
}

func TestAPlayerWhoseGameCannotBeSavedStays(t *testing.T) {
	d := newDesk(t, t.TempDir(), "--game skirmish --units 2")
	m := d.scene.(*skirmishMatch)
	testkit.OK(t, os.Mkdir(d.settings.Save, 0o750))
	d.press("Escape", "ArrowRight", "Enter")
	if news := m.overlay.news.Lines(); d.scene != m || !slices.Contains(news, "The game could not be saved.") {
		t.Errorf("the scene is a %T, with the news %q", d.scene, news)
	}
}

func TestTheMenuExplainsAFailure(t *testing.T) {
	d := newDesk(t, t.TempDir(), "")
	d.press("ArrowUp", "ArrowUp", "Enter")
	if want := "There is no replay yet. Play a match first."; d.menu.problem != want {
		t.Errorf("got %q, want %q", d.menu.problem, want)
	}
}

func TestAReplayHasItsListingAndCanBeTakenOver(t *testing.T) {
	d := newDesk(t, t.TempDir(), "--mode bot")
	for m := d.scene.(*duelMatch); m.result == ""; {
		d.pass(1)
	}
	d.press("Enter")
	d.wantMenu()

	testkit.OK(t, d.watchLast())
	r := d.scene.(*duelReplay)
	if l := r.info.Listing; r.players != "Player 1 against Bot 2" || l.Result != "Bot 2 wins" || l.Date.IsZero() {
		t.Errorf("the listing is %+v", l)
	}
	testkit.OK(t, r.seek(r.info.End+1))
	d.press("T")
	if d.scene != r {
		t.Fatalf("a takeover after the end has led to a %T", d.scene)
	}
	d.press("Space", "Space") // from the start again, and pause
	paused := r.player.Tick()
	d.press("BracketRight", "Comma", "Comma", "Period", "T")
	taken := d.scene.(*trainingScene).training.Match()
	if want := paused + 5*duel.TickRate - 1; taken.Tick() != want {
		t.Fatalf("the takeover is on tick %d, want %d", taken.Tick(), want)
	}
	d.press("P")
	d.pass(int(r.info.End))
	if taken.Hash() != r.info.Hash {
		t.Error("the dummy has not played as it was recorded")
	}
}

func TestAForfeitEndsAnOnlineDuelAndIsRecorded(t *testing.T) {
	network := netsim.New(1, netsim.Link{Latency: 20 * time.Millisecond})
	enter := func(id peer.ID) (desk, *duelMatch) {
		d := newDesk(t, t.TempDir(), "")
		m := &duelMatch{app: d.app, game: duelGame, link: io.NopCloser(nil), refereed: true}
		m.roster = roster.Roster{Self: id, Chosen: map[peer.ID]string{1: "Ann", 2: "Bob"}}
		testkit.OK(t, m.open(session.Config[duel.State, duel.Input]{
			Match: duel.Options{}.Match(1), Owners: []peer.ID{2, 1}, Transport: network.Endpoint(id), Input: m.input,
		}, duelGame.session))
		return d, m
	}
	ann, anns := enter(1)
	bob, bobs := enter(2)
	pass := func(d time.Duration) {
		for range d / frameTime {
			network.Advance(frameTime)
			ann.pass(1)
			bob.pass(1)
		}
	}
	pass(time.Second)
	for range 2*online.Rules.Pauses + 1 {
		bob.press("P")
		pass(time.Second)
	}
	if anns.session.Paused() || !slices.Contains(bobs.overlay.news.Lines(), words.NoPausesLeft) {
		t.Error("Bob's pauses are not rationed")
	}

	bob.press("Escape", "ArrowRight", "Enter")
	pass(time.Second)
	if news := anns.overlay.news.Lines(); !slices.Equal(news, []string{"Bob has left the match."}) {
		t.Errorf("Ann's news is %q", news)
	}
	pass(forfeit.DuelGrace)
	ann.press("Escape")
	ann.wantMenu()
	testkit.OK(t, ann.watchLast())
	if got := ann.scene.(*duelReplay).info.Listing.Result; got != "Ann wins by forfeit" {
		t.Errorf("the result is %q", got)
	}
}
