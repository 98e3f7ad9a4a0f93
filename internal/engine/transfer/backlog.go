package transfer

import "bytes"

// maxBacklog is how many bytes may wait for a load. Past that the load is finished at once.
const maxBacklog = 4 << 20

// Backlog holds the messages that follow a snapshot, for the few frames in which that is being loaded.
type Backlog struct {
	Messages [][]byte
	size     int
}

// Add keeps a copy of a message, and reports whether there is room for more.
func (b *Backlog) Add(message []byte) (hasRoom bool) {
	const overhead = 64 // so that empty messages are bounded too
	b.Messages = append(b.Messages, bytes.Clone(message))
	b.size += len(message) + overhead
	return b.size < maxBacklog
}
