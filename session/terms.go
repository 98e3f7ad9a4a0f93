package session

import (
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/seating"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
)

// termsOf returns all that the peers of a match must agree on.
func termsOf[S, I any](g kernel.Game[S, I], c *Config[S, I], sim *kernel.Sim[S, I], p policy.Policy) (handshake.Terms, error) {
	terms, err := gameTerms(g, p)
	if err != nil {
		return terms, err
	}
	if c.Reunite {
		terms.Reunite = 1
	}
	stateType, _ := schema.For[S]() // gameTerms has checked it.
	m := sim.Match()
	terms.Seats, terms.Seed = uint64(m.Seats), m.Seed
	terms.Options = xxhash.Sum64(m.Options)
	terms.Owners = seating.Digest(c.Owners)
	terms.MaxInput, terms.Budget = uint64(c.MaxInput), uint64(c.Budget)
	terms.Repairs = uint64(c.Repairs)
	if !p.Hosted { // A server's clients can do nothing that a rule forbids, so they need not agree on any.
		terms.Rules = handshake.Rules(c.Rules)
	}
	terms.Start, terms.First = uint64(sim.Tick()), sim.Hash()
	terms.Const = stateType.ConstHash(sim.State())
	return terms, nil
}

// gameTerms returns the terms that do not depend on the match.
func gameTerms[S, I any](g kernel.Game[S, I], p policy.Policy) (handshake.Terms, error) {
	stateType, stateErr := schema.For[S]()
	inputType, inputErr := schema.For[I]()
	if err := errors.Join(stateErr, inputErr); err != nil {
		return handshake.Terms{}, err
	}
	terms := handshake.Terms{
		Protocol: handshake.Protocol,
		Game:     g.Name,
		Version:  g.Version,
		Mode:     p.Name,
		TickRate: uint64(g.TickRate),
		State:    stateType.Description().Hash(),
		Input:    inputType.Description().Hash(),
	}
	if p.Hosted {
		once := inputType.Once()
		terms.Tags = once.Digest() ^ p.Tags
	}
	return terms, nil
}
