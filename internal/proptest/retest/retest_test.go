package retest

import (
	"slices"
	"strings"
	"testing"
)

func TestChildGetsOnlyTheArgumentsThatCannotHarmTheParent(t *testing.T) {
	given := "-test.v -test.run Other -test.coverprofile=c.out -test.short=true -maps big --test.count 3 extra"
	if got := inherited(strings.Fields(given)); !slices.Equal(got, []string{"-test.short=true", "-maps", "big", "extra"}) {
		t.Errorf("got %q", got)
	}
}

func TestStackNamesTheTest(t *testing.T) {
	for want, stack := range map[string]string{
		"TestGame":    "example.com/a%2eb/game.TestHelper(0x1)\n\tf_test.go:1\nexample.com/a%2eb/game_test.TestGame.func1(0x1)\n\tf_test.go:2\n",
		"ExampleGame": "game.ExampleGame()\n\tf_test.go:1\ngame.TestMain(0x1)\n\tf_test.go:2\n",
		"TestMain":    "game.TestMain(0x1)\n\tf_test.go:2\n",
		"":            "testing/synctest.Test(0x1)\n\tf.go:1\ngame.(*Suite).TestOne(0x1)\n\tf_test.go:2\n",
	} {
		if got := outermostTest(stack); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
