package replica

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/isotick/isotick/internal/engine/star/client"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// Options tune one client or standby.
type Options struct {
	Server peer.ID
	// AnySeat takes whichever seat is free, if this peer owns none and that of Config.Claim is not to be had.
	AnySeat bool
	// Token goes to the server's ServerOptions.Accept. It takes at most hosted.MaxToken bytes.
	Token string
	// AsServer is for a standby: its MaxLag, Accept, ReleaseAfter and Sparse apply once it has taken over. The other settings
	// come with the match.
	AsServer ServerOptions
}

type handle = control.Handle

// Client is one player's or spectator's side of a match. [Join] and [Local] make one. Pass it to [kernel.Events] to read the
// events of the last Update.
type Client[S, I any] struct {
	handle
	sceneProbe
	session *session.Session[S, I]
	picture picture[S]
}

// picture is where a client's state comes from: a server's packets, or the memory of a server on this machine. [Client] documents
// the methods.
type picture[S any] interface {
	update(now time.Time) error
	state() *S
	started() bool
	tick() kernel.Tick
	confirmed() kernel.Tick
	viewTick() float64
	match() kernel.Match
	seats() []kernel.Seat
	speed() float64
	notices() []session.Notice
	stats() Stats
	// changes returns nil, and key 0, unless the state has a table of entities at the address.
	changes(table plan.Address) *scene.ChangeLog
	key(table plan.Address, id kernel.Entity) uint64
}

// Join starts a client. It returns at once, and finds the server during the first calls to Update. Of the config it needs only
// Transport and, to play, Input. It plays the seat that the server keeps for it, or else the one that it asks for with
// Config.Claim or Options.AnySeat. With no seat it is a spectator.
//
// A client never has the whole match, so Join refuses Config.Record, OnConfirm, Resume and WatchDelay. It ignores
// RecordMessages and Repairs, since it has neither a replay nor a hash.
func Join[S, I any](g kernel.Game[S, I], r Rules[S], c session.Config[S, I], o Options) (*Client[S, I], error) {
	rules, err := r.check(g.TickRate, reflect.TypeFor[I]())
	if err != nil {
		return nil, err
	}
	if err := checkClient(&c, &o); err != nil {
		return nil, err
	}
	c.Match.Seed = 0
	far := &remote[S, I]{layout: rules.layout}
	joined := &Client[S, I]{picture: far}
	options := client.Options{Server: o.Server, AnySeat: o.AnySeat, Token: o.Token}
	far.session, far.replica, err = session.NewReplica(g, c, rules.policy(), options, func(first *kernel.Sim[S, I]) *scene.Scene {
		made := far.newScene(g, rules, first)
		joined.sceneProbe = probe.Keep(made)
		return made
	})
	if err != nil {
		return nil, err
	}
	joined.session = far.session
	control.In(&joined.handle).Journal = control.Of(far.session).Journal
	return joined, nil
}

func checkClient[S, I any](c *session.Config[S, I], o *Options) error {
	switch {
	case c.Record != nil || c.OnConfirm != nil || len(c.Resume) > 0:
		return errors.New("replica: a client never has the whole match; give Config.Record, OnConfirm and Resume to the server")
	case c.WatchDelay != 0:
		return errors.New("replica: Config.WatchDelay is set, and a client is sent the present; show a spectator less in Rules.See")
	case len(c.Claim) > 1:
		return fmt.Errorf("replica: Config.Claim is %v, and a client has one view; claim one seat", c.Claim)
	case len(o.Token) > protocol.MaxToken:
		return fmt.Errorf("replica: Options.Token is %d bytes long, and the limit is %d", len(o.Token), protocol.MaxToken)
	}
	return nil
}

// Update receives, reads the input, predicts, makes the state to draw and sends. Call it once a frame, at any frame rate. Its
// errors are those of [session.Session.Update]. A panic in a predicted Step is none: it is counted in [Stats].
func (c *Client[S, I]) Update(now time.Time) error { return c.picture.update(now) }

// State returns the state to draw in this frame: the seat's own entities and rows predicted, and all else interpolated. What the
// client may not see is absent, or zero. The state is read only, and valid until the next Update. Draw nothing before
// [Client.Started].
func (c *Client[S, I]) State() *S { return c.picture.state() }

// Previous returns State. With Alpha it lets the code that draws a session draw a client too.
func (c *Client[S, I]) Previous() *S { return c.State() }

// Alpha returns 1, because State is interpolated already.
func (c *Client[S, I]) Alpha() float64 { return 1 }

// Started reports whether the first snapshot has come, and with it every [kernel.Paged]. Config.Input is not called before that.
func (c *Client[S, I]) Started() bool { return c.picture.started() }

// Resumed reports whether the server began the match from a saved game. It is known once the server has answered.
func (c *Client[S, I]) Resumed() bool { return c.session.Resumed() }

// Ended reports whether the server has ended the match. State shows the end a little later, when Done is true.
func (c *Client[S, I]) Ended() bool { return c.session.Ended() }

// Done reports whether the match has ended and State shows its end.
func (c *Client[S, I]) Done() bool { return c.session.Done() }

// Close says goodbye, so that the server drops this client at once. It leaves the transport open.
func (c *Client[S, I]) Close() error { return c.session.Close() }

// Tick returns the next tick that the client will predict.
func (c *Client[S, I]) Tick() kernel.Tick { return c.picture.tick() }

// Confirmed returns the tick of the newest core: the server had run the ticks before it.
func (c *Client[S, I]) Confirmed() kernel.Tick { return c.picture.confirmed() }

// ViewTick returns the moment at which State shows what is not predicted. At 100.5 that is halfway through tick 100.
func (c *Client[S, I]) ViewTick() float64 { return c.picture.viewTick() }

// Match returns the match's settings, with a seed of 0, once the server has answered.
func (c *Client[S, I]) Match() kernel.Match {
	m := c.picture.match()
	m.Options = append([]byte(nil), m.Options...)
	return m
}

// LocalSeats returns the client's seat, or nothing for a spectator.
func (c *Client[S, I]) LocalSeats() []kernel.Seat { return c.picture.seats() }

// Owners is [session.Session.Owners].
func (c *Client[S, I]) Owners() []peer.ID { return c.session.Owners() }

// Server returns the server, which changes when a standby takes over.
func (c *Client[S, I]) Server() peer.ID { return c.session.Server() }

// Successors returns the standbys, in the order in which they take over. The transport must be able to reach them.
func (c *Client[S, I]) Successors() []peer.ID { return c.session.Successors() }

// Notices is [session.Session.Notices].
func (c *Client[S, I]) Notices() []session.Notice { return c.picture.notices() }

// Send is [session.Session.Send].
func (c *Client[S, I]) Send(to peer.ID, data []byte) error { return c.session.Send(to, data) }

// Messages is [session.Session.Messages].
func (c *Client[S, I]) Messages() []session.Message { return c.session.Messages() }

// Progress is [session.Session.Progress]. While the state's [kernel.Paged] fields are downloaded the phase is Loading, and
// Received and Size are their bytes before compression. The size of the first snapshot is not known while it comes.
func (c *Client[S, I]) Progress() session.Progress { return c.session.Progress() }

// Waiting is [session.Session.Waiting].
func (c *Client[S, I]) Waiting() []session.Wait { return c.session.Waiting() }

// Paused reports whether the server has paused the match.
func (c *Client[S, I]) Paused() bool { return c.session.Paused() }

// Speed returns the server's speed, which is 1 at first.
func (c *Client[S, I]) Speed() float64 { return c.picture.speed() }
