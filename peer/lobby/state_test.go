package lobby

import (
	"testing"

	"github.com/isotick/isotick/internal/signal"
)

func TestStageDoesNotFallBackJustBeforeTheStart(t *testing.T) {
	r := Room{room: signal.Room{Code: "A", Phase: signal.Running}}
	if stage := r.State().Stage; stage != Connecting {
		t.Errorf("a room that is running is %v", stage)
	}
}
