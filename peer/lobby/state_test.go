package lobby

import (
	"testing"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

func TestStageDoesNotFallBackJustBeforeTheStart(t *testing.T) {
	r := Room{room: protocol.Room{Code: "A", Head: protocol.Head{Phase: protocol.Running}}}
	if stage := r.State().Stage; stage != Connecting {
		t.Errorf("a room that is running is %v", stage)
	}
}
