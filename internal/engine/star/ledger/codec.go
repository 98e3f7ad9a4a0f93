package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

// MaxCommandBytes is the most that Ledger.CommandBytes may be.
const MaxCommandBytes = 1 << 20

// Append appends the whole ledger, for a client that begins from a snapshot.
//
//	uvarint     Tick
//	2 byte      Begun, Ended
//	uvarint     Server, Epoch, CommandBytes
//	3 lists     Successors, Banned, Owners: each a count and the peers
//	2 sets      Present, Unplayed
//	each seat   uvarint Played, uvarint Expired, the bits of its expiries if it has had any, and its held input with a length
func (l *Ledger) Append(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(l.Tick))
	b = append(b, wire.Flag(l.Begun, 1), wire.Flag(l.Ended, 1))
	b = appendPeer(b, l.Server)
	b = binary.AppendUvarint(b, uint64(l.Epoch))
	b = binary.AppendUvarint(b, uint64(l.CommandBytes))
	b = appendPeers(b, l.Successors)
	b = appendPeers(b, l.Banned)
	b = appendPeers(b, l.Owners)
	b = l.Present.Append(b)
	b = l.Unplayed.Append(b)
	for seat := range l.Tallies {
		tally := &l.Tallies[seat]
		b = binary.AppendUvarint(b, uint64(tally.Played))
		b = binary.AppendUvarint(b, uint64(tally.Expired))
		if tally.Expired > 0 {
			b = append(b, tally.expiries[:]...)
		}
		b = wire.AppendBytes(b, l.held[seat])
	}
	return b
}

var errLedger = errors.New("the ledger does not fit the match")

// Read reads what Append wrote, for a match of so many seats.
func Read(r *wire.Reader, inputs Inputs, seatCount int) *Ledger {
	l := &Ledger{
		Tick:         r.Tick(),
		Begun:        r.Count(1) == 1,
		Ended:        r.Count(1) == 1,
		Server:       readPeer(r),
		Epoch:        r.Tick(),
		CommandBytes: r.Count(MaxCommandBytes),
		Successors:   readPeers(r, MaxSuccessors),
		Banned:       readPeers(r, math.MaxUint16),
		Owners:       readPeers(r, seatCount),
		Present:      seats.Read(r),
		Unplayed:     seats.Read(r),
		Tallies:      make([]Tally, seatCount),
		held:         make([][]byte, seatCount),
		inputs:       inputs,
	}
	all := seats.First(seatCount)
	if len(l.Owners) != seatCount || !l.Present.Within(all) || !l.Unplayed.Within(all) || !slices.IsSorted(l.Banned) {
		r.Fail(errLedger)
	}
	format := inputs.Format()
	for seat := range l.Tallies {
		tally := &l.Tallies[seat]
		tally.Played, tally.Expired = r.Tick(), r.Tick()
		if tally.Expired > 0 {
			copy(tally.expiries[:], r.Take(len(tally.expiries)))
		}
		held := bytes.Clone(r.Bytes(format.MaxInput))
		fits := len(held) == 0
		if l.Present.Has(seat) {
			fits = format.Allows(held)
		}
		if !fits {
			r.Fail(errLedger)
		}
		l.held[seat] = held
	}
	return l
}

// Public returns a ledger for the owner of some seats that gets no log. It says nothing of what the other seats have played.
func (l *Ledger) Public(own seats.Set) *Ledger {
	public := *l
	public.Banned = nil
	public.Tallies = make([]Tally, len(l.Tallies))
	public.held = make([][]byte, len(l.held))
	for seat := range own.All() {
		public.Tallies[seat] = l.Tallies[seat]
	}
	for seat := range l.Present.All() {
		public.held[seat] = l.inputs.Format().Idle
	}
	return &public
}
