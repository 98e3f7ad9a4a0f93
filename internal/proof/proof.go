// Package proof lets a lobby bind a seat to a key: the client signs the server's challenge with its identity.
//
// A proof is the 32 bytes of the public key, and then the 64 of the signature.
package proof

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"

	"github.com/isotick/isotick/peer/quicnet"
)

// purpose selects Ed25519ctx, whose signatures are worthless in a TLS handshake, whatever the challenge holds.
const purpose = "isotick identity proof"

// Sign answers a challenge, for [Verify].
func Sign(id quicnet.Identity, challenge []byte) ([]byte, error) {
	// An identity gives up its key only as text, which is always an ed25519 key in PEM.
	text, err := id.Marshal()
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	key := parsed.(ed25519.PrivateKey)
	signature, err := key.Sign(nil, challenge, &ed25519.Options{Context: purpose})
	return slices.Concat(key.Public().(ed25519.PublicKey), signature), err
}

// Verify returns the fingerprint of the identity for which [Sign] gave this proof of the challenge.
func Verify(challenge, proof []byte) (quicnet.Fingerprint, error) {
	if len(proof) == ed25519.PublicKeySize+ed25519.SignatureSize {
		key, signature := proof[:ed25519.PublicKeySize], proof[ed25519.PublicKeySize:]
		if ed25519.VerifyWithOptions(key, challenge, signature, &ed25519.Options{Context: purpose}) == nil {
			return sha256.Sum256(key), nil
		}
	}
	return quicnet.Fingerprint{}, errors.New("the proof is not a signature of this challenge")
}
