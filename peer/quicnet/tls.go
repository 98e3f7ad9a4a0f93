package quicnet

import (
	"crypto/ed25519"
	"crypto/tls"
	"errors"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/internal/identity"
)

// protocol names the layouts of wire.go in the TLS handshake. It changes when they do.
const protocol = "isotick/1"

// quietProtocol is the same, but with fewer keep-alives on the Bulk lane. The first release does not know it.
const quietProtocol = protocol + "+quiet"

// TLS alerts, as QUIC numbers them.
const (
	alertBadCertificate = quic.TransportErrorCode(0x100 + 42)
	alertNoProtocol     = quic.TransportErrorCode(0x100 + 120)
)

// tlsConfig serves either end. TLS proves that the other end holds its key, and accept says whether that key will do.
func tlsConfig(cert tls.Certificate, accept func(Fingerprint) error) *tls.Config {
	return &tls.Config{
		Certificates:           []tls.Certificate{cert},
		MinVersion:             tls.VersionTLS13,
		NextProtos:             []string{quietProtocol, protocol},
		ServerName:             "isotick",
		ClientAuth:             tls.RequireAnyClientCert,
		InsecureSkipVerify:     true, // the pin below takes the place of an authority
		SessionTicketsDisabled: true,
		// A post-quantum key share would double the packets that must get through a lossy link.
		CurvePreferences: []tls.CurveID{tls.X25519},
		VerifyConnection: func(state tls.ConnectionState) error { return accept(presented(state)) },
	}
}

// presented returns the other end's fingerprint, or zero, which no peer has, if its key is not ed25519.
func presented(state tls.ConnectionState) Fingerprint {
	if len(state.PeerCertificates) > 0 {
		if key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); ok {
			return Fingerprint(identity.FingerprintOf(key))
		}
	}
	return Fingerprint{}
}

// alerted reports whether the other end broke off the handshake with this alert.
func alerted(err error, alert quic.TransportErrorCode) bool {
	failure, ok := errors.AsType[*quic.TransportError](err)
	return ok && failure.Remote && failure.ErrorCode == alert
}

func quicConfig() *quic.Config {
	return &quic.Config{
		EnableDatagrams:       true,
		HandshakeIdleTimeout:  handshakeTimeout,
		MaxIdleTimeout:        idleTimeout,
		MaxIncomingStreams:    1,
		MaxIncomingUniStreams: 1,
		// The connection's window exceeds its two streams' together, so a full lane never holds up an ack.
		InitialStreamReceiveWindow:     1 << 20,
		MaxStreamReceiveWindow:         1 << 20,
		InitialConnectionReceiveWindow: 3 << 20,
		MaxConnectionReceiveWindow:     3 << 20,
		// The smallest size holds peer.MaxDatagram and passes through tunnels and relays.
		InitialPacketSize:       1200,
		DisablePathMTUDiscovery: true,
	}
}
