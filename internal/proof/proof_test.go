package proof

import (
	"testing"

	"github.com/isotick/isotick/peer/quicnet"
)

func TestAProofHoldsForOneKeyAndChallenge(t *testing.T) {
	id, challenge := quicnet.NewIdentity(), []byte("challenge")
	proof, err := Sign(id, challenge)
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
	if _, err := Sign(quicnet.Identity{}, challenge); err == nil {
		t.Error("the zero identity gives a proof")
	}
}
