package control

// provisionalGeneration is odd, as that of a slot in use is. A server would reach it after 2^31 entities in one slot.
const provisionalGeneration = 1<<32 - 1

// Adds watches the calls to Add on one kernel.Table.
type Adds struct {
	// Of is the table's own list of generations. A table that the game has assigned from that one is not watched.
	Of *[]uint32
	// Provisional is for a client's prediction, to which a free slot may be one that holds an entity it cannot see. Each new
	// entity then gets a slot past all the others, and an ID that finds nothing on the server.
	Provisional bool
	// IDs holds the new entities, in order.
	IDs []uint64
}

// Note is told of each slot that Add has filled.
func (a *Adds) Note(slot int, generation *uint32) {
	if a.Provisional {
		*generation = provisionalGeneration
	}
	a.IDs = append(a.IDs, uint64(*generation)<<32|uint64(slot))
}
