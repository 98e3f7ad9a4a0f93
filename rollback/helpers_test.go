package rollback_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

type (
	tally  = arena.Tally
	player = arena.Peer[tally, uint16]
	setup  = arena.Setup[tally, uint16]
)

const ms = time.Millisecond

func mode(o rollback.Options) arena.Mode[tally, uint16] {
	return arena.With(rollback.New[tally, uint16], o)
}

func match(t testing.TB, seed uint64, o rollback.Options, l netsim.Link, owners ...peer.ID) *arena.Arena[tally, uint16] {
	return arena.NewTally(t, seed, mode(o), l, owners...)
}

func done(p *player) bool { return p.Done() }
