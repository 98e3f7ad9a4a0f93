// Command web builds the graphical client for browsers, and serves it together with a lobby.
//
//	go -C examples/play run ./web
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"syscall"
)

// options are the flags.
type options struct {
	listen string
	out    string
	lobby  string
}

func main() {
	o, err := parse(os.Args[1:], os.Stdout)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "web:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, o, buildClient, os.Stdout)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "web:", err)
		os.Exit(1)
	}
}

// parse reads the command line. For --help it writes the flags to help, and returns flag.ErrHelp.
func parse(args []string, help io.Writer) (options, error) {
	var o options
	flags := flag.NewFlagSet("web", flag.ContinueOnError)
	flags.StringVar(&o.listen, "listen", "127.0.0.1:7780", "`HOST:PORT` of the page, the lobby, STUN and TURN; port 0 picks one")
	flags.StringVar(&o.out, "out", "", "write the static site to this `folder`, and serve nothing")
	flags.StringVar(&o.lobby, "lobby", "", "with --out: the `address` of the site's lobby (default: any that a link names)")
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(help)
		flags.Usage()
		return o, err
	}
	listens := false
	flags.Visit(func(given *flag.Flag) { listens = listens || given.Name == "listen" })
	switch {
	case err != nil:
		return o, fmt.Errorf("%w; --help lists the flags", err)
	case flags.NArg() > 0:
		return o, fmt.Errorf("%q is no flag; to write the site to a folder, use --out", flags.Arg(0))
	case o.out != "" && listens:
		return o, errors.New("--out serves nothing; leave out --listen")
	case o.out == "" && o.lobby != "":
		return o, errors.New("--lobby is for a site that is hosted elsewhere; add --out")
	case o.lobby != "" && !isLobbyAddress(o.lobby):
		return o, errors.New("--lobby is not the address of a lobby; write it as wss://HOST:PORT or ws://HOST:PORT, with no password")
	}
	return o, nil
}

func isLobbyAddress(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return (u.Scheme == "ws" || u.Scheme == "wss") && u.Hostname() != "" && u.User == nil
}

// A builder makes the client. It is [buildClient] outside the tests.
type builder func(ctx context.Context) (client, error)

const building = "Building the client. The first time, that takes a minute or two."

// run writes the site, or else serves it until ctx ends.
func run(ctx context.Context, o options, build builder, out io.Writer) error {
	if o.out != "" {
		return export(ctx, o, build, out)
	}
	return serve(ctx, o.listen, build, out)
}

func export(ctx context.Context, o options, build builder, out io.Writer) error {
	if err := os.MkdirAll(o.out, 0o755); err != nil {
		return fmt.Errorf("%w; choose another folder with --out", err)
	}
	say(out, building)
	s, err := buildSite(ctx, build, o.lobby)
	if err != nil {
		return err
	}
	if err := s.write(o.out); err != nil {
		return fmt.Errorf("%w; choose another folder with --out", err)
	}
	say(out, "The site is in "+o.out+". Its lobby must let the page in: isotick serve --allow-origin https://YOUR.SITE")
	if o.lobby == "" {
		say(out, "It has no lobby of its own, so a link names one: ?lobby=wss://HOST:PORT")
	}
	return nil
}

func say(out io.Writer, line string) {
	_, _ = fmt.Fprintln(out, line) // a closed terminal is no reason to stop serving
}
