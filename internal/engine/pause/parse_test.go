package pause

import (
	"reflect"
	"testing"
)

func TestParseReadsWhatAppendWrote(t *testing.T) {
	s := Schedule{speed: 1500}
	s.Apply(10, 2, 1, Order{Lead: 8, Pause: 1, Speed: 500})
	s.Apply(12, 3, 1, Order{Lead: 8, Speed: MaxSpeed})
	s.charge(2, 1)
	s.charge(700, 3)
	data := s.Append(nil)
	if got, err := Parse(data); err != nil || !reflect.DeepEqual(got, s) {
		t.Errorf("got %+v, %v", got, err)
	}
	for name, bad := range map[string][]byte{
		"empty":         nil,
		"cut short":     data[:len(data)-1],
		"too slow":      (&Schedule{speed: MinSpeed - 1}).Append(nil),
		"a later stop":  (&Schedule{speeds: []Change{{Tick: 4}}}).Append(nil),
		"later too far": (&Schedule{speeds: []Change{{Speed: MaxSpeed + 1}}}).Append(nil),
	} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%s: it was taken", name)
		}
	}
}
