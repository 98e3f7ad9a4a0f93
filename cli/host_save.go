package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/isotick/isotick/internal/atomicfile"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// savedMatch is a snapshot, and the keys that own its seats. The snapshot's file is what Config.Resume takes, so the keys are in
// a file beside it: a JSON array by seat, with null for a seat that is free.
type savedMatch struct {
	snapshot []byte
	owners   []*quicnet.Fingerprint
}

func seatsPath(snapshotPath string) string { return snapshotPath + ".seats" }

const maxSeatsFile = 1 << 20

// planResume reads the save of --resume, which chooses among the games that the flags allow.
func (t *tool) planResume(ctx context.Context, p *hostPlan, games []Game) (err error) {
	path := p.flags.resume
	p.saved.snapshot, err = readFile(ctx, path, "saved match", maxSnapshotFile)
	if err != nil {
		return err
	}
	p.game = gameToResume(games, p.saved.snapshot)
	p.match, err = p.game.begin(kernel.Match{}, p.saved.snapshot)
	if err != nil {
		if why := staleness(p.game, p.saved.snapshot); why != "" {
			err = fmt.Errorf("%s; convert it with the command '%s', and resume NEW", why, t.migrationCommand(p.game))
		}
		return fmt.Errorf("cannot resume %s as a match of %s: %w", oneLine(path), p.game.identity().name, err)
	}
	p.saved.owners, err = loadSeats(ctx, seatsPath(path), p.match.Seats)
	return err
}

// gameToResume returns the game and version that wrote a snapshot. Failing that it returns the nearest, whose refusal says why.
func gameToResume(games []Game, snapshot []byte) Game {
	saved, err := parseSnapshot(snapshot)
	if err != nil {
		return games[0]
	}
	named := gamesNamed(games, saved.Name)
	version := versionFlag{saved.Version, true}
	return slices.Concat(version.filter(named), named, games)[0]
}

// migrationCommand returns the command that takes a save to a game.
func (t *tool) migrationCommand(game Game) string {
	id := game.identity()
	if len(t.versionsOf(id.name)) > 1 {
		return "snapshot migrate FILE --to " + id.version + " --out NEW"
	}
	return "snapshot migrate FILE --out NEW"
}

// loadSeats reads the keys that own the seats of a save. Without the file, every seat is free.
func loadSeats(ctx context.Context, path string, seats int) (owners []*quicnet.Fingerprint, err error) {
	if !exists(path) {
		return nil, nil
	}
	data, err := readFile(ctx, path, "file of seats", maxSeatsFile)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(data, &owners) != nil || len(owners) != seats {
		return nil, fmt.Errorf("%s is not a list of %d fingerprints; remove it to resume with every seat free", oneLine(path), seats)
	}
	return owners, nil
}

// seatOwners gives the owners their IDs. A seat whose key is no longer admitted is free.
func (s savedMatch) seatOwners(guests *guestList) []peer.ID {
	owners := make([]peer.ID, len(s.owners))
	for seat, key := range s.owners {
		if key != nil {
			owners[seat], _ = guests.admit(*key)
		}
	}
	return owners
}

func newSavedMatch(match hostSession, keys roster) (savedMatch, error) {
	snapshot, err := match.Snapshot()
	saved := savedMatch{snapshot: snapshot, owners: make([]*quicnet.Fingerprint, match.Match().Seats)}
	for seat, id := range match.Owners() {
		if key, known := keys[id]; known {
			saved.owners[seat] = &key
		}
	}
	return saved, err
}

// checkSave says at the start whether a save will work, and not when it is too late.
func (f *hostFlags) checkSave() error {
	if f.save == "" {
		return nil
	}
	if f.save == "-" {
		return usageErrorf("--save needs a file, because stdout has the ticket")
	}
	inputs := []string{f.identity, f.tokenFile, f.keysFile, f.optionsFile}
	overwrites := f.force || sameFile(f.save, f.resume)
	for _, path := range []string{f.save, seatsPath(f.save)} {
		if err := cmp.Or(checkNotInput("save", path, inputs...), checkOutput(path, overwrites)); err != nil {
			return err
		}
	}
	trial, err := atomicfile.New(filepath.Dir(f.save), 0o600)
	if err == nil {
		trial.Discard()
	}
	return writeError(f.save, err)
}

// writeSavedMatch replaces each file in one step. It takes no context, because it is what a server does once it is interrupted.
func (t *tool) writeSavedMatch(path string, saved savedMatch) error {
	err := t.writeOutput(context.Background(), path, true, writing(saved.snapshot))
	if err != nil {
		return err
	}
	return t.writeOutput(context.Background(), seatsPath(path), true, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(saved.owners)
	})
}
