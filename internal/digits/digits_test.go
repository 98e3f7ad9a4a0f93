package digits

import "testing"

func TestGroup(t *testing.T) {
	for n, want := range map[int]string{0: "0", 999: "999", -999: "-999", 4312: "4,312", -123456: "-123,456", 1234567: "1,234,567"} {
		if got := Group(n); got != want {
			t.Errorf("%d is written as %s, want %s", n, got, want)
		}
	}
}
