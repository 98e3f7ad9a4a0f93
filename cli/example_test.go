package cli_test

import (
	"context"
	"fmt"
	"os"

	"github.com/isotick/isotick/cli"
)

// A game's own main calls cli.Main(cli.NewGame(game)). Run does the same, and returns the exit code.
func ExampleRun() {
	args := []string{"replay", "verify", "."}
	code := cli.Run(context.Background(), args, os.Stdout, os.Stderr, cli.NewGame(tally))
	fmt.Println("exit code", code)
	// Output:
	// .: unchecked: the folder holds no .replay file
	// exit code 125
}
