package cli

import (
	"context"
	"fmt"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/replays"
)

func (g GameOf[S, I]) capture(a, b *replays.Replay) (*desync.Capture, error) {
	return desync.FromReplays(g.rules, a, b)
}

func (t *tool) compareReplays(ctx context.Context, first, second string) (c *desync.Capture, err error) {
	err = withReplay(ctx, first, func(a *replays.Replay) error {
		return withReplay(ctx, second, func(b *replays.Replay) error {
			if one, other := a.Info().Game, b.Info().Game; one != other {
				return fmt.Errorf("they are replays of %q and %q; name two of one match", one, other)
			}
			game, err := t.gameFor(a.Info())
			if err == nil {
				c, err = game.capture(a, b)
			}
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("%s against %s: %w", oneLine(first), oneLine(second), err)
	}
	return c, nil
}
