package session_test

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/isotick/isotick/internal/testkit"
)

func TestCoreStaysLight(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	out, err := exec.Command("go", "list", "-deps", "../fixed", "../kernel", "../rollback", "../lockstep").Output()
	testkit.OK(t, err)
	if heavy := regexp.MustCompile(`(?m)^(net|.*(quic|pion|gopter|cobra|html).*)$`).FindAll(out, -1); heavy != nil {
		t.Errorf("a game's binary would hold %s", heavy)
	}
}
