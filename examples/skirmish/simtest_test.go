package skirmish

import (
	"testing"

	"github.com/isotick/isotick/simtest"
)

func TestGameIsDeterministic(t *testing.T) { simtest.Check(t, Game) }
