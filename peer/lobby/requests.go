package lobby

import (
	"context"
	"fmt"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/quicnet"
)

// None of these requests waits for the server. Its answer shows in [Room.State], and a refusal in State.Err.

// SetReady says whether the player is ready. The countdown runs while the room is full and all are.
// Like the other requests it does not wait for the server, whose answer or refusal shows in [Room.State].
func (r *Room) SetReady(ctx context.Context, ready bool) error {
	r.change(func() { r.noWorker = nil })
	return r.send(ctx, protocol.Request{Ready: &ready})
}

// SetData changes this member's [Config.Data], and takes back its ready flag.
func (r *Room) SetData(ctx context.Context, data string) error {
	return r.send(ctx, protocol.Request{Data: new(append([]byte{}, data...))}) // JSON's null would read as no request.
}

// Say sends a line of up to 400 bytes to every member, also during a match. A member may send eight at once, and then one a second.
func (r *Room) Say(ctx context.Context, text string) error {
	return r.send(ctx, protocol.Request{Chat: &text})
}

// Sit takes vacant seats in place of this member's own, one for each of its players, and takes back its ready flag. With no seat
// the member becomes a spectator, and a spectator may take seats.
func (r *Room) Sit(ctx context.Context, seats ...kernel.Seat) error {
	numbers := make([]int, len(seats))
	for i, seat := range seats {
		numbers[i] = int(seat)
	}
	return r.send(ctx, protocol.Request{Sit: &numbers})
}

// Swap exchanges two seats. The owner may swap any two. Another member moves from a seat of its own, and if the other is taken,
// waits in [Seat.Wanted] until its holder asks for the same swap. Swapping a seat with itself withdraws that.
func (r *Room) Swap(ctx context.Context, from, to kernel.Seat) error {
	return r.send(ctx, protocol.Request{Swap: &protocol.Swap{From: int(from), To: int(to)}})
}

// SetOptions changes the match's options, and takes back the other players' ready flags. Only the owner may.
func (r *Room) SetOptions(ctx context.Context, options []byte) error {
	return r.sendAsOwner(ctx, "set the options", protocol.Request{Options: new(append([]byte{}, options...))})
}

// SetSeat says what a vacant seat is for, and takes back the other players' ready flags. Only the owner may.
func (r *Room) SetSeat(ctx context.Context, seat kernel.Seat, kind SeatKind) error {
	return r.sendAsOwner(ctx, "set a seat", protocol.Request{Mark: &protocol.Mark{Seat: int(seat), Kind: protocol.SeatKind(kind)}})
}

// Resize changes the number of seats, and takes back the other players' ready flags. A player whose seat goes is moved to a vacant
// one. Only the owner may.
func (r *Room) Resize(ctx context.Context, seats int) error {
	if err := protocol.Netcode(r.State().Netcode).CheckSeats(seats); err != nil {
		return (*refusal)(err)
	}
	return r.sendAsOwner(ctx, "change the number of seats", protocol.Request{Resize: &seats})
}

// Start makes the owner ready, and stops the room from waiting for more players than it has. The countdown begins when the others
// are ready too. The seats that are still free stay empty in the match. Only the owner may.
func (r *Room) Start(ctx context.Context) error {
	r.change(func() { r.noWorker = nil })
	return r.sendAsOwner(ctx, "start the match", protocol.Request{Begin: &struct{}{}})
}

// Kick removes a member, which gets [ErrKicked] and may come again. Only the owner may. While the owner plays a rollback or lockstep
// match it can kick only spectators, since removing a player is then for the session and its rules.
func (r *Room) Kick(ctx context.Context, key quicnet.Fingerprint) error {
	return r.sendAsOwner(ctx, "kick", protocol.Request{Kick: &protocol.Kick{Key: identity.Fingerprint(key)}})
}

// Ban is Kick that keeps the key and its account out, as a player and as a spectator. The key need not be a member's. A room holds
// up to 256 bans.
func (r *Room) Ban(ctx context.Context, key quicnet.Fingerprint) error {
	return r.sendAsOwner(ctx, "ban", protocol.Request{Kick: &protocol.Kick{Key: identity.Fingerprint(key), Ban: true}})
}

// Unban lifts a ban. Only the owner may.
func (r *Room) Unban(ctx context.Context, key quicnet.Fingerprint) error {
	return r.sendAsOwner(ctx, "lift a ban", protocol.Request{Unban: new(identity.Fingerprint(key))})
}

// SetPassword sets what newcomers must give as [Config.Password], or with none opens the room. Only the owner may.
func (r *Room) SetPassword(ctx context.Context, password string) error {
	return r.sendAsOwner(ctx, "set the password", protocol.Request{Password: &password})
}

// SetListing changes how the room shows in [List]. Only the owner may.
func (r *Room) SetListing(ctx context.Context, listing Listing) error {
	return r.sendAsOwner(ctx, "set the listing", protocol.Request{Listing: new(protocol.Listing(listing))})
}

func (r *Room) sendAsOwner(ctx context.Context, what string, request protocol.Request) error {
	r.mu.Lock()
	owner, self := r.room.Owner, r.welcome.Self
	r.mu.Unlock()
	if owner != self {
		return fmt.Errorf("lobby: %w: only the room's owner, peer %d, may %s", ErrRefused, owner, what)
	}
	return r.send(ctx, request)
}
