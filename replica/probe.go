package replica

import (
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/scene"
)

// Through these, simtest reads a rule's events and what a client holds.
type (
	ruleProbe  = probe.Handle[probe.Rule]
	sceneProbe = probe.Handle[*scene.Scene]
)
