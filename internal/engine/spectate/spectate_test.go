package spectate_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/engine/arrival"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/matchtest"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// world is players that publish and peers that follow, with no engine between them.
type world struct {
	t         *testing.T
	net       *netsim.Network
	players   []*player
	followers []*follower
}

var owners = []peer.ID{1, 2, peer.None}

func newWorld(t *testing.T) *world {
	return &world{t: t, net: netsim.New(1, netsim.Link{Latency: 20 * time.Millisecond})}
}

// player runs one tick a frame and publishes it. It stands in for the engine and for the gate.
type player struct {
	*matchtest.Node
	publisher *spectate.Publisher
	dead      bool
	// unverified is the first tick that the other players have not verified, or 0 if they keep up.
	unverified int64
	verdict    spectate.Verdict
	sponsored  []peer.ID
}

func (w *world) addPlayer(id peer.ID, maxSpectators int) *player {
	p := &player{Node: matchtest.NewNode(w.t, w.net.Endpoint(id), owners...).Start(), verdict: spectate.Accepted}
	p.publisher = spectate.NewPublisher(spectate.PublisherConfig{
		Source: p, Gate: p, Match: p.Match, Pacer: p.Pacer, Port: p.Port, MaxSpectators: maxSpectators, MaxJoiners: 1,
	})
	w.players = append(w.players, p)
	return p
}

func (p *player) Verified() int64 {
	if p.unverified > 0 {
		return min(p.unverified, p.Match.Confirmed())
	}
	return p.Match.Confirmed()
}

func (p *player) Upstream() *spectate.Follower       { return nil }
func (p *player) Standstill() spectate.Status        { return spectate.Status{Held: p.unverified > 0} }
func (p *player) Announce(arrival.Announcement)      {}
func (p *player) Entering() bool                     { return false }
func (p *player) Resyncing() bool                    { return false }
func (p *player) Returning(peer.ID, uint64)          {}
func (p *player) CrowdedOut(peer.ID, seats.Set) bool { return false }

func (p *player) Vet(peer.ID, seats.Set) spectate.Verdict { return p.verdict }

func (p *player) Sponsor(id peer.ID, _ *spectate.Request) bool {
	p.sponsored = append(p.sponsored, id)
	return true
}

func (p *player) frame(now time.Time) {
	p.Pacer.BeginFrame(now)
	for m, ok := p.Port.Transport.Receive(); ok; m, ok = p.Port.Transport.Receive() {
		if body, ok := p.Port.MatchKey.Open(m.Data); ok && packet.KindOf(m.Data) == packet.KindHello {
			hello, _ := handshake.Parse(body)
			p.Port.Link(m.From).SendHello(peer.Datagram, handshake.Hello{Echo: hello.Nonce, Satisfied: true}, p.Pacer.Now)
		} else {
			p.publisher.Receive(&m)
		}
	}
	p.Play(p.Match.Head.Tick + 1)
	p.publisher.Publish(p.Pacer.ChoresDue(), false)
}

// follower runs every tick that it is allowed to. It stands in for the engine.
type follower struct {
	*matchtest.Node
	feed      *spectate.Follower
	snapshots int
}

func (w *world) addFollower(id peer.ID, c spectate.FollowerConfig) *follower {
	f := &follower{Node: matchtest.NewNode(w.t, w.net.Endpoint(id), owners...)}
	c.Consumer, c.Match = f, f.Match
	c.Pacer, c.Port = f.Pacer, f.Port
	c.Status = f.Status
	c.Timeout = 5 * time.Second
	c.StartTimeout = cmp.Or(c.StartTimeout, 20*time.Second)
	f.feed = spectate.NewFollower(c)
	w.followers = append(w.followers, f)
	return f
}

func (f *follower) Loaded()            { f.snapshots++ }
func (f *follower) Begin()             { f.Match.Started = true }
func (f *follower) Stranded(err error) { f.Status.Fail(err) }
func (f *follower) Resyncing() bool    { return false }

func (f *follower) frame(now time.Time) {
	f.Pacer.BeginFrame(now)
	for m, ok := f.Port.Transport.Receive(); ok; m, ok = f.Port.Transport.Receive() {
		f.feed.Receive(&m)
	}
	f.feed.Seek()
	f.feed.Release()
	if f.feed.HasState() {
		f.Run(f.feed.Allowed())
	}
}

