package lobby

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// minSecret is the length below which a part of an address is not looked for in other text, where it would match by chance.
const minSecret = 4

// withoutSecrets returns an address that is fit for a log: a query or a password may be what lets this player in.
func withoutSecrets(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" && !strings.Contains(u.Path, "@") {
		return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	}
	// The address is malformed, so an @ may end a password or be part of a query, and a ? may be part of a password.
	scheme, rest, found := strings.Cut(address, "://")
	if found && !strings.ContainsAny(scheme, "?#@:") {
		scheme += "://"
	} else {
		scheme = ""
		rest = address
	}
	end := strings.IndexAny(rest+"?", "?#")
	start := strings.LastIndexByte(rest, '@') + 1
	if start > end {
		return scheme + "..."
	}
	return scheme + rest[start:end]
}

// redact removes an address's secrets from text that others wrote. A web server may repeat the request in its answer,
// and net/http quotes answers that it cannot read.
func redact(text, address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return text
	}
	secrets := []string{u.RawQuery}
	for field := range strings.SplitSeq(u.RawQuery, "&") {
		_, value, _ := strings.Cut(field, "=")
		decoded, _ := url.QueryUnescape(value)
		secrets = append(secrets, field, value, decoded, url.QueryEscape(decoded))
	}
	if u.User != nil {
		name := u.User.Username()
		password, _ := u.User.Password()
		secrets = append(secrets, u.User.String(), name, password, base64.StdEncoding.EncodeToString([]byte(name+":"+password)))
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, "...")
		}
	}
	return text
}

// redactedError is an error whose text leaves out the secrets of an address.
type redactedError struct {
	cause   error
	address string
}

func (e *redactedError) Error() string { return redact(e.cause.Error(), e.address) }
func (e *redactedError) Unwrap() error { return e.cause }
