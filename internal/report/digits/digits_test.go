package digits

import "testing"

func TestGroupSeparatesThousands(t *testing.T) {
	for n, want := range map[int]string{0: "0", 999: "999", -999: "-999", 4312: "4,312", -123456: "-123,456", 1234567: "1,234,567"} {
		if got := Group(n); got != want {
			t.Errorf("%d is written as %s, want %s", n, got, want)
		}
	}
}

func TestParseAcceptsOnlyWellPlacedCommas(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "010": 10, "4312": 4312, "4,312": 4312, "-1,234,567": -1234567} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%s is read as %d, with the error %v", text, got, err)
		}
	}
	for _, text := range []string{"", ",", "1,2", "0,200", "1234,567", "1,200,", "1.200", "9,223,372,036,854,775,808"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q is read as %d", text, got)
		}
	}
}
