package quicnet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestKeyFileIsMadeOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game", "key.pem")
	var got [4]Identity
	var wg sync.WaitGroup
	for i := range got {
		wg.Go(func() {
			id, err := LoadOrCreateIdentity(path)
			if err != nil {
				t.Error(err)
			}
			got[i] = id
		})
	}
	wg.Wait()
	for _, id := range got {
		if id.key().IsZero() || id.Fingerprint() != got[0].Fingerprint() {
			t.Fatalf("racing callers got %v", got)
		}
	}
	info, err := os.Stat(path)
	testkit.OK(t, err)
	files := testkit.Must(os.ReadDir(filepath.Dir(path)))
	private := runtime.GOOS == "windows" || info.Mode().Perm() == 0o600
	if len(files) != 1 || !private {
		t.Errorf("the directory holds %v, and the key's mode is %v", files, info.Mode())
	}
}

func TestDamagedKeyFileIsKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key.pem")
	for _, text := range []string{"", "hello", "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"} {
		testkit.OK(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := LoadOrCreateIdentity(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || string(after) != text {
			t.Errorf("%q gave %v and became %q", text, err, after)
		}
	}
}

func TestAFingerprintSurvivesJSONAndBadTextIsRefused(t *testing.T) {
	want := NewIdentity().Fingerprint()
	text, err := json.Marshal(want)
	testkit.OK(t, err)
	var got Fingerprint
	if err := json.Unmarshal([]byte(strings.ToUpper(string(text))), &got); err != nil || got != want || len(text) != 54 {
		t.Errorf("%s came back as %v, %v", text, got, err)
	}
	for _, bad := range []string{"", want.String()[1:], want.String() + "aaaa", "1" + want.String()[1:]} {
		if _, err := ParseFingerprint(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
