package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/kernel"
)

func (t *tool) snapshotInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "info FILE",
		Short: "Describe a snapshot, and who held each seat",
		Long:  "Describe a snapshot of any game: its version, match and tick, and who held each seat.",
		Args:  snapshotFile.one,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withSnapshot(cmd.Context(), args[0], func(saved *parsedSnapshot) error {
				return t.print(describeSnapshot(args[0], saved))
			})
		},
	}
}

type snapshotInfo struct {
	File        string      `json:"file"`
	Format      int         `json:"format"`
	Game        string      `json:"game"`
	Version     string      `json:"version"`
	Seats       int         `json:"seats"`
	Seed        uint64      `json:"seed,string"`
	Options     []byte      `json:"options"`
	Tick        kernel.Tick `json:"tick"`
	Present     []int       `json:"present"`
	Ended       bool        `json:"ended"`
	Holders     []string    `json:"holders"`
	StateBytes  int         `json:"stateBytes"`
	StateSchema string      `json:"stateSchema"`
	InputSchema string      `json:"inputSchema"`
	ConstData   string      `json:"constData"`
}

func describeSnapshot(path string, saved *parsedSnapshot) snapshotInfo {
	info := snapshotInfo{
		File: path, Format: saved.Format(), Game: saved.Name, Version: saved.Version,
		Seats: saved.Seats, Seed: saved.Seed, Options: saved.Options,
		Tick: kernel.Tick(saved.Tick), Present: seatList(saved.Present), Ended: saved.Ended, Holders: []string{},
		StateBytes: len(saved.state), StateSchema: hashText(saved.StateSchema), InputSchema: hashText(saved.InputSchema),
		ConstData: hashText(saved.ConstHash),
	}
	for _, holder := range saved.Holders {
		if !utf8.ValidString(holder) { // JSON would replace the bytes, and two holders could then look alike.
			holder = oneLine(holder)
		}
		info.Holders = append(info.Holders, holder)
	}
	return info
}

func (info snapshotInfo) text() string {
	var out namedRows
	out.add("file", "%s, format %d", oneLine(info.File), info.Format)
	out.add("game", "%s %s", oneLine(info.Game), oneLine(info.Version))
	out.add("match", "seed %d, %d bytes of options", info.Seed, len(info.Options))
	if info.Ended {
		out.add("tick", "%d; the match has ended", info.Tick)
	} else {
		out.add("tick", "%d runs next", info.Tick)
	}
	out.add("state", "%d bytes, schema %s", info.StateBytes, info.StateSchema)
	out.add("input", "schema %s", info.InputSchema)
	out.add("const data", "%s", info.ConstData)
	out.add("seats", "%d; present: %s", info.Seats, seatsText(info.Present))
	for seat, holder := range info.Holders {
		if holder != "" {
			out.add(fmt.Sprintf("seat %d", seat), "held by %s", holderText(holder))
		}
	}
	return out.String()
}

// holderText lists the parts of a holder, which a session separates with a tab: the player's key and name.
func holderText(holder string) string {
	var parts []string
	for part := range strings.FieldsFuncSeq(holder, func(r rune) bool { return r == '\t' }) {
		parts = append(parts, oneLine(part))
	}
	return strings.Join(parts, ", ")
}
