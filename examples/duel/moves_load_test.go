package duel

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

func TestMoveTableSavedOnWindows(t *testing.T) {
	want, _ := embeddedTable()
	crlf := bytes.ReplaceAll(movesJSON, []byte("\n"), []byte("\r\n"))
	got, err := loadTable(append([]byte("\uFEFF"), crlf...))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the table differs, with error %v", err)
	}
}

func TestMoveTableCutShort(t *testing.T) {
	for _, size := range []int{0, len(movesJSON) / 2} {
		if _, err := loadTable(movesJSON[:size]); err == nil || !strings.Contains(err.Error(), "ends before its closing brace") {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
