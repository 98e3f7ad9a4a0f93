package compress

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestValueComesBackWithinItsLimit(t *testing.T) {
	for _, size := range []int{0, 1, BlockSize - 1, BlockSize, BlockSize + 1, 3 * BlockSize} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data[:size/2])
		packed := Append([]byte("x"), data)[1:]
		if back, err := Expand(packed, size); err != nil || !bytes.Equal(back, data) {
			t.Errorf("%d bytes: %v", size, err)
		}
		if _, err := Expand(packed, size-1); size > 0 && err == nil {
			t.Errorf("%d bytes passed a lower limit", size)
		}
	}
}

func TestMalformedIsRefused(t *testing.T) {
	packed := Append(nil, make([]byte, 100))
	for name, b := range map[string][]byte{
		"empty":       nil,
		"cut":         packed[:len(packed)-1],
		"trailing":    append(bytes.Clone(packed), 0),
		"claims less": append([]byte{99}, packed[1:]...),
		"claims more": append(binary.AppendUvarint(nil, 1<<20), packed[1:]...),
	} {
		if _, err := Expand(b, 1<<20); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
