package cli

import (
	"strings"
	"testing"
)

// A lobby refuses such text, but the tool may be pointed at any server.
func TestAStrangersTextStaysInItsCell(t *testing.T) {
	const forged = "%d\tx\nFAKE\x1b[2J\u202e"
	room := listedRoom{Code: forged, Version: forged, Owner: forged, Title: forged, Region: forged, Netcode: forged, Tags: map[string]string{forged: forged}}
	table := roomsResult{Rooms: []listedRoom{room}}.text()
	if strings.Count(table, "\n") != 2 || strings.Count(table, `%d\tx\nFAKE\x1b[2J\u202e`) != 8 {
		t.Errorf("the table is:\n%q", table)
	}
}
