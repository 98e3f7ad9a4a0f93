package cli

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func (f *serveFlags) declareNATS(cmd *cobra.Command) {
	flags := cmd.Flags()
	nats := &f.options.NATS
	flags.StringVar(&nats.URL, "nats", "", "`URL` of a NATS server with JetStream, or several with commas; makes this one node of several")
	flags.StringVar(&nats.Name, "nats-name", "isotick", "`name` that keeps this lobby apart from others in the same NATS")
	flags.StringVar(&nats.Credentials, "nats-credentials", "", "NATS .creds `file`")
	flags.StringVar(&nats.CA, "nats-ca", "", "PEM `file` of the authority that signed the NATS servers' certificates")
}

func (f *serveFlags) parseNATS() (err error) {
	if !f.given("nats") {
		return refuseWithout(f.given, "nats", "nats-name", "nats-credentials", "nats-ca")
	}
	f.natsHosts, err = natsHosts(f.options.NATS.URL)
	if err != nil {
		return err
	}
	if !f.noRelay && f.public == "" && isWildcard(cmp.Or(f.options.Relay.Listen, f.listen)) {
		return usageErrorf("with --nats, players who have reached other nodes are sent to this one's relay, which has no public address; " +
			"add this machine's --public-address, or --no-relay")
	}
	return nil
}

// natsHosts checks a list of URLs and returns their hosts, which are all of it that may be shown. It is stricter than the NATS
// client, which would quote a malformed URL, or take a part of its password for a host.
func natsHosts(list string) (hosts []string, err error) {
	for i, text := range strings.Split(list, ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || !isNATSURL(u) {
			return nil, usageErrorf("address %d of --nats is not nats://HOST:PORT or tls://HOST:PORT; "+
				"in a password, write each of , / ? # %% and space with a percent sign, as %%2C", i+1)
		}
		hosts = append(hosts, u.Host)
	}
	return hosts, nil
}

func isNATSURL(u *url.URL) bool {
	knownScheme := slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme)
	splitPassword := strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")
	return knownScheme && u.Hostname() != "" && !splitPassword
}
