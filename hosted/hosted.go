package hosted

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/star/client"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/star/server"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// The limits and defaults of a hosted match.
const (
	MaxWindow           = policy.MaxWindow           // 240 ticks
	MaxToken            = protocol.MaxToken          // 16 KiB
	DefaultCommandBytes = server.DefaultCommandBytes // 2 KiB
	DefaultJoinBytes    = server.DefaultJoinBytes    // 8 MiB
)

// ServerOptions tune a server. The zero value is ready to use.
type ServerOptions struct {
	// CommandBytes is how many bytes of commands one tick plays, for all seats together. The seats take turns, and a tick
	// always plays one command. 0 means DefaultCommandBytes.
	CommandBytes int
	// Successors take over when the server goes, in this order. [session.Session.SetSuccessors] changes them in play. Every
	// client's transport must be able to reach them.
	Successors []peer.ID
	// Accept optionally decides from its Options.Token whether a peer may come in, to play or to watch. Config.Admit, if there
	// is one, is asked afterwards. An owner of seats and a successor are not asked about.
	Accept func(id peer.ID, token string) bool
	// ReleaseAfter frees the seats of an owner that has been away for so long. With 0 they stay its own.
	ReleaseAfter time.Duration
	// JoinBytes is how many bytes a second all joiners' snapshots take together. 0 means DefaultJoinBytes.
	JoinBytes int
	// Sparse saves a snapshot on every 32nd tick only, for a state that costs much to copy.
	Sparse bool
}

// Options tune one client, and may differ from client to client.
type Options struct {
	Server peer.ID
	// Delay is the least input delay, in ticks. It makes rollbacks shallower.
	Delay int
	// Window is the most ticks to predict, and 0 means as many as the round trip needs. What a shorter window cannot hide
	// becomes input delay.
	Window int
	// Lockstep never predicts, so all of the round trip is input delay.
	Lockstep bool
	// AnySeat takes whichever seat is free, if this peer owns none and those of Config.Claim are not to be had.
	AnySeat bool
	// Token goes to the server's ServerOptions.Accept. It takes at most MaxToken bytes.
	Token string
	// Sparse saves a snapshot on every 32nd tick only. A client that predicts then runs each tick once more.
	Sparse bool
	// AsServer is for a successor: its Accept, ReleaseAfter and JoinBytes apply once this client has taken over. The other
	// settings come with the match.
	AsServer ServerOptions
}

// Serve starts the server of a match. It plays the seats that Config.Owners gives to itself, or none. With no Owners every seat
// is free, and the match begins at once.
func Serve[S, I any](g kernel.Game[S, I], c session.Config[S, I], o ServerOptions) (*session.Session[S, I], error) {
	if err := o.check("ServerOptions"); err != nil {
		return nil, err
	}
	p := newPolicy()
	p.Sparse = o.Sparse
	return session.NewServer(g, c, p, o.forEngine())
}

// Join starts a client. It returns at once, and finds the server during the first calls to Update. Of the config it needs only
// Transport and, to play, Input. It plays the seats that the server keeps for it, or else those that it asks for with
// Config.Claim or Options.AnySeat. With no seats it is a spectator.
func Join[S, I any](g kernel.Game[S, I], c session.Config[S, I], o Options) (*session.Session[S, I], error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	p := newPolicy()
	p.Delay, p.Sparse = o.Delay, o.Sparse
	if !o.Lockstep {
		p.Window = MaxWindow
	}
	return session.NewClient(g, c, p, client.Options{
		Server:   o.Server,
		Window:   o.Window,
		Lockstep: o.Lockstep,
		AnySeat:  o.AnySeat,
		Token:    o.Token,
		AsServer: o.AsServer.forEngine(),
	})
}

func newPolicy() policy.Policy {
	return policy.Policy{Name: "hosted", Hosted: true, MaxPeers: kernel.SeatLimit, Turn: 1}
}

func (o *ServerOptions) forEngine() server.Options {
	return server.Options{
		CommandBytes: o.CommandBytes,
		Successors:   slices.Clone(o.Successors),
		Accept:       o.Accept,
		ReleaseAfter: o.ReleaseAfter,
		JoinBytes:    o.JoinBytes,
	}
}

func (o *ServerOptions) check(name string) error {
	options := o.forEngine()
	if err := options.Check(); err != nil {
		return fmt.Errorf("hosted: %s.%w", name, err)
	}
	return nil
}

func (o *Options) check() error {
	switch {
	case o.Delay < 0 || o.Delay > session.MaxDelay:
		return fmt.Errorf("hosted: Options.Delay is %d; it must be from 0 to %d", o.Delay, session.MaxDelay)
	case o.Window < 0 || o.Window > MaxWindow:
		return fmt.Errorf("hosted: Options.Window is %d; it must be from 1 to %d, or 0 for as many as the round trip needs", o.Window, MaxWindow)
	case o.Window > 0 && o.Lockstep:
		return errors.New("hosted: Options.Lockstep predicts nothing, and Options.Window says how far to predict; set one of them")
	case len(o.Token) > MaxToken:
		return fmt.Errorf("hosted: Options.Token is %d bytes long, and the limit is %d", len(o.Token), MaxToken)
	}
	return o.AsServer.check("Options.AsServer")
}
