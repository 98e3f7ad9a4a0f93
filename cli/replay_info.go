package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

// maxSeatChanges bounds the list of drops and joins, so that memory does not grow with the file.
const maxSeatChanges = 1000

func (t *tool) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "info FILE|FOLDER...",
		Short: "Describe a replay, or list several",
		Long: `Describe a replay of any game: its match, players, result, length, drops, joins,
repairs and messages. A damaged one is described as far as it is whole, and the
exit code is then 1.

Several files, or a folder, are listed in a table, and only a small part of each
is read. The names, date, result and messages are whatever the recording peer
wrote, and nothing verifies them.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			switch {
			case len(paths) == 0:
				return usageErrorf("name at least one .replay file, or a folder of them")
			case len(paths) > 1 || isFolder(paths[0]):
				return t.list(cmd.Context(), paths)
			}
			return aboutFile(paths[0], t.info(cmd.Context(), paths[0]))
		},
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

type infoResult struct {
	File     string      `json:"file"`
	Format   int         `json:"format"`
	Game     string      `json:"game"`
	Version  string      `json:"version"`
	TickRate int         `json:"tickRate"`
	Mode     string      `json:"mode"`
	MatchID  uint64      `json:"matchId,string"`
	Seats    int         `json:"seats"`
	Seed     uint64      `json:"seed,string"`
	Options  []byte      `json:"options"`
	Self     peer.ID     `json:"self"`
	Owners   []peer.ID   `json:"owners"`
	FromInit bool        `json:"fromInit"`
	Start    kernel.Tick `json:"start"`
	End      kernel.Tick `json:"end"`
	Ticks    int64       `json:"ticks"`
	Seconds  float64     `json:"seconds"`
	Hash     string      `json:"hash"`
	Ended    bool        `json:"ended"`
	Cut      bool        `json:"cut"`

	Keyframes     int64          `json:"keyframes"`
	KeyframeBytes int64          `json:"keyframeBytes"`
	LastKeyframe  kernel.Tick    `json:"lastKeyframe"`
	Present       []int          `json:"present"` // on the first tick
	Changes       []seatChange   `json:"changes"`
	ChangeCount   int64          `json:"changeCount"`
	Repairs       []kernel.Tick  `json:"repairs"`
	RepairCount   int64          `json:"repairCount"`
	Panic         *recordedPanic `json:"panic,omitempty"`
	DamagedAt     int64          `json:"damagedAt,omitempty"`

	listingResult
	messagesResult
}

type seatChange struct {
	Tick  kernel.Tick `json:"tick"`
	Seat  int         `json:"seat"`
	Kind  string      `json:"kind"`            // "drop" or "join"
	Fresh bool        `json:"fresh,omitempty"` // the seat has a new owner
}

type recordedPanic struct {
	Tick    kernel.Tick `json:"tick"`
	Message string      `json:"message"`
}

func (t *tool) info(ctx context.Context, path string) error {
	return withFile(ctx, path, replayFile, func(file *io.SectionReader) error {
		r, openErr := openReplay(file)
		res := infoResult{File: path}
		if damage, ok := errors.AsType[*replays.DamageError](openErr); ok {
			r, _ = replays.Open(file, damage.Offset) // if no part is whole, r is nil and only the damage is reported
			res.DamagedAt = damage.Offset
		}
		if r == nil {
			return openErr
		}
		if err := res.describe(r); err != nil {
			return err
		}
		return errors.Join(t.print(res), openErr)
	})
}

func (res *infoResult) describe(r *replays.Replay) error {
	view, err := replayview.Of(r)
	if err != nil {
		return err
	}
	i := r.Info()
	*res = infoResult{
		File: res.File, DamagedAt: res.DamagedAt, Format: i.Format, Game: i.Game, Version: i.Version, TickRate: i.TickRate,
		Mode: i.Mode, MatchID: i.MatchID, Seats: i.Match.Seats, Seed: i.Match.Seed, Self: i.Self,
		FromInit: i.FromInit, Start: i.Start, End: i.End, Ticks: i.Ticks(), Seconds: i.Duration().Seconds(),
		Hash: hashText(i.Hash), Ended: i.Ended, Cut: i.Cut && res.DamagedAt == 0, RepairCount: i.RepairCount,
		// None of these is null in JSON.
		Options: append([]byte{}, i.Match.Options...), Owners: append([]peer.ID{}, i.Owners...),
		Repairs: append([]kernel.Tick{}, i.Repairs...), Present: []int{}, Changes: []seatChange{},
	}
	res.listingResult = listingResultOf(i.Listing)
	res.messagesResult, err = messagesResultOf(r)
	if err != nil {
		return err
	}
	res.Keyframes, res.KeyframeBytes, res.LastKeyframe = view.Keyframes()
	if i.Fault != nil {
		res.Panic = &recordedPanic{Tick: i.Fault.Tick, Message: i.Fault.Message}
	}
	var present seats.Set
	for tick, err := range view.Ticks(i.Start) {
		if err != nil {
			return err
		}
		if tick.Tick == i.Start {
			present = tick.Present
			res.Present = seatList(tick.Present)
		}
		for _, seat := range seatList(present.SymmetricDifference(tick.Present).Union(tick.Fresh)) {
			change := seatChange{Tick: tick.Tick, Seat: seat, Kind: "join", Fresh: tick.Fresh.Has(seat)}
			if !tick.Present.Has(seat) {
				change.Kind = "drop"
			}
			res.ChangeCount++
			if res.ChangeCount <= maxSeatChanges {
				res.Changes = append(res.Changes, change)
			}
		}
		present = tick.Present
	}
	return nil
}

// seatList is never nil, which JSON would show as null.
func seatList(set seats.Set) []int { return slices.AppendSeq([]int{}, set.All()) }

func numberList[N ~int | ~int64 | ~uint16](numbers []N) string {
	if len(numbers) == 0 {
		return "none"
	}
	spaced := strings.Trim(fmt.Sprint(numbers), "[]")
	return strings.ReplaceAll(spaced, " ", ", ")
}

func (res infoResult) text() string {
	var b strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&b, "%-10s %s\n", name, fmt.Sprintf(format, args...))
	}
	row("file", "%s, format %d", oneLine(res.File), res.Format)
	row("game", "%s %s, %d ticks a second", oneLine(res.Game), oneLine(res.Version), res.TickRate)
	res.listingResult.writeRows(row)
	row("match", "ID %d, seed %d", res.MatchID, res.Seed)
	if len(res.Options) > 0 {
		row("options", "%s", brief(string(res.Options)))
	}
	if res.Mode != "" {
		row("mode", "%s", brief(res.Mode))
	}
	if res.Self != peer.None {
		row("recorder", "peer %d", res.Self)
	}
	row("seats", "%d; present at the start: %s", res.Seats, seatsText(res.Present))
	if len(res.Owners) > 0 {
		row("owners", "%s", ownersText(res.Owners))
	}
	row("beginning", "%s", res.beginning())
	length := time.Duration(res.Seconds * float64(time.Second)).Round(time.Millisecond)
	row("length", "%s, %v, from tick %d up to %d", ticksText(res.Ticks), length, res.Start, res.End)
	row("keyframes", "%s", res.keyframes())
	row("final hash", "%s", res.Hash)
	for _, group := range groupChanges(res.Changes) {
		row(group.kind, "%s", group.text())
	}
	writeRest(row, res.ChangeCount-int64(len(res.Changes)), "drops and joins")
	res.messagesResult.writeRows(row)
	if res.RepairCount > 0 {
		row("repairs", "%d, after ticks %s", res.RepairCount, brief(numberList(res.Repairs)))
	}
	if res.Panic != nil {
		row("panic", "on tick %d: %s", res.Panic.Tick, brief(res.Panic.Message))
	}
	row("ending", "%s", res.ending())
	return b.String()
}

func (res infoResult) beginning() string {
	if res.FromInit {
		return "from Init, says the file; replay verify checks that"
	}
	return fmt.Sprintf("from a saved state before tick %d, not from Init", res.Start)
}

func (res infoResult) keyframes() string {
	if res.Keyframes == 0 {
		return "none, so every state takes a re-run from Init"
	}
	return fmt.Sprintf("%d, the last before tick %d; %d bytes in all", res.Keyframes, res.LastKeyframe, res.KeyframeBytes)
}

func (res infoResult) ending() string {
	match := "the match had not ended"
	if res.Ended {
		match = "the match ended"
	}
	switch {
	case res.DamagedAt > 0:
		return fmt.Sprintf("the file is damaged from byte %d on, where %s", res.DamagedAt, match)
	case res.Cut:
		return "the file was cut short, and " + match
	}
	return "the recording was closed, and " + match
}

// brief is oneLine for text that may be very long.
func brief(s string) string {
	const most = 200
	if len(s) > most {
		return fmt.Sprintf("%s... (%d bytes)", oneLine(clip(s, most)), len(s))
	}
	return oneLine(s)
}
