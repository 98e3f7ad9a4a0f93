package quicnet

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"slices"
)

// proofContext selects Ed25519ctx, whose signatures are worthless in a TLS handshake, whatever the challenge holds.
const proofContext = "isotick identity proof"

// Prove answers a challenge with the public key and a signature, for [VerifyProof]. A lobby binds seats to keys with it.
func (id Identity) Prove(challenge []byte) ([]byte, error) {
	if id.key == nil {
		return nil, errors.New("quicnet: the identity holds no key; use NewIdentity")
	}
	signature, err := id.key.Sign(nil, challenge, &ed25519.Options{Context: proofContext})
	return slices.Concat(id.key.Public().(ed25519.PublicKey), signature), err
}

// VerifyProof returns the fingerprint of the identity whose [Identity.Prove] gave proof for the challenge.
func VerifyProof(challenge, proof []byte) (Fingerprint, error) {
	if len(proof) == ed25519.PublicKeySize+ed25519.SignatureSize {
		key, signature := proof[:ed25519.PublicKeySize], proof[ed25519.PublicKeySize:]
		if ed25519.VerifyWithOptions(key, challenge, signature, &ed25519.Options{Context: proofContext}) == nil {
			return sha256.Sum256(key), nil
		}
	}
	return Fingerprint{}, errors.New("quicnet: the proof is not a signature of this challenge")
}
