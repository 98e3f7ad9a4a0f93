package snapshot

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/isotick/isotick/internal/seats"
)

func sample() []byte {
	h := Header{Name: "duel", Version: "1", StateSchema: 1, Seats: 2, Seed: 3, Options: []byte("cave"), Tick: 300, Present: seats.Of(1)}
	return Seal(append(h.Append(nil), "state"...), 0)
}

func TestEveryCutAndDamagedByteIsRefused(t *testing.T) {
	data := sample()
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
