package duel

import (
	"testing"

	"github.com/isotick/isotick/simtest"
)

func TestProperties(t *testing.T) { simtest.Check(t, Game) }