func (w *world) run(span time.Duration) {
	for range span / matchtest.Frame {
		w.net.Advance(matchtest.Frame)
		for _, p := range w.players {
			if !p.dead {
				p.frame(w.net.Now())
			}
		}
		for _, f := range w.followers {
			if f.Status.Err() == nil {
				f.frame(w.net.Now())
			}
		}
	}
}

// expectInStep checks that a follower is close behind a player, and has the same history.
func (w *world) expectInStep(f *follower, p *player) {
	w.t.Helper()
	tick := f.Match.Confirmed()
	if behind := p.Match.Confirmed() - tick; behind < 0 || behind > 15 {
		w.t.Fatalf("the follower is %d ticks behind, with the error %v", behind, f.Status.Err())
	}
	if _, differs := f.feed.Check(); differs || f.Match.History.Last() != p.Match.History.At(tick) {
		w.t.Errorf("the follower's history differs before tick %d", tick)
	}
}

func TestSpectatorFromTheFirstStateNeedsNoSnapshot(t *testing.T) {
	w := newWorld(t)
	source := w.addPlayer(1, 1)
	w.run(time.Second)
	spectator := w.addFollower(9, spectate.FollowerConfig{})
	w.run(time.Second)
	w.expectInStep(spectator, source)
	if spectator.snapshots != 0 || !slices.Equal(source.publisher.Spectators(), []peer.ID{9}) {
		t.Errorf("it loaded %d snapshots, and the source feeds %v", spectator.snapshots, source.publisher.Spectators())
	}
}

func TestSpectatorGetsASnapshotOnceItsTickIsGone(t *testing.T) {
	w := newWorld(t)
	source := w.addPlayer(1, 1)
	w.run(time.Second)
	source.Match.History.Trim(30)
	spectator := w.addFollower(9, spectate.FollowerConfig{})
	w.run(time.Second)
	w.expectInStep(spectator, source)
	if spectator.snapshots != 1 {
		t.Errorf("it loaded %d snapshots", spectator.snapshots)
	}
}

func TestOnlyVerifiedTicksAndSnapshotsAreSent(t *testing.T) {
	w := newWorld(t)
	source := w.addPlayer(1, 1)
	source.unverified = 20
	w.run(time.Second)
	spectator := w.addFollower(9, spectate.FollowerConfig{})
	joiner := w.addFollower(3, spectate.FollowerConfig{Seats: seats.Of(2)})
	w.run(time.Second)
	if spectator.Match.Fed != 20 || joiner.feed.Progress().Phase != status.Loading {
		t.Fatalf("the spectator was fed to tick %d, and the joiner is in phase %d", spectator.Match.Fed, joiner.feed.Progress().Phase)
	}
	source.unverified = 0
	w.run(time.Second)
	w.expectInStep(spectator, source)
	w.expectInStep(joiner, source)
}

func TestJoinerIsSponsoredOnceItHasCaughtUpAndLearnsOfItsAdmissionFromTheFeed(t *testing.T) {
	w := newWorld(t)
	source := w.addPlayer(1, 0)
	w.run(time.Second)
	joiner := w.addFollower(3, spectate.FollowerConfig{Seats: seats.Of(2)})
	w.run(time.Second)
	if !slices.Contains(source.sponsored, 3) || joiner.feed.TakeAdmission() != nil {
		t.Fatalf("the source has sponsored %v", source.sponsored)
	}

	tick := source.Match.Confirmed()
	admission := source.Match.Members[0].Admission
	admission.Since, admission.Seats = tick+1, seats.Of(2)
	admission.Nonce = joiner.Port.Nonce
	source.Match.AddMember(membership.Key{Peer: 3, Start: tick + 100}, admission)
	w.run(time.Second / 2)
	if own := joiner.feed.TakeAdmission(); own == nil || own.Start != tick+100 || joiner.feed.Source() != nil {
		t.Errorf("the joiner is admitted as %+v", own)
	}
}

func TestDropReachesTheFollowerOnItsTick(t *testing.T) {
	w := newWorld(t)
	source := w.addPlayer(1, 1)
	spectator := w.addFollower(9, spectate.FollowerConfig{})
	w.run(time.Second)
	leaver := source.Match.Other(2)
	leaver.Reason = membership.Left
	leaver.Drop(source.Match.Confirmed())
	w.run(time.Second)
	w.expectInStep(spectator, source)
	if seen := spectator.Match.Member(leaver.Key); seen.End != leaver.End || seen.Reason != membership.Left {
		t.Errorf("the spectator has the drop on tick %d for reason %d, want tick %d", seen.End, seen.Reason, leaver.End)
	}
}

