package plan

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

type card struct {
	Back uint8
	Face uint8 `isotick:"secret"`
	Turn uint8
}

type dealt struct {
	Top    card
	Pair   [2]card
	List   []card
	ByName map[uint8]card
	Last   *card
	Notes  []uint8 `isotick:"secret"`
	Shown  bool
}

func deal(face uint8) *dealt {
	c := card{1, face, 2}
	d := &dealt{Top: c, Pair: [2]card{c, c}, List: []card{c, c}, ByName: map[uint8]card{3: c}, Last: &c, Shown: true}
	if face != 0 {
		d.Notes = []uint8{face}
	}
	return d
}

func dealtPart() *Part { return testkit.Must(CompilePart(reflect.TypeFor[dealt](), "State.Dealt")) }

func TestPartLeavesOutSecretsAtEveryDepth(t *testing.T) {
	part := dealtPart()
	data := part.Append(nil, AddressOf(deal(77)))
	if !bytes.Equal(data, part.Append(nil, AddressOf(deal(0)))) {
		t.Errorf("the encoding %v depends on the secrets", data)
	}
	var got dealt
	testkit.OK(t, part.Decode(data, AddressOf(&got)))
	if !reflect.DeepEqual(&got, deal(0)) {
		t.Errorf("got %+v", got)
	}
}

func TestPartDecodesIntoNewMemory(t *testing.T) {
	part := dealtPart()
	other := deal(0)
	other.List[0].Back, other.ByName[3], other.Last.Back = 9, card{}, 9
	target := deal(0)
	kept := *target
	testkit.OK(t, part.Decode(part.Append(nil, AddressOf(other)), AddressOf(target)))
	if !reflect.DeepEqual(target, other) || !reflect.DeepEqual(&kept, deal(0)) {
		t.Errorf("got %+v, and a shallow copy from before became %+v", target, kept)
	}
}

func TestPartRefusesDataThatIsCutPaddedOrInvalid(t *testing.T) {
	part := dealtPart()
	data := part.Append(nil, AddressOf(deal(0)))
	testkit.OK(t, part.Check(data))
	bad := [][]byte{append(bytes.Clone(data), 0), append(bytes.Clone(data[:len(data)-1]), 2)}
	for length := range data {
		bad = append(bad, data[:length])
	}
	for _, data := range bad {
		if part.Check(data) == nil || part.Decode(data, AddressOf(new(dealt))) == nil {
			t.Errorf("%v is accepted", data)
		}
	}
}

func TestPartRefusesWhatItCannotSendWithoutTheSecrets(t *testing.T) {
	type hidden struct {
		Face uint8 `isotick:"secret"`
	}
	_, err := CompilePart(reflect.TypeFor[[]hidden](), "State.Deck")
	testkit.WantError(t, err, "State.Deck[] has only secret fields", "tag the whole slice")
	_, err = CompilePart(reflect.TypeFor[map[card]bool](), "State.Seen")
	testkit.WantError(t, err, "State.Seen[key].Face", "tag the whole map")
}
