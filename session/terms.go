package session

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/handshake"
	"github.com/isotick/isotick/internal/policy"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
)

func termsOf[S, I any](g kernel.Game[S, I], c *Config[S, I], sim *kernel.Sim[S, I], p policy.Policy) (handshake.Terms, error) {
	stateType, stateErr := schema.For[S]()
	inputType, inputErr := schema.For[I]()
	if err := errors.Join(stateErr, inputErr); err != nil {
		return handshake.Terms{}, err
	}
	var owners []byte
	for _, id := range c.Owners {
		owners = binary.LittleEndian.AppendUint16(owners, uint16(id))
	}
	m := sim.Match()
	return handshake.Terms{
		Protocol: handshake.Protocol, Game: g.Name, Version: g.Version, Mode: p.Name, TickRate: uint64(g.TickRate),
		State: stateType.Description().Hash(), Input: inputType.Description().Hash(),
		Seats: uint64(m.Seats), Seed: m.Seed, Options: xxhash.Sum64(m.Options), Owners: xxhash.Sum64(owners),
		MaxInput: uint64(c.MaxInput), Budget: uint64(c.Budget), Repairs: uint64(c.Repairs),
		Start: uint64(sim.Tick()), Const: stateType.ConstHash(sim.State()), First: sim.Hash(),
	}, nil
}
