package cli

import (
	"strings"
)

// checkLobbies checks the values of --lobby. It quotes none, because one may be a ticket with a token, or have a password.
func checkLobbies(addresses []string) error {
	if len(addresses) == 0 || addresses[0] == "" {
		return usageErrorf("--lobby is missing; start a server with the serve command, and give its ws:// address")
	}
	for _, address := range addresses {
		switch {
		case isHostTicket(address):
			return usageErrorf("--lobby has the ticket of a hosted match; give that to --server")
		case strings.Contains(address, ",ws"):
			return usageErrorf("--lobby takes one address; repeat the flag for each node")
		}
	}
	return nil
}

func isHostTicket(text string) bool { return strings.Contains(strings.ToLower(text), "isotick-host:") }

// parseTags reads the values of --tag. A value may hold commas and further equals signs.
func parseTags(texts []string) (map[string]string, error) {
	var tags map[string]string
	for _, text := range texts {
		name, value, found := strings.Cut(text, "=")
		if !found || name == "" {
			return nil, usageErrorf("--tag is %q; write NAME=VALUE, such as map=dune", text)
		}
		if _, repeated := tags[name]; repeated {
			return nil, usageErrorf("--tag names %q twice, and a tag has one value", name)
		}
		if tags == nil {
			tags = map[string]string{}
		}
		tags[name] = value
	}
	return tags, nil
}
