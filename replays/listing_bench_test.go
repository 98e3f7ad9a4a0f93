package replays_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/replays"
)

// BenchmarkListAThousand lists a folder of 1,000 replays, each an hour of duel with a listing. They are links to one file, so
// they come from the page cache.
func BenchmarkListAThousand(b *testing.B) {
	closed, _, _ := listedDuelOf(hour, atTheEnd)
	peekAt := func(f *os.File, size int64) replays.Listing { return testkit.Must(replays.Peek(f, size)).Listing }
	openAt := func(f *os.File, size int64) replays.Listing {
		return testkit.Must(replays.Open(f, size)).Info().Listing
	}
	b.Run("Peek", func(b *testing.B) { listFolder(b, closed, peekAt) })
	b.Run("Peek cut", func(b *testing.B) { listFolder(b, closed[:len(closed)-1], peekAt) })
	b.Run("Open", func(b *testing.B) { listFolder(b, closed, openAt) })
}

func listFolder(b *testing.B, replay []byte, read func(*os.File, int64) replays.Listing) {
	dir := b.TempDir()
	first := filepath.Join(dir, "0")
	testkit.OK(b, os.WriteFile(first, replay, 0o600))
	for i := 1; i < 1000; i++ {
		testkit.OK(b, os.Link(first, filepath.Join(dir, strconv.Itoa(i))))
	}
	for b.Loop() {
		for _, entry := range testkit.Must(os.ReadDir(dir)) {
			f := testkit.Must(os.Open(filepath.Join(dir, entry.Name())))
			if listing := read(f, testkit.Must(f.Stat()).Size()); listing.Result != atTheEnd.Result {
				b.Fatalf("the listing is %+v", listing)
			}
			testkit.OK(b, f.Close())
		}
	}
}
