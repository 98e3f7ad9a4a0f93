package duel

import (
	"bytes"
	"cmp"
	_ "embed" // for the move table
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/isotick/isotick/fixed"
)

//go:embed moves.json
var movesJSON []byte

var embeddedTable = sync.OnceValues(func() (*MoveTable, error) { return loadTable(movesJSON) })

const (
	maxMoves    = 32 // the bits of controls.motions
	maxTicks    = 10 * TickRate
	maxHealth   = 1_000_000
	maxSpeed    = 50 * fixed.One
	maxDistance = 400 * fixed.One
)

func loadTable(data []byte) (*MoveTable, error) {
	var t MoveTable
	err := decodeStrictly(data, &t)
	if err == nil {
		err = t.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("duel: moves.json: %w", err)
	}
	return &t, nil
}

// decodeStrictly refuses unknown fields, because a misspelled one would silently be zero.
func decodeStrictly[T MoveTable | Options](data []byte, into *T) error {
	data = bytes.TrimPrefix(data, []byte("\uFEFF")) // some Windows editors begin a file with one
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err := d.Decode(into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the text ends before its closing brace")
	}
	if err == nil && len(bytes.TrimSpace(data[d.InputOffset():])) > 0 {
		return errors.New("there is text after the closing brace")
	}
	return err
}

func (t *MoveTable) validate() error {
	if err := t.Body.validate(); err != nil {
		return fmt.Errorf("body: %w", err)
	}
	if err := within("the number of moves", len(t.Moves), 1, maxMoves); err != nil {
		return err
	}
	for i := range t.Moves {
		if err := t.Moves[i].validate(t.Moves[:i]); err != nil {
			return fmt.Errorf("move %d, %q: %w", i+1, t.Moves[i].Name, err)
		}
	}
	return nil
}

func (b *Body) validate() error {
	const slowest = fixed.One / 16
	return cmp.Or(
		within("health", b.Health, 1, maxHealth),
		within("width", b.Width, fixed.One, maxDistance),
		within("height", b.Height, fixed.One, maxDistance),
		within("crouchHeight", b.CrouchHeight, fixed.One, b.Height),
		within("walkSpeed", b.WalkSpeed, slowest, maxSpeed),
		within("backSpeed", b.BackSpeed, slowest, maxSpeed),
		within("jump.x", b.Jump.X, 0, maxSpeed),
		within("jump.y", b.Jump.Y, slowest, maxSpeed),
		within("gravity", b.Gravity, slowest, maxSpeed),
		within("friction", b.Friction, slowest, maxSpeed),
		within("flooredTicks", b.FlooredTicks, 1, maxTicks),
	)
}

func (m *Move) validate(earlier []Move) error {
	switch {
	case m.Name == "":
		return errors.New("it needs a name")
	case m.Hit.Empty():
		return errors.New("the hit box is empty; its min must be left of and below its max")
	case m.Limb.Empty() && m.Limb != fixed.Box{}:
		return errors.New("the limb box is empty; its min must be left of and below its max")
	case strings.Trim(m.Motion, "123456789") != "" || len(m.Motion) > motionTicks:
		return fmt.Errorf("motion is %q; use up to %d keypad digits, such as \"236\"", m.Motion, motionTicks)
	}
	for i := range earlier {
		switch e := &earlier[i]; {
		case e.Name == m.Name:
			return fmt.Errorf("move %d has the same name", i+1)
		case e.hides(m):
			return fmt.Errorf("it can never start, because %q takes its input first; put it before that move", e.Name)
		}
	}
	return cmp.Or(
		oneOf("button", m.Button, Light, Heavy, Kick, Throw),
		oneOf("posture", m.Posture, Stand, Crouch, Ground, Air),
		oneOf("guard", m.Guard, Mid, Low, High, Grab),
		within("startup", m.Startup, 1, maxTicks),
		within("active", m.Active, 1, maxTicks),
		within("recovery", m.Recovery, 0, maxTicks),
		within("invulnerable", m.Invulnerable, 0, m.Ticks()),
		within("damage", m.Damage, 1, maxHealth),
		within("chip", m.Chip, 0, m.Damage),
		within("hitStun", m.HitStun, 0, maxTicks),
		within("blockStun", m.BlockStun, 0, maxTicks),
		within("hitStop", m.HitStop, 0, maxTicks),
		within("projectileSpeed", m.ProjectileSpeed, 0, maxSpeed),
		within("lunge.x", m.Lunge.X, -maxSpeed, maxSpeed),
		within("lunge.y", m.Lunge.Y, 0, maxSpeed),
		within("push.x", m.Push.X, -maxSpeed, maxSpeed),
		within("push.y", m.Push.Y, 0, maxSpeed),
		within("the reach of hit", reach(m.Hit), 0, maxDistance),
		within("the reach of limb", reach(m.Limb), 0, maxDistance),
	)
}

// hides reports whether every input that fits later also fits m.
func (m *Move) hides(later *Move) bool {
	posture := m.Posture == later.Posture || m.Posture == Ground && later.Posture != Air
	return posture && m.Button == later.Button && strings.Contains(later.Motion, m.Motion)
}

func reach(b fixed.Box) fixed.Q32 {
	return max(b.Min.X.Abs(), b.Min.Y.Abs(), b.Max.X.Abs(), b.Max.Y.Abs())
}

func within[T int | int32 | fixed.Q32](field string, value, lo, hi T) error {
	if value < lo || value > hi {
		return fmt.Errorf("%s is %v; use %v to %v", field, value, lo, hi)
	}
	return nil
}

func oneOf[T Input | Posture | Guard](field string, value T, allowed ...T) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%s is %q; use one of %v", field, value, allowed)
	}
	return nil
}
