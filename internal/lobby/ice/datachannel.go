//go:build !js

package ice

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/dtls/v3/pkg/crypto/selfsign"
	"github.com/pion/sctp"
)

const (
	// The defaults wait a second before they repeat a lost step of a handshake.
	dtlsRepeatAfter = 200 * time.Millisecond
	sctpMinRepeat   = 200 // milliseconds
	sctpMaxRepeat   = 500
)

// dataChannel is the native end of a path to a browser.
//
// It puts pion's DTLS and SCTP on the attempt's own ICE agent. A PeerConnection of pion/webrtc would bring an agent of its own, with
// the faults that [allocation] and [permitter] avoid.
type dataChannel struct {
	certificate tls.Certificate
	changed     chan<- struct{} // told when the channel opens or fails

	connected     chan struct{} // closed once ICE has a path
	noteConnected func()

	stream  *sctp.Stream // set before open is
	open    atomic.Bool  // a message has come
	failure atomic.Pointer[error]
}

func newDataChannel(changed chan<- struct{}) (*dataChannel, error) {
	certificate, err := selfsign.GenerateSelfSigned()
	if err != nil {
		return nil, fmt.Errorf("making a DTLS certificate: %w", err)
	}
	c := &dataChannel{certificate: certificate, changed: changed, connected: make(chan struct{})}
	c.noteConnected = sync.OnceFunc(func() { close(c.connected) })
	return c, nil
}

func (c *dataChannel) fingerprint() []byte {
	sum := sha256.Sum256(c.certificate.Certificate[0])
	return sum[:]
}

// status takes whether ICE has a path, and says whether the channel is open or why it has failed.
func (c *dataChannel) status(connected bool) (open bool, err error) {
	if connected {
		c.noteConnected()
	}
	if failure := c.failure.Load(); failure != nil {
		return false, *failure
	}
	return c.open.Load(), nil
}

// run opens the channel to the holder of a certificate, and gives it to pump. It returns when the channel or ctx has ended.
func (c *dataChannel) run(ctx context.Context, path net.Conn, theirs []byte, pump func(io.Reader)) {
	select {
	case <-c.connected:
	case <-ctx.Done():
		return
	}
	err := c.serve(ctx, path, theirs, pump)
	c.failure.Store(&err)
	trySend(c.changed, struct{}{})
}

func (c *dataChannel) serve(ctx context.Context, path net.Conn, theirs []byte, pump func(io.Reader)) error {
	secure, err := c.shakeHands(ctx, path, theirs)
	if err != nil {
		return fmt.Errorf("packets pass, but the DTLS handshake with its browser failed: %w", err)
	}
	defer func() { _ = secure.Close() }()
	// QUIC controls congestion. A second window beneath it would shrink with each loss, and hold inputs back.
	association, err := sctp.ClientContext(ctx, sctp.WithNetConn(secure), sctp.WithLoggerFactory(noLogs),
		sctp.WithMinCwnd(maxBuffered), sctp.WithRTOMin(sctpMinRepeat), sctp.WithRTOMax(sctpMaxRepeat), sctp.WithEnableInterleaving(false))
	if err != nil {
		return fmt.Errorf("packets pass, but its browser opened no data channel: %w", err)
	}
	defer func() { _ = association.Close() }()
	c.stream, err = association.OpenStream(channelStream, sctp.PayloadTypeWebRTCBinary)
	if err != nil {
		return err
	}
	c.stream.SetReliabilityParams(true, sctp.ReliabilityTypeRexmit, 0)

	beating, stop := context.WithCancel(ctx)
	var beats sync.WaitGroup
	defer beats.Wait()
	defer stop()
	beats.Go(func() {
		for ; beating.Err() == nil; sleep(beating, heartbeatEvery) {
			c.write(heartbeat)
		}
	})
	pump(c)
	return errors.New("its browser has closed the data channel")
}

func (c *dataChannel) shakeHands(ctx context.Context, path net.Conn, theirs []byte) (*dtls.Conn, error) {
	pin := func(chain [][]byte, _ [][]*x509.Certificate) error {
		if len(chain) > 0 {
			if sum := sha256.Sum256(chain[0]); bytes.Equal(sum[:], theirs) {
				return nil
			}
		}
		return errors.New("the certificate is not the one in its signal")
	}
	secure, err := dtls.ClientWithOptions(onePath{path}, onePathAddr,
		dtls.WithCertificates(c.certificate), dtls.WithInsecureSkipVerify(true), dtls.WithVerifyPeerCertificate(pin),
		dtls.WithSRTPProtectionProfiles(dtls.SRTP_AEAD_AES_128_GCM, dtls.SRTP_AES128_CM_HMAC_SHA1_80), // Browsers expect one.
		dtls.WithFlightInterval(dtlsRepeatAfter), dtls.WithLoggerFactory(noLogs))
	if err != nil {
		return nil, err
	}
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = secure.Close()
		return nil, err
	}
	return secure, nil
}

// Read returns the next message that is not a heartbeat.
func (c *dataChannel) Read(buf []byte) (int, error) {
	for {
		n, err := c.stream.Read(buf)
		if err == nil && !c.open.Swap(true) {
			trySend(c.changed, struct{}{})
		}
		if err != nil || n > len(heartbeat) {
			return n, err
		}
	}
}

func (c *dataChannel) write(packet []byte) {
	if c.stream.BufferedAmount() < maxBuffered {
		_, _ = c.stream.WriteSCTP(packet, sctp.PayloadTypeWebRTCBinary) // A failure is a lost packet.
	}
}

// onePath shows an ICE connection to DTLS as a packet socket with one other end, whichever pair of candidates is in use.
type onePath struct{ net.Conn }

var onePathAddr = Addr(0)

func (p onePath) ReadFrom(buf []byte) (int, net.Addr, error) {
	n, err := p.Read(buf)
	return n, onePathAddr, err
}

// WriteTo loses a packet that finds no path, since an error would end the association.
func (p onePath) WriteTo(data []byte, _ net.Addr) (int, error) {
	_, _ = p.Write(data)
	return len(data), nil
}

// Close leaves the connection to its attempt, which closes the agent.
func (p onePath) Close() error { return p.SetReadDeadline(time.Now()) }
