package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// hostPlan is a host whose flags and files have been checked. It has no socket yet.
type hostPlan struct {
	flags    *hostFlags
	game     Game
	self     peer.ID
	identity quicnet.Identity
	allowed  keyList // nil admits any key
	// ticket lacks the first server's address until that listens, unless this is a standby.
	ticket  quicnet.Ticket
	standby bool

	// A standby has neither of these.
	match kernel.Match
	saved savedMatch
}

func (t *tool) planHost(ctx context.Context, f *hostFlags) (p hostPlan, err error) {
	p = hostPlan{flags: f, standby: f.given("standby")}
	if p.standby {
		err = t.planStandby(&p)
	} else {
		err = t.planServer(ctx, &p)
	}
	if err != nil {
		return p, err
	}
	if err := f.checkReplication(p.game); err != nil {
		return p, err
	}
	// An empty name, as from an unset variable, must not leave the server open to all.
	switch {
	case f.keysFile != "":
		p.allowed, err = loadKeys(ctx, f.keysFile)
	case f.given("keys"):
		err = usageErrorf("--keys is empty; name a file, or leave the flag out to admit any key")
	}
	return p, cmp.Or(err, f.checkSave())
}

func (t *tool) planServer(ctx context.Context, p *hostPlan) (err error) {
	f := p.flags
	games, err := t.pickGames(f.game, f.version)
	if err != nil {
		return err
	}
	if f.given("resume") {
		err = t.planResume(ctx, p, games)
	} else {
		p.game = games[0]
		p.match, err = f.newMatch(ctx, p.game)
	}
	if err != nil {
		return err
	}
	if f.waitFor > p.match.Seats {
		return usageErrorf("--wait-for is %d, and the match has %d seats; wait for fewer", f.waitFor, p.match.Seats)
	}
	successors, err := f.parseSuccessors()
	if err != nil {
		return err
	}
	p.identity, err = loadIdentity(f.identity)
	if err != nil {
		return err
	}
	p.self = firstServer
	first := quicnet.Server{ID: p.self, Fingerprint: p.identity.Fingerprint()}
	p.ticket = quicnet.Ticket{Game: p.game.identity().name, Servers: slices.Insert(successors, 0, first)}
	switch {
	case f.tokenFile != "":
		p.ticket.Token, err = loadOrCreateToken(ctx, f.tokenFile)
	case f.given("token-file"):
		err = usageErrorf("--token-file is empty; name a file, or leave the flag out to admit anyone")
	}
	return err
}

func (t *tool) planStandby(p *hostPlan) (err error) {
	f := p.flags
	p.ticket, err = parseTicket("standby", f.standby, f.game)
	if err != nil {
		return err
	}
	games, err := t.pickGames(p.ticket.Game, f.version)
	if err != nil {
		return err
	}
	p.game = games[0]
	if !exists(f.identity) {
		return usageErrorf("--standby needs --identity with the key file whose fingerprint the server has in --successor")
	}
	p.identity, err = loadIdentity(f.identity)
	if err != nil {
		return err
	}
	key := p.identity.Fingerprint()
	place := slices.IndexFunc(p.ticket.Servers, func(s quicnet.Server) bool { return s.Fingerprint == key })
	if place < 1 {
		return usageErrorf("the key %v is no successor's in this ticket; start the server with --successor %[1]v@HOST:PORT", key)
	}
	own := p.ticket.Servers[place]
	p.self = own.ID
	// It listens where the clients will dial, but like any host it leaves loopback only when it is told to.
	if !f.given("listen") {
		if !isLoopback(own.Address) {
			return usageErrorf("clients will dial this standby at %s; say where to listen for that with --listen", own.Address)
		}
		f.listen = own.Address
	}
	return nil
}

// parseTicket reads the ticket of a flag, which must be for the game of --game if that is given.
func parseTicket(flag, text, game string) (quicnet.Ticket, error) {
	ticket, err := quicnet.ParseTicket(text)
	switch {
	case err != nil:
		return ticket, usageErrorf("--%s takes the line that the host command prints: %w", flag, err)
	case game != "" && game != ticket.Game:
		return ticket, usageErrorf("--game is %q, and the ticket is for %q; leave --game out", game, ticket.Game)
	}
	return ticket, nil
}
