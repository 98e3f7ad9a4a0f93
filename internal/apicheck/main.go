// Command apicheck checks the module against api.txt, the list of all that programs may rely on: one line for each exported
// constant, variable, function, type, field and method, for each command and flag of the tool, and for each route of the server.
//
// A line that is gone or changed is an incompatible change, and always fails. With -add, new lines are entered.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
)

const listing = "api.txt"

func main() {
	add := flag.Bool("add", false, "enter what is new in "+listing)
	flag.Parse()
	if err := run(*add); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(add bool) error {
	text, err := os.ReadFile(listing)
	if err != nil {
		return err
	}
	now, err := declarations("./...")
	if err != nil {
		return err
	}
	served, err := routes()
	if err != nil {
		return err
	}
	now = slices.Concat(now, commands(nil), served)
	slices.Sort(now)
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	gone, added := compare(promised, now)
	switch {
	case len(gone) > 0:
		return errors.New("these are gone or changed, which breaks programs written against a release:\n  " + strings.Join(gone, "\n  "))
	case add:
		return os.WriteFile(listing, []byte(strings.Join(now, "\n")+"\n"), 0o644)
	case len(added) > 0:
		return errors.New("these are new; if they are to be kept for good, run go run ./internal/apicheck -add:\n  " + strings.Join(added, "\n  "))
	}
	return nil
}

func compare(promised, now []string) (gone, added []string) {
	without := func(lines, others []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	}
	return without(promised, now), without(now, promised)
}
