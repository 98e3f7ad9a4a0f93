package server

import (
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	// perSpectator covers a member's path to a spectator, and the attempt that replaces the path.
	perSpectator = 2
	// A site is given up to an IPv6 /48, and so could pass for many addresses. It gets siteShare times the quota of one.
	siteBits  = 48
	siteShare = 2
	// orphanSilence is how long an orphaned allocation may send nothing. A path in use sends twice a second.
	orphanSilence = 30 * time.Second
)

// quota is a limit on allocations.
type quota struct {
	holder string // for a message
	option string // the field of Limits
	limit  int
}

// withinQuota is pion's question before each allocation.
func (r *relay) withinQuota(user, _ string, from net.Addr) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	g := r.grants[user]
	if g == nil {
		return false
	}
	// The lobby's connection has the better address, since the source of a UDP packet can be forged. It has none to count
	// behind a proxy that the server was not told of.
	network := g.network
	if source, limited := networkOf(addrPort(from).Addr()); limited && !network.IsValid() {
		network = source
	}
	r.requester = network
	return r.makeRoom(g, network)
}

// makeRoom reports whether a member at an address may have another allocation, and ends its orphans if that is what it takes.
func (r *relay) makeRoom(g *grant, network netip.Prefix) bool {
	for {
		q, reached := r.reachedQuota(g, network)
		if !reached {
			return true
		}
		if !g.releaseOrphan() {
			r.metrics.relayRefusals.WithLabelValues("quota").Inc()
			r.warnings.add("an allocation was refused: "+q.holder+" is at its limit", "limit", q.option, "value", q.limit, "address", network)
			g.tell(fmt.Sprintf("%s is at its limit of %d allocations", q.holder, q.limit))
			return false
		}
	}
}

// reachedQuota returns a quota that leaves no room for another allocation, if there is one.
func (r *relay) reachedQuota(g *grant, network netip.Prefix) (quota, bool) {
	l := &r.limits
	forSpectators := perSpectator * int(g.spectators.Load())
	switch {
	case len(g.sockets)-forSpectators >= l.AllocationsPerMember:
		return quota{"this member", "AllocationsPerMember", l.AllocationsPerMember + forSpectators}, true
	case r.held[network] >= l.AllocationsPerAddress:
		return quota{"this address", "AllocationsPerAddress", l.AllocationsPerAddress}, true
	case r.held[siteOf(network)]/siteShare >= l.AllocationsPerAddress:
		return quota{"this IPv6 /48", "AllocationsPerAddress", siteShare * l.AllocationsPerAddress}, true
	case len(r.sockets)+len(r.tunnels) >= l.Allocations:
		return quota{"the relay", "Allocations", l.Allocations}, true
	}
	return quota{}, false
}

// siteOf returns the /48 around an IPv6 network, and the zero value for any other.
func siteOf(network netip.Prefix) netip.Prefix {
	if !network.Addr().Is6() {
		return netip.Prefix{}
	}
	site, _ := network.Addr().Prefix(siteBits)
	return site
}

// countHeld changes the number of allocations that a network and its site hold.
func (r *relay) countHeld(network netip.Prefix, change int) {
	for _, holder := range []netip.Prefix{network, siteOf(network)} {
		if !holder.IsValid() {
			continue
		}
		r.held[holder] += change
		if r.held[holder] == 0 {
			delete(r.held, holder)
		}
	}
}

// tell gives the member the cause of a refusal, for which TURN has only a number.
func (g *grant) tell(cause string) {
	if g.client == nil {
		return
	}
	g.telling.Do(func() {
		g.client.refuse(&protocol.Error{Code: protocol.ServerFull, Message: "the relay refused an allocation: " + cause + "; try again later"})
	})
}

// releaseOrphan makes room for a member's new allocation, and reports whether it could. Of the allocations that the
// member's earlier connections opened, it ends the one that has been silent the longest. The others stay, because the
// same process may have come back, and then its old paths carry the match until new ones work.
func (g *grant) releaseOrphan() bool {
	var oldest *socket
	for s := range g.sockets {
		if s.orphaned && (oldest == nil || s.sentAt.Load() < oldest.sentAt.Load()) {
			oldest = s
		}
	}
	if oldest == nil {
		return false
	}
	_ = oldest.release()
	return true
}

// releaseSilent frees what dead processes have left, which pion would keep for ten minutes, and the tunnels that are out of use.
func (r *relay) releaseSilent() {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.uptime()
	for _, s := range r.sockets {
		if s.orphaned && now-time.Duration(s.sentAt.Load()) >= orphanSilence {
			_ = s.release()
		}
	}
	for g, t := range r.tunnels {
		if now-t.sentAt >= orphanSilence {
			g.releaseTunnel()
		}
	}
}

func (r *relay) uptime() time.Duration { return time.Since(r.started) }
