package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/capture"
)

// Exit codes. 1 and 125 mean what they mean to git bisect run.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnchecked   = 125
	exitInterrupted = 130
)

// exitError is an error with an exit code of its own.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitUsage}
}

// Main runs the tool on the process's arguments and exits. The first game is the default one, and for demo and play the first
// that has a demo. That goes for several versions of one game too, so give the newest first.
func Main(games ...Game) {
	serveGoVet(os.Args[1:])
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills at once
	os.Exit(Run(ctx, os.Args[1:], os.Stdout, os.Stderr, games...))
}

// Run is [Main] for a program that has other things to do: it runs one command and returns the exit code.
// Canceling ctx interrupts the command.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer, games ...Game) int {
	t := &tool{games: games, stdout: stdout, stderr: stderr}
	root := t.rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}

	code := exitFailed
	if exit, ok := errors.AsType[exitError](err); ok {
		code = exit.code
	} else if errors.Is(err, context.Canceled) {
		code = exitInterrupted
		err = errors.New("interrupted")
	} else if !t.started {
		code = exitUsage
	}
	_, _ = fmt.Fprintf(stderr, "%s: %s\n", root.Name(), printable(err.Error()))
	if code == exitUsage {
		_, _ = fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return code
}

// tool is what every command shares.
type tool struct {
	games          []Game
	stdout, stderr io.Writer
	json           bool
	started        bool // cobra accepted the command line
}

func (t *tool) rootCommand() *cobra.Command {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	replay := group("replay", "Work with recorded matches",
		t.infoCommand(), t.verifyCommand(), t.compareCommand(), t.stateCommand(), t.exportCommand(), t.importCommand(),
		t.stripCommand(), t.keyframesCommand())
	root := group(name, "Play and check deterministic multiplayer matches",
		t.demoCommand(), t.playCommand(), t.roomsCommand(), replay, t.snapshotCommand(), t.bisectCommand(), t.vetCommand(),
		t.serveCommand(), t.hostCommand(), t.keyCommand())
	build := capture.ThisBuild()
	root.Version = fmt.Sprintf("%s, %s %s", build.Program, build.Go, build.Platform)
	root.SetVersionTemplate("{{.Version}}\n")
	root.Flags().Bool("version", false, "print the build, as a desync report names it") // cobra's own would take -v
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.PersistentPreRun = func(*cobra.Command, []string) { t.started = true }
	root.PersistentFlags().BoolVar(&t.json, "json", false, "print the result as one JSON object")
	root.SetHelpCommand(helpCommand())
	root.SetOut(t.stdout)
	root.SetErr(t.stderr)
	return root
}

// group returns a command that only holds others. Left to itself, cobra answers a misspelled subcommand with help
// and exit code 0, which a script would take for success.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:                        name,
		Short:                      short,
		Args:                       cobra.ArbitraryArgs,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return unknownCommand(cmd, args[0])
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// helpCommand replaces cobra's help command, which also exits with 0 for a command that does not exist.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [command]",
		Short: "Help about any command",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 {
				return unknownCommand(topic, rest[0])
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	if near := parent.SuggestionsFor(name); len(near) > 0 {
		return usageErrorf("unknown command %q; did you mean %q?", name, near[0])
	}
	return usageErrorf("unknown command %q", name)
}

// result is the outcome of a command. Its exported fields are the JSON form.
type result interface{ text() string }

// print writes a result to stdout. Nothing else may be written there, so that the output of --json is valid JSON.
func (t *tool) print(r result) error {
	if !t.json {
		_, err := io.WriteString(t.stdout, printable(r.text()))
		return err
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(t.stdout, printableJSON(string(data))+"\n")
	return err
}

func hashText(hash uint64) string { return fmt.Sprintf("%016x", hash) }

func ticksText(n int64) string {
	if n == 1 {
		return "1 tick"
	}
	return fmt.Sprintf("%d ticks", n)
}
