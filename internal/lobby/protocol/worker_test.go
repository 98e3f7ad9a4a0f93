package protocol_test

import (
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

func TestARefusalListsOtherWaysOnlyIfWaitingCannotHelp(t *testing.T) {
	job := protocol.Job{Game: protocol.Game{Name: "vault", Version: "1", Netcode: "hosted"}, Region: "eu", Seats: 2}
	serving := func(region, name, version string, mode protocol.Netcode) protocol.Worker {
		return protocol.Worker{Region: region, Games: []protocol.Game{{Name: name, Version: version, Netcode: mode}}}
	}
	replicated := serving("", "vault", "1", "replica")
	for _, c := range []struct {
		workers []protocol.Worker
		want    string
	}{
		{nil, "try again later"},
		{[]protocol.Worker{serving("", "duel", "1", "hosted")}, "try again later"},
		{[]protocol.Worker{replicated, serving("eu", "vault", "1", "hosted")}, "try again later"},
		{[]protocol.Worker{replicated, serving("us", "vault", "1", "hosted")}, "has servers for vault 1 in replica;"},
		{[]protocol.Worker{serving("eu", "vault", "2", "hosted"), replicated, replicated}, "has servers for vault 1 in replica, vault 2 in hosted;"},
	} {
		err := job.Refusal(c.workers)
		if !strings.Contains(err.Message, c.want) {
			t.Errorf("with %v: got %v, want %q", c.workers, err, c.want)
		}
	}
}
