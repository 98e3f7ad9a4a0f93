package capture

import (
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
)

// Rehash is schema.Rehash for a snapshot. The hash is the one that a simulation has once it has loaded the snapshot.
func Rehash(state *schema.Description, saved []byte) (schema.Rehashed, error) {
	h, encoded, err := snapshot.Parse(saved)
	if err != nil {
		return schema.Rehashed{}, err
	}
	r, err := schema.Rehash(state, encoded)
	clock := uint64(h.Tick) << 1
	if h.Ended {
		clock |= 1
	}
	r.Hash ^= Inputs{Present: h.Present}.clockHash(clock)
	return r, err
}
