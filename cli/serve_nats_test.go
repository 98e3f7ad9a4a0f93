package cli_test

import (
	"net"
	"strings"
	"testing"

	nats "github.com/nats-io/nats-server/v2/server"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestServeSaysWhatIsWrongWithNATSAndHidesItsPassword(t *testing.T) {
	t.Parallel()
	const password = "sesame"
	plain := testkit.Must(nats.NewServer(&nats.Options{Host: "127.0.0.1", Port: -1, Username: "ann", Password: password, NoLog: true, NoSigs: true}))
	plain.Start()
	defer plain.Shutdown()
	if !plain.ReadyForConnections(testkit.Patience) {
		t.Fatal("NATS has not started")
	}
	closed := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	testkit.OK(t, closed.Close())
	up, down := plain.Addr().String(), closed.Addr().String()

	for _, c := range []struct {
		flags, want string
		code        int
	}{
		{"--nats nats://ann:sesame@" + up, "start it with --jetstream", 1},
		{"--nats nats://bob:sesame@" + up, "Authorization Violation", 1},
		{"--nats nats://ann:sesame@" + down, "through " + down + ": server: cannot reach NATS", 1},
		{"--nats nats://ann:sesame@" + up + " --nats-credentials missing.creds", "missing.creds", 1},
		{"--nats nats://ann:sesame@" + up + " --nats-ca missing.pem", "missing.pem", 1},
		{"--nats nats://ann:sesame@" + up + " --nats-name a.b", "letters, digits", 2},
		{"--nats nats://ann:sesame@" + up + " --relay-listen :0", "--public-address", 2},
		{"--nats nats://ann:sesame%zz@" + up, "address 1 of --nats", 2},
		{"--nats nats://127.0.0.1:1,sesame@" + up, "address 2 of --nats", 2},
		{"--nats nats://127.0.0.1:1/sesame@" + up, "address 1 of --nats", 2},
		{"--nats nats://" + up + ", nats://ann:sesame@" + up, "no spaces", 2},
		{"--nats=", "address 1 of --nats", 2},
		{"--nats-name a", "--nats-name goes with --nats", 2},
	} {
		serve := launch(t, tallyWithBots, strings.Fields("serve --listen 127.0.0.1:0 "+c.flags)...)
		code, log := serve.exit(), serve.stderr.String()
		if code != c.code || !strings.Contains(log, c.want) || strings.Contains(log, password) {
			t.Errorf("%s: exit code %d, and %s", c.flags, code, log)
		}
	}
}
