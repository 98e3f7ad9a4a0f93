package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type comeback struct {
	Tally        arena.Tally
	Away, Return int
}

// game ends half a second after seat 2 has been away and has come back, so the test waits for no fixed time.
var game = kernel.Game[comeback, uint16]{
	Name: "comeback", Version: "1", TickRate: 60,
	Init: func(*comeback, kernel.Match) error { return nil },
	Step: func(s *comeback, f *kernel.Frame[uint16]) {
		arena.Counting(0).Step(&s.Tally, f)
		if !f.Present(2) {
			s.Away++
		} else if s.Away > 0 {
			s.Return++
			if s.Return == 30 {
				f.End()
			}
		}
	},
}

// contact is how a process introduces itself.
type contact struct {
	ID          peer.ID
	Fingerprint quicnet.Fingerprint
	Addr        *net.UDPAddr
}

func TestMain(m *testing.M) {
	if os.Getenv("ISOTICK_E2E_PLAYER") == "" {
		os.Exit(m.Run())
	}
	if err := play(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// play is a player's whole process. It prints its contact, reads everyone's, and prints "playing" and then its last hash.
func play(dir, name, mode string) error {
	id, _ := strconv.Atoi(name)
	identity, err := quicnet.LoadOrCreateIdentity(filepath.Join(dir, name+".key"))
	if err != nil {
		return err
	}
	end, err := quicnet.Listen(quicnet.Config{Self: peer.ID(id), Identity: identity})
	if err != nil {
		return err
	}
	var contacts []contact
	err = errors.Join(json.NewEncoder(os.Stdout).Encode(contact{end.Self(), identity.Fingerprint(), end.Addr().(*net.UDPAddr)}),
		json.NewDecoder(os.Stdin).Decode(&contacts))
	for _, c := range contacts {
		if c.ID != end.Self() {
			err = errors.Join(err, end.AddPeer(quicnet.Peer{ID: c.ID, Fingerprint: c.Fingerprint, Addr: c.Addr}))
		}
	}
	file, createErr := os.Create(filepath.Join(dir, name+".replay"))
	if err := errors.Join(err, createErr); err != nil {
		return err
	}
	start := arena.With(lockstep.New[comeback, uint16], lockstep.Options{})
	if mode == "rollback" {
		start = arena.With(rollback.New[comeback, uint16], rollback.Options{Delay: 1})
	}
	match, err := start(game, session.Config[comeback, uint16]{
		Match: kernel.Match{Seats: 3}, Owners: arena.Owners(3), Transport: end, Input: arena.Held(1, 6), Record: file, Timeout: time.Minute,
		OnConfirm: func(f *kernel.Frame[uint16], _ *comeback) {
			if f.Tick == 30 {
				fmt.Println("playing")
			}
		},
	})
	for ; err == nil && !match.Done(); time.Sleep(4 * time.Millisecond) {
		err = match.Update(time.Now())
	}
	if err != nil {
		return err
	}
	fmt.Printf("%d %x\n", match.Confirmed(), match.Hash())
	return errors.Join(match.Close(), end.Close(), file.Close())
}

type process struct {
	*exec.Cmd
	in      io.Writer
	out     *bufio.Scanner
	contact contact
}

func launch(ctx context.Context, t *testing.T, dir string, id int, mode string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(ctx, os.Args[0], dir, strconv.Itoa(id), mode)}
	p.Env, p.Stderr = append(os.Environ(), "ISOTICK_E2E_PLAYER=1"), os.Stderr
	in, inErr := p.StdinPipe()
	out, outErr := p.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.Start()); err != nil {
		t.Fatal(err)
	}
	p.in, p.out = in, bufio.NewScanner(out)
	if err := json.Unmarshal([]byte(p.line()), &p.contact); err != nil {
		t.Fatal(err)
	}
	return p
}

// line returns the next line of output, or "" at its end.
func (p *process) line() string {
	p.out.Scan()
	return p.out.Text()
}

func TestKilledPlayerRejoinsFromANewAddress(t *testing.T) {
	for _, mode := range []string{"rollback", "lockstep"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			dir := t.TempDir()
			players := []*process{launch(ctx, t, dir, 1, mode), launch(ctx, t, dir, 2, mode), launch(ctx, t, dir, 3, mode)}
			contacts := []contact{players[0].contact, players[1].contact, players[2].contact}
			for _, p := range players {
				_ = json.NewEncoder(p.in).Encode(contacts) // a failure shows in what it prints
			}
			for _, p := range players {
				if line := p.line(); line != "playing" {
					t.Fatalf("peer %d says %q", p.contact.ID, line)
				}
			}
			if err := players[2].Process.Kill(); err != nil || players[2].Wait() == nil {
				t.Fatalf("it was not killed: %v", err)
			}
			// The others are not told its new port.
			players[2] = launch(ctx, t, dir, 3, mode)
			_ = json.NewEncoder(players[2].in).Encode(contacts)

			ends := map[string]int{}
			for _, p := range players {
				end := p.line()
				if err := p.Wait(); err != nil {
					t.Fatalf("peer %d: %v", p.contact.ID, err)
				}
				ends[end]++
				if end != replayed(t, filepath.Join(dir, fmt.Sprint(p.contact.ID, ".replay"))) {
					t.Errorf("peer %d's replay does not end at %s", p.contact.ID, end)
				}
			}
			if len(ends) != 1 {
				t.Errorf("the ticks and hashes at the end: %v", ends)
			}
		})
	}
}

func replayed(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := replays.Open(bytes.NewReader(data), int64(len(data)))
	if err == nil {
		err = replays.Verify(game, r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%d %x", r.End(), r.Info().Hash)
}
