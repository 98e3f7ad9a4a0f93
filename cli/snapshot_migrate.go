package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema/migrate"
	"github.com/isotick/isotick/kernel"
)

// migrateJob is one run of snapshot migrate.
type migrateJob struct {
	path   string
	to     versionFlag
	drops  []string
	out    string
	writes bool
	force  bool
}

func (t *tool) migrateCommand() *cobra.Command {
	var job migrateJob
	cmd := &cobra.Command{
		Use:   "migrate FILE",
		Short: "Convert a saved game for this build of its game",
		Long: `Convert a saved game for this build of its game, whose version, types and const
data may differ, and list what becomes of each field. Only --out writes the
result. If saved data would be lost, nothing is written and the exit code is 1.`,
		Args: snapshotFile.one,
		RunE: func(cmd *cobra.Command, args []string) error {
			job.path, job.writes = args[0], cmd.Flags().Changed("out")
			if err := job.checkOutput(); err != nil {
				return err
			}
			return withSnapshot(cmd.Context(), job.path, func(saved *parsedSnapshot) error {
				return t.migrate(cmd.Context(), &job, saved)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&job.out, "out", "o", "", "the `file` to write, which cannot be the one that is read")
	flags.BoolVar(&job.force, "force", false, "replace the file if it exists")
	flags.StringArrayVar(&job.drops, "drop", nil, "accept the loss of the saved field at `PATH`, such as Units.Armor, if it is gone or does not fit; may be repeated")
	flags.Var(&job.to, "to", "the `version` to convert to; needed if this tool has several versions of the game")
	return cmd
}

// copiesSeats reports whether the snapshot is a save of the host command, whose file of seats must go with it.
func (job *migrateJob) copiesSeats() bool { return job.out != "-" && exists(seatsPath(job.path)) }

func (job *migrateJob) checkOutput() error {
	if !job.writes {
		return nil
	}
	outputs := []string{job.out}
	if job.copiesSeats() {
		outputs = append(outputs, seatsPath(job.out))
	}
	for _, path := range outputs {
		if err := cmp.Or(checkNotInput("out", path, job.path, seatsPath(job.path)), checkOutput(path, job.force)); err != nil {
			return err
		}
	}
	return nil
}

func (t *tool) migrate(ctx context.Context, job *migrateJob, saved *parsedSnapshot) error {
	game, err := t.migrationTarget(saved.Name, job.to)
	if err != nil {
		return err
	}
	types, err := game.types()
	if err != nil {
		return err
	}
	described, err := t.described(saved)
	if err != nil {
		return err
	}
	m, failure := game.migrate(described, job.drops)
	if !m.carriedOver {
		return failure
	}
	res := migrateResult{
		File: job.path, Game: saved.Name, From: saved.Version, To: game.identity().version, Tick: kernel.Tick(saved.Tick),
		ConstChanged: m.constHash != saved.ConstHash, InputChanged: types.input.Hash() != saved.InputSchema,
		Fields: migratedFields(m.changes), OK: failure == nil,
	}
	if failure != nil {
		return errors.Join(t.print(res), failure)
	}
	res.Hash = hashText(m.hash)
	if job.writes {
		res.Out = job.out
		if err := t.writeMigrated(ctx, job, m.snapshot); err != nil {
			return err
		}
	}
	if job.out == "-" {
		return nil
	}
	return t.print(res)
}

// migrationTarget returns the version of a game to migrate to. It has no default among several: a wrong guess would skip the
// game's fix or go back to an older version, and still succeed.
func (t *tool) migrationTarget(name string, to versionFlag) (Game, error) {
	versions := t.versionsOf(name)
	switch found := to.filter(versions); {
	case len(versions) == 0:
		return nil, fmt.Errorf("it is a snapshot of %.255q, and this tool holds %s; build one around that game with package cli", name, gameNames(t.games))
	case len(found) == 0:
		return nil, usageErrorf("--to is %q, and this tool holds %s", to.text, gameTitles(versions))
	case len(found) > 1 && !to.set:
		return nil, usageErrorf("this tool holds %s; choose one with --to VERSION", gameTitles(versions))
	default:
		return found[0], nil
	}
}

// described returns a snapshot in format 2, which is the one that migrates to other types.
func (t *tool) described(saved *parsedSnapshot) ([]byte, error) {
	if saved.Types != nil {
		return saved.data, nil
	}
	types, err := t.savedTypes(saved)
	if err != nil {
		return nil, err
	}
	h := saved.Header
	h.Types, h.InputSchema = snapshot.TypesOf(types.state, types.input), types.input.Hash()
	return snapshot.Seal(append(h.Append(nil), saved.state...), 0), nil
}

// writeMigrated writes the file of seats first, so that a migrated save never appears without it.
func (t *tool) writeMigrated(ctx context.Context, job *migrateJob, migrated []byte) error {
	if job.copiesSeats() {
		seats, err := readFile(ctx, seatsPath(job.path), "file of seats", maxSeatsFile)
		if err != nil {
			return err
		}
		if err := t.writeOutput(ctx, seatsPath(job.out), job.force, writing(seats)); err != nil {
			return err
		}
	}
	return t.writeOutput(ctx, job.out, job.force, writing(migrated))
}

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

type migrateResult struct {
	File         string          `json:"file"`
	Game         string          `json:"game"`
	From         string          `json:"from"`
	To           string          `json:"to"`
	Tick         kernel.Tick     `json:"tick"`
	ConstChanged bool            `json:"constChanged"`
	InputChanged bool            `json:"inputChanged"`
	Fields       []migratedField `json:"fields"`
	OK           bool            `json:"ok"`
	Hash         string          `json:"hash,omitempty"`
	Out          string          `json:"out,omitempty"`
}

type migratedField struct {
	Path    string             `json:"path"`
	Effect  migrate.Effect     `json:"effect"`
	Was     string             `json:"was,omitempty"`
	Now     string             `json:"now,omitempty"`
	Cause   string             `json:"cause,omitempty"`
	Settled migrate.Settlement `json:"settled,omitempty"`
	Lost    bool               `json:"lost"`
}

func migratedFields(changes []migrate.Change) []migratedField {
	fields := make([]migratedField, len(changes))
	for i, c := range changes {
		fields[i] = migratedField{Path: c.Path, Effect: c.Effect, Was: c.Was, Now: c.Now, Cause: c.Cause(), Settled: c.Settlement, Lost: c.Lost()}
	}
	return fields
}

func (res migrateResult) text() string {
	changed := map[bool]string{false: "the same", true: "changed"}
	var out namedRows
	out.add("file", "%s, before tick %d", oneLine(res.File), res.Tick)
	out.add("game", "%s, from version %s to %s", oneLine(res.Game), oneLine(res.From), oneLine(res.To))
	out.add("const data", "%s", changed[res.ConstChanged])
	out.add("input type", "%s", changed[res.InputChanged])
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, f := range res.Fields {
		_, _ = fmt.Fprintf(table, "%-12s %s\t%s\n", f.Effect, cmp.Or(f.Path, "the whole state"), f.detail()) // A builder takes any text.
	}
	_ = table.Flush()
	switch {
	case res.Out != "":
		out.add("wrote", "%s, hash %s", oneLine(res.Out), res.Hash)
	case res.OK:
		out.add("result", "it migrates, with hash %s; write it with --out", res.Hash)
	}
	return out.String()
}

func (f *migratedField) detail() string {
	types := cmp.Or(f.Was, f.Now)
	if f.Was != "" && f.Now != "" && f.Was != f.Now {
		types = f.Was + " to " + f.Now
	}
	parts := []string{types}
	if f.Cause != "" {
		parts = append(parts, oneLine(f.Cause))
	}
	if f.Settled != migrate.Unsettled {
		parts = append(parts, string(f.Settled))
	}
	if f.Lost {
		parts = append(parts, "would be lost")
	}
	return strings.Join(parts, "; ")
}
