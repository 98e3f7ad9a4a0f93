package snapshot

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func sample() []byte {
	h := Header{Name: "duel", Version: "1", StateSchema: 1, Seats: 2, Seed: 3, Options: []byte("cave"), Tick: 300, Present: seats.Of(1)}
	return Seal(append(h.Append(nil), "state"...), 0)
}

// savedSample has format 2.
func savedSample(edit func(h *Header)) []byte {
	h, state, _ := Parse(sample())
	stateType, inputType := testkit.Must(schema.For[[5]byte]()).Description(), testkit.Must(schema.For[bool]()).Description()
	h.StateSchema, h.InputSchema = stateType.Hash(), inputType.Hash()
	h.Types, h.Holders = TypesOf(stateType, inputType), []string{"", "bob"}
	edit(&h)
	return Seal(append(h.Append(nil), state...), 0)
}

func unedited(*Header) {}

func TestFormatTwoAddsTypesAndHoldersWhichNoComparisonSees(t *testing.T) {
	var buffer Buffer
	buffer.Add(savedSample(unedited))
	saved, state, err := buffer.Parse()
	testkit.OK(t, err)
	if saved.Format() != 2 || !slices.Equal(saved.Holders, []string{"", "bob"}) || string(state) != "state" {
		t.Errorf("%+v, %q", saved, state)
	}
	stateType, inputType, err := saved.Descriptions()
	testkit.OK(t, err)
	if stateType.Root().Length != 5 || inputType.Root().Kind != shape.Bool {
		t.Errorf("the types are %+v and %+v", stateType.Root(), inputType.Root())
	}
	bare, _, err := Parse(savedSample(func(h *Header) { h.Types = nil }))
	testkit.OK(t, err)
	if bare.Format() != 1 || bare.Holders != nil || !bare.Equal(&saved) {
		t.Errorf("format 1 gives %+v", bare)
	}
}

func TestMalformedExtrasAreRefused(t *testing.T) {
	for _, holders := range [][]string{{"ann"}, {"ann", "bob", "cy"}, {"", strings.Repeat("b", MaxHolderSize+1)}} {
		_, _, err := Parse(savedSample(func(h *Header) { h.Holders = holders }))
		testkit.WantError(t, err, "malformed")
	}
	h, _, err := Parse(savedSample(func(h *Header) { h.Types.State = h.Types.Input }))
	testkit.OK(t, err)
	_, _, err = h.Descriptions()
	testkit.WantError(t, err, "state", "hash")

	_, _, err = Parse(Seal([]byte(magic+"\x03"), 0))
	testkit.WantError(t, err, "format 3", "format 2")
}

func TestEveryCutAndDamagedByteIsRefused(t *testing.T) {
	refusesDamage(t, sample())
	refusesDamage(t, savedSample(unedited))
}

func refusesDamage(t *testing.T, data []byte) {
	if h, state, err := Parse(data); err != nil || h.Tick != 300 || string(state) != "state" {
		t.Fatalf("%+v, %q, %v", h, state, err)
	}
	for i := range data {
		damaged := bytes.Clone(data)
		damaged[i] ^= 1 << (i % 8)
		for _, bad := range [][]byte{data[:i:i], damaged} {
			if _, _, err := Parse(bad); err == nil {
				t.Errorf("%q was accepted", bad)
			}
		}
	}
}

// FuzzParse reads each input as it is, and again with a sound checksum.
func FuzzParse(f *testing.F) {
	f.Add(sample())
	f.Add(savedSample(unedited))
	f.Add([]byte(magic + "\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, data := range [][]byte{data, Seal(bytes.Clone(data), 0)} {
			h, state, err := Parse(data)
			if err != nil {
				continue
			}
			again, stateAgain, err := Parse(Seal(append(h.Append(nil), state...), 0))
			same := reflect.DeepEqual(h, again) && bytes.Equal(state, stateAgain)
			if err != nil || !same || h.Tick < 0 {
				t.Errorf("%+v came back as %+v: %v", h, again, err)
			}
		}
	})
}
