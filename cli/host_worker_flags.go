package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/lobby"
)

// workerFlags are those that the host command takes only with --lobby.
type workerFlags struct {
	lobbies             []string
	secretFile, region  string
	capacity            int
	bind, ports, spool  string
	drain, abandonAfter time.Duration
}

func (f *workerFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.lobbies, "lobby", nil, "be a worker for the lobby at this `URL`; repeat it for several nodes")
	flags.StringVar(&f.secretFile, workerSecretFlag, "", "with --lobby: `file` with the lobby's secret for workers (default $"+workerSecretVariable+")")
	flags.IntVar(&f.capacity, "capacity", lobby.DefaultCapacity, "with --lobby: most seats in all matches together")
	flags.StringVar(&f.region, "region", "", "with --lobby: serve only the rooms of this `region`, and rooms that name no region")
	flags.StringVar(&f.bind, "bind", "127.0.0.1", "with --lobby: `IP` address on which the matches listen; :: is every interface")
	flags.StringVar(&f.ports, "ports", "", "with --lobby: UDP ports, one for each match, as `MIN-MAX` (default any)")
	flags.StringVar(&f.spool, "spool", "", "with --lobby: `folder` that keeps results until the lobby has taken them, even across a restart (default a temporary one)")
	flags.DurationVar(&f.drain, "drain", 10*time.Minute, "with --lobby: how long to wait for running matches when the worker is stopped")
	flags.DurationVar(&f.abandonAfter, "abandon-after", time.Minute, "with --lobby: time after which a match with no player present is ended")
}

// checkRole refuses a worker's flags on the server of one match, and the other way round.
func (f *hostFlags) checkRole() error {
	return cmp.Or(
		refuseWithout(f.given, "lobby", workerSecretFlag, "capacity", "region", "bind", "ports", "spool", "drain", "abandon-after"),
		refuseWith(f.given, "lobby", "whose rooms set the matches up", "seats", "seed", "options", "options-file", "seconds", "units"),
		refuseWith(f.given, "lobby", "whose rooms say who plays",
			"wait-for", "token-file", "keys", "release-after", "max-connections", "max-per-address"),
		refuseWith(f.given, "lobby", "where each match has a new key, and a port from --bind and --ports", "listen", "identity"),
		refuseWith(f.given, "lobby", "which gets the replays", "out"),
		refuseWith(f.given, "lobby", "whose matches do not outlive the worker", "resume", "save", "save-every", "force", "successor", "standby"),
	)
}

// planWorker returns a worker with all that the flags decide.
func (f *hostFlags) planWorker(ctx context.Context) (w lobby.Worker, err error) {
	own := &f.worker
	err = cmp.Or(checkLobbies(own.lobbies), positive("capacity", own.capacity),
		notNegative("drain", own.drain), positive("abandon-after", own.abandonAfter))
	if err != nil {
		return w, err
	}
	w = lobby.Worker{
		Servers: own.lobbies, Region: own.region, Capacity: own.capacity, Spool: own.spool, Drain: own.drain,
		Bind: strings.Trim(own.bind, "[]"), PublicAddress: strings.Trim(f.public, "[]"),
	}
	if own.ports != "" {
		w.MinPort, w.MaxPort, err = parsePorts("ports", own.ports)
	}
	if err := cmp.Or(err, checkWorkerAddress(w.Bind, w.PublicAddress)); err != nil {
		return w, err
	}
	w.Secret, err = f.workerSecret(ctx)
	if err != nil || own.spool == "" {
		return w, err
	}
	if err := makeWritableFolder(own.spool, 0o700); err != nil {
		return w, fmt.Errorf("%w; choose another folder with --spool", err)
	}
	return w, nil
}

// checkWorkerAddress tries a socket too, or the worker would register and then fail each match that it is given.
func checkWorkerAddress(bind, public string) error {
	ip, err := netip.ParseAddr(bind)
	switch {
	case err != nil:
		return usageErrorf("--bind is %q; write an IP address with no port, and give the ports to --ports", bind)
	case ip.IsUnspecified() && public == "":
		return usageErrorf("--bind %s is every interface, and the players need one address; add --public-address", bind)
	case strings.Contains(public, ":") && net.ParseIP(public) == nil:
		return usageErrorf("--public-address is %q; with --lobby each match has its own port, so write only a name or an IP address", public)
	}
	socket, err := net.ListenPacket("udp", net.JoinHostPort(bind, "0"))
	if err != nil {
		return fmt.Errorf("%w; choose one of this machine's addresses with --bind", err)
	}
	return socket.Close()
}

// workerSecret makes no file, because the lobby would refuse a new secret.
func (f *hostFlags) workerSecret(ctx context.Context) (string, error) {
	path := f.worker.secretFile
	if path != "" && !exists(path) {
		return "", fmt.Errorf("%s does not exist; copy the file that serve --%s has made", oneLine(path), workerSecretFlag)
	}
	secret, err := loadWorkerSecret(ctx, f.given, path)
	if err == nil && secret == "" {
		err = usageErrorf("a worker needs the lobby's secret; add --%s, or set %s", workerSecretFlag, workerSecretVariable)
	}
	return secret, err
}

// servedGames returns the games with these names, or with no names all the games. Unless a version is given, it returns them all.
func (t *tool) servedGames(names []string, version versionFlag) ([]Game, error) {
	for _, name := range names {
		if name == "" {
			return nil, usageErrorf("--game is empty; name a game, or leave the flag out to serve all")
		}
		if _, err := t.pickGames(name, version); err != nil {
			return nil, err
		}
	}
	games, err := t.pickGames("", version)
	unnamed := func(g Game) bool { return len(names) > 0 && !slices.Contains(names, g.identity().name) }
	return slices.DeleteFunc(games, unnamed), err
}
