package identity

import (
	"testing"
)

func TestAProofHoldsForOneKeyAndChallenge(t *testing.T) {
	id, challenge := New(), []byte("challenge")
	proof, err := id.Sign(challenge)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Verify(challenge, proof); err != nil || got != id.Fingerprint() {
		t.Fatalf("the proof is of %v, with error %v", got, err)
	}
	if _, err := Verify([]byte("another"), proof); err == nil {
		t.Error("the proof holds for another challenge")
	}
	for _, size := range []int{0, 32, len(proof) - 1} {
		if _, err := Verify(challenge, proof[:size]); err == nil {
			t.Errorf("%d bytes of the proof hold", size)
		}
	}
	if _, err := (Key{}).Sign(challenge); err == nil {
		t.Error("the zero identity gives a proof")
	}
}