func TestSpectatorMovesToAnotherSourceWithoutAGap(t *testing.T) {
	w := newWorld(t)
	first, second := w.addPlayer(1, 1), w.addPlayer(2, 1)
	spectator := w.addFollower(9, spectate.FollowerConfig{})
	w.run(time.Second)
	if spectator.feed.Source().Peer == 2 {
		first, second = second, first
	}
	first.dead = true
	w.run(3 * time.Second)
	w.expectInStep(spectator, second)
	if spectator.snapshots != 0 {
		t.Error("it had to skip to a snapshot")
	}
}

func TestDelayHoldsBackTheTicks(t *testing.T) {
	w := newWorld(t)
	source := w.addPlayer(1, 1)
	spectator := w.addFollower(9, spectate.FollowerConfig{Delay: time.Second})
	w.run(3 * time.Second)
	if behind := source.Match.Confirmed() - spectator.Match.Confirmed(); behind < 60 || behind > 75 {
		t.Errorf("it is %d ticks behind", behind)
	}
}

func TestCheckFindsATickThatDiffersFromTheFeed(t *testing.T) {
	w := newWorld(t)
	w.addPlayer(1, 1)
	spectator := w.addFollower(9, spectate.FollowerConfig{})
	spectator.WrongOn = 40
	w.run(time.Second)
	last, differs := spectator.feed.Check()
	if first := spectator.feed.Checked(); !differs || first > 40 || last < 40 {
		t.Errorf("differs: %v, from tick %d to %d", differs, first, last)
	}
}

func TestRefusalAndSilenceEndTheSession(t *testing.T) {
	w := newWorld(t)
	w.addPlayer(1, 1).verdict = spectate.Banned
	banned := w.addFollower(9, spectate.FollowerConfig{})
	alone := w.addFollower(10, spectate.FollowerConfig{Sources: []peer.ID{7}, StartTimeout: time.Second})
	w.run(2 * time.Second)
	if !errors.Is(banned.Status.Err(), status.ErrRemoved) || !errors.Is(alone.Status.Err(), status.ErrUnreachable) {
		t.Errorf("the errors are %v and %v", banned.Status.Err(), alone.Status.Err())
	}
}

func TestEveryBanReachesAJoiner(t *testing.T) {
	w := newWorld(t)
	source := w.addPlayer(1, 0)
	for id := range peer.ID(300) {
		source.Match.Ban(100 + id)
	}
	joiner := w.addFollower(3, spectate.FollowerConfig{Seats: seats.Of(2)})
	w.run(time.Second)
	if !slices.Equal(joiner.Match.Banned, source.Match.Banned) {
		t.Errorf("the joiner knows %d of 300 bans", len(joiner.Match.Banned))
	}
}

func TestFullSourceRefersToEachOfItsSpectatorsInTurn(t *testing.T) {
	const audience = spectate.MaxReferrals + 10
	w := newWorld(t)
	w.addPlayer(1, audience)
	for id := range peer.ID(audience) {
		w.addFollower(100+id, spectate.FollowerConfig{})
	}
	w.run(time.Second / 2)

	asked := map[peer.ID]bool{}
	w.net.Filter(func(from, to peer.ID, _ peer.Lane, _ []byte) netsim.Verdict {
		if from != 9 || to < 100 {
			return netsim.Deliver
		}
		asked[to] = true
		return netsim.Drop
	})
	w.addFollower(9, spectate.FollowerConfig{})
	w.run(2 * time.Second)
	if len(asked) != audience {
		t.Errorf("the latecomer was referred to %d of %d spectators", len(asked), audience)
	}
}

// The two sides of a split can have the same ticks so far, and have admitted other members for the ticks to come.
func TestSpectatorReloadsFromASourceThatLacksOneOfItsMembers(t *testing.T) {
	w := newWorld(t)
	source := w.addPlayer(1, 1)
	spectator := w.addFollower(9, spectate.FollowerConfig{})
	w.run(time.Second)
	spectator.Match.AddMember(membership.Key{Peer: 3, Start: 90}, match.Admission{Seats: seats.Of(2), Nonce: 5})
	w.run(4 * time.Second)
	w.expectInStep(spectator, source)
}
