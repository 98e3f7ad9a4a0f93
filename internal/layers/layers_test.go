package layers_test

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

const module = "github.com/isotick/isotick/"

// layer is a row of the table in docs/architecture.md.
type layer struct {
	name string
	// packages holds paths. One that ends in /... stands for the folder too, and the longest that matches counts.
	packages []string
	// uses names the layers that its packages may import, besides their own and base.
	uses []string
}

var layers = []layer{
	{"base", []string{"fixed/...", "peer", "internal/wire", "internal/deque", "internal/bitset", "internal/seats", "internal/hashchain", "internal/atomicfile"}, nil},
	{"schema", []string{"internal/schema/..."}, nil},
	{"kernel", []string{"kernel", "internal/sim/control", "internal/sim/events", "internal/format/snapshot"}, []string{"schema"}},
	{"formats", []string{"replays", "desync", "internal/format/...", "internal/report/..."}, []string{"schema", "kernel"}},
	{"simulation", []string{"internal/sim/..."}, []string{"schema", "kernel", "formats"}},
	{"netcode", []string{"internal/netcode/..."}, nil},
	{"replication", []string{"internal/replication/..."}, []string{"schema", "kernel", "netcode"}},
	{"engine parts", []string{"internal/engine/..."}, []string{"kernel", "formats", "simulation", "netcode"}},
	{"engine", []string{"internal/engine"}, []string{"formats", "simulation", "netcode", "engine parts"}},
	{"topologies", []string{"internal/engine/mesh", "internal/engine/meshpeer", "internal/engine/star/..."},
		[]string{"kernel", "formats", "simulation", "netcode", "replication", "engine parts", "engine"}},
	{"sessions", []string{"session", "rollback", "lockstep", "hosted", "replica"},
		[]string{"schema", "kernel", "formats", "simulation", "netcode", "replication", "engine parts", "topologies", "engine"}},
	{"physics and navigation", []string{"physics", "nav/..."}, []string{"kernel"}},
	{"view", []string{"view"}, []string{"kernel", "sessions"}},
	{"transports", []string{"peer/...", "internal/identity", "internal/lossy", "internal/udpsocket", "internal/jsutil"}, nil},
	{"lobby", []string{"peer/lobby/...", "internal/lobby/..."}, []string{"kernel", "sessions", "transports"}},
	{"games", []string{"examples/..."}, []string{"kernel", "sessions", "physics and navigation"}},
	{"tools", []string{"cli/...", "cmd/...", "simtest/...", "desync/vet/...", "internal/source/...", "internal/proptest/...", "internal/apicheck"},
		[]string{"schema", "kernel", "formats", "simulation", "replication", "sessions", "transports", "lobby", "games"}},
	{"testing", []string{"internal/testing/...", "internal/layers"},
		[]string{"schema", "kernel", "formats", "simulation", "netcode", "engine parts", "sessions", "physics and navigation", "transports", "lobby", "games"}},
}

// layerOf returns the layer of a package, or nil.
func layerOf(pkg string) *layer {
	var best *layer
	longest := 0
	for i := range layers {
		for _, pattern := range layers[i].packages {
			root, isTree := strings.CutSuffix(pattern, "/...")
			switch {
			case pkg == pattern:
				return &layers[i]
			case isTree && strings.HasPrefix(pkg+"/", root+"/") && len(root) > longest:
				best, longest = &layers[i], len(root)
			}
		}
	}
	return best
}

func goList(t *testing.T, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	testkit.OK(t, err)
	return string(out)
}

// imports returns what each package of the module imports, tests aside. The module's own paths are relative.
func imports(t *testing.T) map[string][]string {
	all := map[string][]string{}
	listing := goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...")
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		all[strings.TrimPrefix(fields[0], module)] = fields[1:]
	}
	return all
}

func TestPackagesImportOnlyFromTheLayersThatTheirOwnUses(t *testing.T) {
	for pkg, imported := range imports(t) {
		own := layerOf(pkg)
		if own == nil {
			t.Errorf("%s is in no layer", pkg)
			continue
		}
		for _, full := range imported {
			other, ours := strings.CutPrefix(full, module)
			used := layerOf(other)
			if !ours || used == nil {
				continue
			}
			if used != own && used.name != "base" && !slices.Contains(own.uses, used.name) {
				t.Errorf("%s is in the layer %q and imports %s, which is in %q", pkg, own.name, other, used.name)
			}
		}
	}
}

func TestOnlyThePlanUsesUnsafe(t *testing.T) {
	for pkg, imported := range imports(t) {
		if slices.Contains(imported, "unsafe") != (pkg == "internal/schema/plan") {
			t.Errorf("%s imports %v", pkg, imported)
		}
	}
}

func TestOnlyTheLobbysServerLinksNATS(t *testing.T) {
	if listing := goList(t, "-deps", path.Join(module, "peer/lobby")); strings.Contains(listing, "nats") {
		t.Error("a game's client would hold NATS")
	}
	if listing := goList(t, "-deps", path.Join(module, "cmd/isotick")); strings.Contains(listing, "nats-server") {
		t.Error("the tool would hold a NATS server")
	}
}

func TestCoreLinksNoNetworkOrTestLibrary(t *testing.T) {
	args := []string{"-deps"}
	for _, pkg := range []string{"fixed", "kernel", "rollback", "lockstep", "hosted", "replica", "view", "physics", "nav"} {
		args = append(args, path.Join(module, pkg))
	}
	heavy := regexp.MustCompile(`(?m)^(net|testing|.*(quic|pion|gopter|cobra|html).*)$`)
	if found := heavy.FindAllString(goList(t, args...), -1); found != nil {
		t.Errorf("a game's binary would hold %s", found)
	}
}
