package identity

import (
	"crypto/ed25519"
	"errors"
	"slices"
)

// purpose selects Ed25519ctx, whose signatures are worthless in a TLS handshake, whatever the challenge holds.
const purpose = "isotick identity proof"

var errBadProof = errors.New("the proof is not a signature of this challenge")

// Sign answers a lobby's challenge with a proof for [Verify]: the 32 bytes of the public key, then the 64 of the signature.
func (k Key) Sign(challenge []byte) ([]byte, error) {
	if k.IsZero() {
		return nil, errNoKey
	}
	signature, err := k.private.Sign(nil, challenge, &ed25519.Options{Context: purpose})
	return slices.Concat(k.public(), signature), err
}

// Verify returns the fingerprint of the key for which [Key.Sign] gave this proof of the challenge.
func Verify(challenge, proof []byte) (Fingerprint, error) {
	if len(proof) != ed25519.PublicKeySize+ed25519.SignatureSize {
		return Fingerprint{}, errBadProof
	}
	public, signature := proof[:ed25519.PublicKeySize], proof[ed25519.PublicKeySize:]
	if ed25519.VerifyWithOptions(public, challenge, signature, &ed25519.Options{Context: purpose}) != nil {
		return Fingerprint{}, errBadProof
	}
	return FingerprintOf(public), nil
}
