package server

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const anyOrigin = "*"

// origin is where a web page comes from, in the form in which a browser states it.
type origin struct {
	scheme string
	host   string // in an allowed origin, "*." before it stands for any subdomain
	port   string // empty for the scheme's own
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// parseOrigin also takes what an address bar shows for a site's front page.
func parseOrigin(text string) (origin, bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme == "" || u.Hostname() == "" {
		return origin{}, false
	}
	hasMore := u.User != nil || u.RawQuery != "" || u.Fragment != "" || u.Path != "" && u.Path != "/"
	host, err := idna.ToASCII(strings.ToLower(u.Hostname()))
	o := origin{scheme: u.Scheme, host: host, port: u.Port()}
	if o.port == defaultPorts[o.scheme] {
		o.port = ""
	}
	return o, err == nil && !hasMore
}

func (o origin) covers(page origin) bool {
	if domain, wildcard := strings.CutPrefix(o.host, "*"); wildcard && strings.HasSuffix(page.host, domain) {
		page.host = o.host
	}
	return o == page
}

// origins says which web pages may connect.
type origins struct {
	all     bool
	allowed []origin
}

func parseOrigins(texts []string) (origins, error) {
	var list origins
	for _, text := range texts {
		o, ok := parseOrigin(text)
		isPage := o.scheme != "ws" && o.scheme != "wss"
		strayWildcard := strings.Contains(strings.TrimPrefix(o.host, "*."), "*")
		switch {
		case strings.TrimSpace(text) == anyOrigin:
			list.all = true
		case !ok || !isPage || strayWildcard:
			return list, fmt.Errorf("server: %.100q is not an origin; write the page's scheme, host and port and no path, as in https://example.org", text)
		default:
			list.allowed = append(list.allowed, o)
		}
	}
	return list, nil
}

// check refuses a request from a page that may not connect. A request without an origin comes from no page.
func (list origins) check(r *http.Request) *protocol.Error {
	stated := r.Header.Get("Origin")
	if stated == "" || list.all {
		return nil
	}
	if u, err := url.Parse(stated); err == nil && strings.EqualFold(u.Host, r.Host) {
		return nil
	}
	page, ok := parseOrigin(stated)
	if !ok {
		return protocol.Fatalf(protocol.BadOrigin, "the page has no origin, as when it is opened from a file; "+
			"serve it over HTTP, and name its origin with the lobby's --allow-origin")
	}
	if slices.ContainsFunc(list.allowed, func(o origin) bool { return o.covers(page) }) {
		return nil
	}
	shown := protocol.Displayable(stated, protocol.MaxChat)
	return protocol.Fatalf(protocol.BadOrigin, "the server refuses pages from %s; start it with --allow-origin %[1]s, or set Options.AllowOrigins", shown)
}
