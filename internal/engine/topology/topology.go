// Package topology describes a player's links in a mesh, for the parts that work on them without knowing the mesh.
package topology

import (
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/peer"
)

// Peer is the link to another member, and what has been measured on it.
type Peer struct {
	Member      *match.Member
	Link        *link.Link
	Via         peer.ID // the player that relays for it, or None
	Interrupted bool
	// Bystander says that the member is a joiner that may never take part in the present resync.
	Bystander bool

	Delay      int
	DelayKnown bool
	Ahead      float64
	AheadKnown bool
}
