package room

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// handleOwner carries out the requests that only the owner may make.
func (r *Room) handleOwner(now time.Time, m *member, request protocol.Request) (err *protocol.Error) {
	switch {
	case request.Options != nil:
		return r.setOptions(now, m, *request.Options)
	case m.Peer != r.Owner:
		return protocol.NotAllowedError("only the room's owner can do that")
	case r.Opened.Quick:
		return protocol.NotAllowedError("the owner of a quick match can set only its options")
	case request.Mark != nil || request.Resize != nil || request.Begin != nil:
		err = r.arrange(m, request)
	case request.Kick != nil:
		err = r.kick(m, *request.Kick)
	case request.Unban != nil:
		r.unban(*request.Unban)
	case request.Password != nil:
		r.lock(*request.Password)
	case request.Listing != nil:
		r.Settings.Listing = *request.Listing
	}
	if err == nil {
		r.changed(now)
	}
	return err
}

func (r *Room) setOptions(now time.Time, from *member, options []byte) *protocol.Error {
	switch {
	case !isWaiting(from):
		return protocol.NotAllowedError("the match has started, so its options are fixed")
	case from.Peer != r.Owner:
		return protocol.NotAllowedError("only the room's owner can set its options")
	case bytes.Equal(options, r.Settings.Options):
		return nil
	}
	r.Settings.Options = options
	r.unreadyOthers(from) // They agreed to the old options.
	r.changed(now)
	return nil
}

// arrange changes what the room waits for.
func (r *Room) arrange(owner *member, request protocol.Request) (err *protocol.Error) {
	if err := r.checkSeating(owner); err != nil {
		return err
	}
	switch {
	case request.Begin != nil:
		owner.Ready = true
		r.Enough = 0
		for _, m := range r.Members {
			r.Enough += len(m.Seats)
		}
		return nil
	case request.Mark != nil:
		err = r.mark(*request.Mark)
	default:
		err = r.resize(*request.Resize)
	}
	if err == nil {
		r.unreadyOthers(owner)
		r.stopCountdown() // A worker may have been asked for the old number of seats.
	}
	return err
}

func (r *Room) kick(owner *member, k protocol.Kick) *protocol.Error {
	m, account := r.byKey(k.Key), r.accountOf(k.Key)
	known := slices.Contains(r.Settings.Bans, k.Key)
	switch {
	case m == nil && !k.Ban:
		return protocol.NotAllowedError("that key is no member's")
	case k.Ban && !known && len(r.Settings.Bans) >= protocol.MaxBans:
		return protocol.NotAllowedf("the room is at its limit of %d bans; lift one", protocol.MaxBans)
	}
	targets := slices.DeleteFunc(slices.Clone(r.Members), func(other *member) bool {
		sameAccount := k.Ban && account != "" && other.Account.ID == account
		return other != m && !sameAccount
	})
	for _, target := range targets {
		if err := r.checkKick(owner, target); err != nil {
			return err
		}
	}
	for _, target := range targets {
		r.disconnect(target, protocol.Fatalf(protocol.Kicked, "the owner of room %s has removed this member", r.Opened.Code))
		// An owner who has left the match must not be able to part those who still play it.
		r.removeAs(target, !isPlayerInMatch(target) || !isWaiting(owner))
	}
	if k.Ban && !known {
		r.Settings.Bans = append(slices.Clone(r.Settings.Bans), k.Key)
		r.BannedAccounts = append(r.BannedAccounts, account)
	}
	return nil
}

func (r *Room) checkKick(owner, m *member) *protocol.Error {
	serves := r.running() && m.Peer == r.Match.Server && !isWaiting(m)
	switch {
	case m == owner || serves:
		return protocol.NotAllowedError("the owner can kick neither itself nor the match's server")
	case isPlayerInMatch(m) && !isWaiting(owner) && !r.Settings.Netcode.HasServer():
		// It would be a way round the rules of a session.
		return protocol.NotAllowedError("a player cannot be kicked from a running match among peers; that is for the session's Remove")
	}
	return nil
}

// accountOf returns the account that a key has in the room or has lately had, if any.
func (r *Room) accountOf(key identity.Fingerprint) string {
	if m := r.byKey(key); m != nil && m.Account.ID != "" {
		return m.Account.ID
	}
	for _, gone := range slices.Backward(r.Departed) {
		if gone.Key == key {
			return gone.Account
		}
	}
	return ""
}

func (r *Room) unban(key identity.Fingerprint) {
	if i := slices.Index(r.Settings.Bans, key); i >= 0 {
		r.Settings.Bans = slices.Delete(slices.Clone(r.Settings.Bans), i, i+1)
		r.BannedAccounts = slices.Delete(r.BannedAccounts, i, i+1)
	}
}

func (r *Room) isBanned(a *Applicant) bool {
	return slices.Contains(r.Settings.Bans, a.Key) || a.Account.ID != "" && slices.Contains(r.BannedAccounts, a.Account.ID)
}

// lock sets the password, or with none removes it. Members do not need it to come back.
func (r *Room) lock(password string) {
	r.Password, r.Settings.Locked = nil, password != ""
	if r.Settings.Locked {
		r.Password = r.hashPassword(password)
	}
}

func (r *Room) hashPassword(password string) []byte {
	sum := sha256.Sum256([]byte("password " + r.Opened.Secret + password))
	return sum[:]
}

func (r *Room) checkPassword(password string) *protocol.Error {
	switch {
	case !r.Settings.Locked || subtle.ConstantTimeCompare(r.Password, r.hashPassword(password)) == 1:
		return nil
	case password == "":
		return protocol.Fatalf(protocol.BadPassword, "room %s needs a password", r.Opened.Code)
	}
	return protocol.Fatalf(protocol.BadPassword, "that is not the password of room %s", r.Opened.Code)
}
