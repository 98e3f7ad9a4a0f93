package ice

import "time"

// A browser has no UDP sockets, so its path is a WebRTC data channel: SCTP over DTLS over ICE. QUIC's packets are the channel's
// messages. Both ends know the channel beforehand as stream 0, unordered and without retransmission, so nothing is negotiated but
// ICE's credentials and the DTLS certificates, which travel in the usual signals. The DTLS client is the native end, or of two
// browsers the one with the lower ID.
//
// Each end sends a heartbeat as soon as its channel is open, and then at intervals. A path counts as working only once something has
// come through it, since a QUIC handshake that began before the other end listened would back off.
const (
	channelStream  = 0
	sctpPort       = 5000
	heartbeatEvery = 250 * time.Millisecond
	// maxBuffered is how many bytes a channel may have on their way before it drops packets. QUIC has flow control of its own.
	maxBuffered = 256 << 10
)

// heartbeat is too short to be a packet of QUIC.
var heartbeat = []byte{0}
