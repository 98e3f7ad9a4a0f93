package quicnet

import (
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"
)

// sealed is the text form of an invitation and of a ticket: SCHEME://ADDRESS/FINGERPRINT/REST. The rest is in base32:
//
//	byte    1, the version
//	...     the body
//	uint32  CRC-32 of the address, the fingerprint and all that is before it
type sealed struct {
	address     string
	fingerprint Fingerprint
	body        []byte
}

// sealKind is one use of that form.
type sealKind struct {
	scheme        string
	article, noun string
	longest       int // bytes of text
}

const sealVersion = 1

var sealText = base32.StdEncoding.WithPadding(base32.NoPadding)

func (s sealed) checksum(rest []byte) uint32 {
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%s%s%s", strings.ToLower(s.address), s.fingerprint[:], rest))
}

func (k sealKind) format(s sealed) string {
	rest := append([]byte{sealVersion}, s.body...)
	rest = binary.LittleEndian.AppendUint32(rest, s.checksum(rest))
	return k.scheme + s.address + "/" + s.fingerprint.String() + "/" + strings.ToLower(sealText.EncodeToString(rest))
}

func (k sealKind) damaged() error {
	return fmt.Errorf("quicnet: the %s is cut short or mistyped; copy all of it again", k.noun)
}

// parse quotes none of the text in its errors, because the text holds a secret.
func (k sealKind) parse(text string) (sealed, error) {
	if len(text) > k.longest {
		return sealed{}, fmt.Errorf("quicnet: the text is too long to be %s %s", k.article, k.noun)
	}
	path, found := strings.CutPrefix(cleanPasted(text), k.scheme)
	if !found {
		return sealed{}, fmt.Errorf("quicnet: the text is not %s %s, which begins with %s", k.article, k.noun, k.scheme)
	}
	parts := strings.Split(path, "/")
	if len(parts) != 3 || checkAddress(parts[0]) != nil {
		return sealed{}, k.damaged()
	}
	fingerprint, fingerprintErr := ParseFingerprint(parts[1])
	rest, restErr := sealText.DecodeString(strings.ToUpper(parts[2]))
	if fingerprintErr != nil || restErr != nil {
		return sealed{}, k.damaged()
	}
	s := sealed{address: parts[0], fingerprint: fingerprint}
	end := len(rest) - crc32.Size
	if end < 1 || s.checksum(rest[:end]) != binary.LittleEndian.Uint32(rest[end:]) {
		return sealed{}, k.damaged()
	}
	if version := rest[0]; version != sealVersion {
		return sealed{}, fmt.Errorf("quicnet: the %s has version %d and this build reads version %d; update the game", k.noun, version, sealVersion)
	}
	s.body = rest[1:end]
	return s, nil
}

// cleanPasted removes the spaces, invisible characters and surrounding punctuation that a chat adds, and lowers the case.
func cleanPasted(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	return strings.Trim(text, "\"'`<>“”‘’./")
}
