package packet

// The first byte of a message on a link's bulk channel says what it is. The values are part of the protocol.
const (
	BulkHashes   byte = iota + 1 // of a resync
	BulkState                    // of a resync
	BulkFinished                 // of a resync
	BulkStart                    // of a feed
	BulkSnapshot                 // of a feed
	BulkBatch                    // of a feed
	BulkLedger                   // of a star
	BulkRepair                   // of a star
	BulkPiece                    // of a star
	BulkCore                     // of a replica
	BulkCoreEnd                  // of a replica
	BulkOffer                    // of a difference between two states
	BulkWant                     // of a difference between two states
	BulkParts                    // of a difference between two states
	BulkPages                    // of a replica
)
