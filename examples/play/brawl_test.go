//go:build !js

package main

import (
	"testing"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/internal/testing/testkit"
)

type brawlMatch = match[brawl.State, brawl.Input]

func TestTwoShareAKeyboardInABrawlAndWatchItsReplay(t *testing.T) {
	d := newDesk(t, t.TempDir(), "--game brawl --mode local")
	m := d.scene.(*brawlMatch)
	for i := 0; m.result == "" && i < 30*brawl.TickRate; i++ {
		d.frame(controls.Frame{Buttons: controls.Buttons{Held: []controls.Key{"ArrowRight"}}})
	}
	if m.result != "Player 1 wins" {
		t.Fatalf("the second player has run off the stage, and the result is %q", m.result)
	}
	d.press("Enter")
	testkit.OK(t, d.watchLast())
	r := d.scene.(*replay[brawl.State, brawl.Input])
	testkit.OK(t, r.seek(r.info.End+1))
	if s := r.player.State(); s.Fighters[0].Stocks != 3 || s.Fighters[1].Stocks != 0 {
		t.Errorf("at the end of the replay %s", s.Summary())
	}
}

func TestTwoPlayABrawlInARoom(t *testing.T) {
	p := newParty(t)
	ann, bob := p.add("Ann", "--rooms"), p.add("Bob", "--rooms")
	bob.enterCode(ann.create("brawl", "2"), "Join")
	bob.click("Ready")
	ann.click("Ready")
	anns, bobs := matchOf[*brawlMatch](ann), matchOf[*brawlMatch](bob)
	p.until("both see the brawl", func() bool { return anns.player != nil && bobs.player != nil })
	p.until("Ann sees Bob turn round", func() bool {
		bob.send(controls.Frame{Buttons: controls.Buttons{Held: []controls.Key{"D"}}})
		return anns.session.State().Fighters[1].Facing == 1
	})
}
