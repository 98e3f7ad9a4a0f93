package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/wire"
)

// MaxHolderSize is the most bytes in one of [Header.Holders].
const MaxHolderSize = 255

// Types holds the descriptions of a game's state and input as they are stored. Only a migration or a tool needs them, so a
// load does not parse them.
type Types struct{ State, Input []byte }

// TypesOf returns two descriptions as they are stored.
func TypesOf(state, input *schema.Description) *Types {
	return &Types{State: state.Append(nil), Input: input.Append(nil)}
}

// Format returns the number of the format that [Header.Append] writes, which for a parsed header is the one that was read.
func (h *Header) Format() int {
	if h.Types == nil {
		return bareFormat
	}
	return savedFormat
}

// Descriptions parses the descriptions in a header of format 2, and checks them against its schema hashes.
func (h *Header) Descriptions() (state, input *schema.Description, err error) {
	state, err = parseDescription(h.Types.State, h.StateSchema)
	if err != nil {
		return nil, nil, fmt.Errorf("the snapshot's state is malformed: %w", err)
	}
	input, err = parseDescription(h.Types.Input, h.InputSchema)
	if err != nil {
		return nil, nil, fmt.Errorf("the snapshot's input is malformed: %w", err)
	}
	return state, input, nil
}

func parseDescription(data []byte, hash uint64) (*schema.Description, error) {
	d, err := schema.ParseDescription(data)
	if err != nil {
		return nil, err
	}
	if d.Hash() != hash {
		return nil, errors.New("the type's description does not have the hash that the header states")
	}
	return d, nil
}

// CheckHolders returns an error unless a snapshot of so many seats can store the holders.
func CheckHolders(holders []string, seats int) error {
	if len(holders) != 0 && len(holders) != seats {
		return fmt.Errorf("there are %d holders for %d seats", len(holders), seats)
	}
	for seat, holder := range holders {
		if len(holder) > MaxHolderSize {
			return fmt.Errorf("the holder of seat %d is %d bytes long, and the limit is %d", seat, len(holder), MaxHolderSize)
		}
	}
	return nil
}

// appendExtras appends the fields that only format 2 has.
func (h *Header) appendExtras(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(h.Holders)))
	for _, holder := range h.Holders {
		b = wire.AppendBytes(b, holder)
	}
	b = wire.AppendBytes(b, h.Types.State)
	return wire.AppendBytes(b, h.Types.Input)
}

func (h *Header) readExtras(r *wire.Reader) {
	for range r.Count(h.Seats) {
		h.Holders = append(h.Holders, r.Text(MaxHolderSize))
	}
	if err := CheckHolders(h.Holders, h.Seats); err != nil {
		r.Fail(err)
	}
	h.Types = &Types{State: r.Bytes(shape.MaxGraphSize), Input: r.Bytes(shape.MaxGraphSize)}
}
