package handshake_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/handshake"
)

func hello() handshake.Hello {
	return handshake.Hello{Nonce: 1 << 60, Echo: 2, Late: true, Window: 8, Oldest: 700,
		Terms: handshake.Terms{Protocol: handshake.Protocol, Game: "duel", Version: "1.4", Mode: "rollback"}}
}

func TestOutcomes(t *testing.T) {
	const own, a, b, c = 99, 1, 2, 3
	type step struct {
		nonce, echo uint64
		want        handshake.Outcome
		known       uint64
		bound       bool
	}
	for name, story := range map[string][]step{
		"a meeting": {
			{a, 0, handshake.First, a, false}, {a, own + 1, handshake.Same, a, false},
			{a, own, handshake.Same, a, true}, {a, 0, handshake.Same, a, true},
		},
		"a restart before the meeting": {
			{a, 0, handshake.First, a, false}, {b, 0, handshake.First, b, false}, {a, 0, handshake.Stale, b, false},
			{b, own, handshake.Same, b, true}, {a, own, handshake.Stale, b, true},
		},
		"restarts after it": {
			{a, own, handshake.First, a, true}, {b, 0, handshake.Stranger, a, true}, {b, own, handshake.Replaced, b, true},
			{c, own, handshake.Replaced, c, true}, {a, own, handshake.Stale, c, true}, {b, own, handshake.Stale, c, true},
		},
		"a dead session's late hello does not lock out the live one": {
			{b, 0, handshake.First, b, false}, {a, 0, handshake.First, a, false},
			{b, own, handshake.First, b, true}, {a, own, handshake.Stale, b, true},
		},
	} {
		var s handshake.State
		for i, e := range story {
			if got := s.Receive(&handshake.Hello{Nonce: e.nonce, Echo: e.echo}, own); got != e.want || s.Nonce() != e.known || s.Bound() != e.bound {
				t.Errorf("%s, step %d: outcome %d, nonce %d, bound %v; want %+v", name, i, got, s.Nonce(), s.Bound(), e)
			}
		}
	}
}

func TestHellosAreSpaced(t *testing.T) {
	var s handshake.State
	due := [...]bool{s.Due(0), s.Due(time.Millisecond), s.Due(time.Second), s.Due(time.Second)}
	if due != [...]bool{true, false, true, false} {
		t.Error("a hello must be due at once, and then only after a wait")
	}
}

// termFields returns the index of each term by its name, with each of the rules as a term of its own.
func termFields() map[string][]int {
	fields := map[string][]int{}
	for term := range reflect.TypeFor[handshake.Terms]().Fields() {
		if term.Type.Kind() != reflect.Struct {
			fields[term.Name] = term.Index
			continue
		}
		for rule := range term.Type.Fields() {
			fields[rule.Name] = slices.Concat(term.Index, rule.Index)
		}
	}
	return fields
}

func TestEveryTermTravelsAndHasItsOwnText(t *testing.T) {
	ours, texts := hello().Terms, map[string]string{}
	if text := ours.Differ(&ours); text != "" {
		t.Errorf("equal terms differ: %s", text)
	}
	for name, index := range termFields() {
		h := hello()
		switch field := reflect.ValueOf(&h.Terms).Elem().FieldByIndex(index); field.Kind() {
		case reflect.String:
			field.SetString("\x1b[2J")
		case reflect.Bool:
			field.SetBool(true)
		case reflect.Uint64:
			field.SetUint(1 << 63)
		default:
			field.SetInt(1 << 30)
		}
		got, err := handshake.Parse(h.Append(nil))
		if err != nil || got != h && name != "Protocol" {
			t.Errorf("%s: parsed as %+v, %v", name, got, err)
		}
		text := ours.Differ(&got.Terms)
		if text == "" || texts[text] != "" || strings.Contains(text, "\x1b") {
			t.Errorf("%s: the text %q is empty, unsafe or that of %q", name, text, texts[text])
		}
		texts[text] = name
	}
}

func TestAnotherProtocolCanAskForNoAnswer(t *testing.T) {
	h := hello()
	h.Terms.Protocol, h.Satisfied = handshake.Protocol+1, true
	if got, err := handshake.Parse(h.Append(nil)); err != nil || !got.Satisfied {
		t.Errorf("parsed as %+v, %v", got, err)
	}
}

func TestTheCauseIsNamedBeforeItsEffect(t *testing.T) {
	ours, theirs := hello().Terms, hello().Terms
	theirs.Seed, theirs.First = 5, 6
	if text := ours.Differ(&theirs); !strings.Contains(text, "Match.Seed is 5 there and 0 here") {
		t.Error(text)
	}
}

func TestMalformedHellosAreRefused(t *testing.T) {
	h := hello()
	data := h.Append(nil)
	h.Nonce = 0
	bad := [][]byte{h.Append(nil), append(data, 0)}
	for n := range data {
		bad = append(bad, data[:n])
	}
	for _, body := range bad {
		if _, err := handshake.Parse(body); err == nil {
			t.Errorf("%x parses", body)
		}
	}
}

func FuzzParse(f *testing.F) {
	seed := hello()
	seed.Satisfied = true
	f.Add(seed.Append(nil))
	f.Fuzz(func(t *testing.T, body []byte) {
		h, err := handshake.Parse(body)
		if err != nil {
			return
		}
		if again, err := handshake.Parse(h.Append(nil)); err != nil || again != h {
			t.Fatalf("%+v became %+v, %v", h, again, err)
		}
		text := seed.Terms.Differ(&h.Terms)
		if (text == "") != (h.Terms == seed.Terms) || strings.ContainsAny(text, "\x1b\r\n") {
			t.Fatalf("the text for %+v is %q", h.Terms, text)
		}
	})
}
