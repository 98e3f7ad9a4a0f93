package cli_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/testing/testkit"
)

const dressedGame = `package game

import "github.com/isotick/isotick/kernel"

type Weapon struct {
	Damage int32
	Scale  float32 ` + "`isotick:\"-\"`" + `
	Draw   func()  ` + "`isotick:\"-\"`" + `
	Frames int     ` + "`isotick:\"-\"`" + `
}

type State struct {
	Weapons []Weapon ` + "`isotick:\"const\"`" + `
}

var Game = kernel.Game[State, int]{Step: func() { step(new(State)) }}

func step(s *State) {
	s.Weapons[0].Frames++
	s.Weapons[0].Damage++
}
`

func TestVetIgnoresViewDataInsideConstData(t *testing.T) {
	vetModule(t, "")
	testkit.OK(t, os.WriteFile("game.go", []byte(dressedGame), 0o666))
	var out bytes.Buffer
	cli.Run(t.Context(), []string{"vet"}, &out, &out)
	if found := out.String(); strings.Count(found, "game.go:") != 1 || !strings.Contains(found, "game.go:20:") {
		t.Errorf("want one finding, for the write to Damage, and got\n%s", found)
	}
}
