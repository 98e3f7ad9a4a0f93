package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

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

// loadSavedMatch reads a snapshot of a game. Without its file of seats, every seat is free.
func loadSavedMatch(ctx context.Context, path string, game Game) (savedMatch, kernel.Match, error) {
	snapshot, err := readFile(ctx, path, "saved match", maxSnapshotFile)
	if err != nil {
		return savedMatch{}, kernel.Match{}, err
	}
	m, err := game.begin(kernel.Match{}, snapshot)
	if err != nil {
		if why := staleness(game, snapshot); why != "" {
			err = fmt.Errorf("%s; take it to this build with the command 'snapshot migrate FILE --out NEW', and resume NEW", why)
		}
		return savedMatch{}, m, fmt.Errorf("cannot resume %s as a match of %s: %w", oneLine(path), game.identity().name, err)
	}
	saved := savedMatch{snapshot: snapshot}
	if !exists(seatsPath(path)) {
		return saved, m, nil
	}
	data, err := readFile(ctx, seatsPath(path), "file of seats", maxSeatsFile)
	if err != nil {
		return saved, m, err
	}
	if json.Unmarshal(data, &saved.owners) != nil || len(saved.owners) != m.Seats {
		return saved, m, fmt.Errorf("%s is not a list of %d fingerprints; remove it to resume with every seat free", oneLine(seatsPath(path)), m.Seats)
	}
	return saved, m, nil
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
