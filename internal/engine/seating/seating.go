// Package seating gives the players of a saved game the seats that they had. Peer IDs are given out anew for each match, so a
// snapshot names the holder of each seat by its identity.
package seating

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// A holder is an identity as a snapshot stores it: the key, and then a tab and the name if there is one.
const (
	separator = "\t"
	maxPart   = 127
	// unknown is the holder with neither. Nobody is recognized as it, so whoever gets its seat is announced.
	unknown = separator
)

// Identify says who is behind an ID.
type Identify func(id peer.ID) peer.Identity

// Holder returns an identity as a snapshot stores it.
func Holder(who peer.Identity) string {
	if who.Name == "" {
		return storable(who.Key)
	}
	return storable(who.Key) + separator + storable(who.Name)
}

// storable returns a part of an identity, or its hash if the part itself does not fit.
func storable(part string) string {
	if len(part) <= maxPart && !strings.Contains(part, separator) {
		return part
	}
	sum := sha256.Sum256([]byte(part))
	return hex.EncodeToString(sum[:])
}

// Holders returns the holder of each seat, or nil if none is known. A seat with no owner keeps its earlier holder, who may be
// back the next time.
func Holders(owners []peer.ID, earlier []string, identify Identify) []string {
	holders := make([]string, len(owners))
	for seat, id := range owners {
		switch {
		case id == peer.None && len(earlier) > 0:
			holders[seat] = earlier[seat]
		case id != peer.None && identify != nil:
			holders[seat] = Holder(identify(id))
		}
	}
	if !slices.ContainsFunc(holders, func(holder string) bool { return holder != "" }) {
		return nil
	}
	for seat, id := range owners {
		if id != peer.None && holders[seat] == "" {
			holders[seat] = unknown
		}
	}
	return holders
}

// Digest returns a hash of who owns which seat.
func Digest(owners []peer.ID) uint64 {
	var encoded []byte
	for _, id := range owners {
		encoded = binary.LittleEndian.AppendUint16(encoded, uint16(id))
	}
	return xxhash.Sum64(encoded)
}

func keyOf(holder string) string {
	key, _, _ := strings.Cut(holder, separator)
	return key
}

func nameOf(holder string) string {
	_, name, _ := strings.Cut(holder, separator)
	return name
}

// recognize returns, for each holder in a snapshot that is one of the players, which one. Keys decide. A holder whose key is not
// there is then known by its name, if exactly one such holder and one unknown player have it.
func recognize(players []peer.ID, holders []string, identify Identify) map[string]peer.ID {
	known := map[string]peer.ID{}
	present := map[peer.ID]string{}
	for _, id := range players {
		if id != peer.None {
			present[id] = Holder(identify(id))
		}
	}
	sought := slices.Compact(slices.Sorted(slices.Values(holders)))
	for _, part := range []func(holder string) string{keyOf, nameOf} {
		playersWith, holdersWith := map[string][]peer.ID{}, map[string][]string{}
		for id, holder := range present {
			playersWith[part(holder)] = append(playersWith[part(holder)], id)
		}
		for _, holder := range sought {
			holdersWith[part(holder)] = append(holdersWith[part(holder)], holder)
		}
		for _, holder := range sought {
			value := part(holder)
			if value != "" && len(playersWith[value]) == 1 && len(holdersWith[value]) == 1 {
				known[holder] = playersWith[value][0]
				delete(present, known[holder])
			}
		}
		sought = slices.DeleteFunc(sought, func(holder string) bool { return known[holder] != peer.None })
	}
	return known
}

// Arrange moves the owners so that each has the seats that it held, and returns the seats that go to another than their holder.
// Each peer keeps its number of seats, and one that is not recognized stays where it is if it can.
func Arrange(owners []peer.ID, holders []string, identify Identify) (seated []peer.ID, substituted seats.Set) {
	if len(holders) == 0 || identify == nil {
		return owners, substituted
	}
	known := recognize(owners, holders, identify)
	unseated := map[peer.ID]int{} // how many seats each has yet to get, with peer.None for the empty ones
	for _, id := range owners {
		unseated[id]++
	}
	seated = make([]peer.ID, len(owners))
	taken := make([]bool, len(owners))
	offer := func(seat int, id peer.ID) {
		if !taken[seat] && unseated[id] > 0 {
			seated[seat], taken[seat] = id, true
			unseated[id]--
		}
	}
	for seat, holder := range holders {
		if id := known[holder]; id != peer.None {
			offer(seat, id)
		}
	}
	for seat, id := range owners {
		offer(seat, id)
	}
	free := 0
	for _, id := range owners {
		for ; unseated[id] > 0; free++ {
			offer(free, id)
		}
	}
	var others seats.Bitmap
	for seat, id := range seated {
		if id != peer.None && holders[seat] != "" && known[holders[seat]] != id {
			others.Add(seat)
		}
	}
	return seated, others.Set()
}

// Prefer narrows the free seats down for a newcomer that will take any: to those that it held, or else to those that nobody held.
func Prefer(free seats.Set, id peer.ID, holders []string, identify Identify) seats.Set {
	if len(holders) == 0 || identify == nil {
		return free
	}
	known := recognize([]peer.ID{id}, holders, identify)
	var own, unheld seats.Bitmap
	for seat := range free.All() {
		switch {
		case known[holders[seat]] == id:
			own.Add(seat)
		case holders[seat] == "":
			unheld.Add(seat)
		}
	}
	for _, preferred := range []seats.Set{own.Set(), unheld.Set()} {
		if !preferred.Empty() {
			return preferred
		}
	}
	return free
}
