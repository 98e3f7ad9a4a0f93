package server_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby/server"
)

func TestAResultsHashIsSixteenHexDigitsInJSON(t *testing.T) {
	data := testkit.Must(json.Marshal(server.Result{MatchID: 7, Hash: 0xabc}))
	if !strings.Contains(string(data), `"hash":"0000000000000abc"`) {
		t.Errorf("got %s", data)
	}
	var back server.Result
	testkit.OK(t, json.Unmarshal(data, &back))
	if back.Hash != 0xabc || back.MatchID != 7 {
		t.Errorf("it comes back as %+v", back)
	}
	testkit.WantError(t, json.Unmarshal([]byte(`{"hash":"2748"}`), &back), "16 hex digits")
}
