package replays_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

var (
	atTheStart = replays.Listing{Names: []string{"Ann", "Bo\xff\x00b"}, Date: time.Date(2027, 3, 4, 5, 6, 7, 8, time.UTC)}
	atTheEnd   = replays.Listing{
		Names: atTheStart.Names, Date: atTheStart.Date, Result: "Ann wins", Notes: map[string]string{"map": "cave", "rated": ""},
	}
)

// talkative records 45 ticks with a repair, a listing that changes on tick 30, and the messages of chatOn.
func talkative(g kernel.Game[state, uint16], keyframes time.Duration) []byte {
	rec := recordWith(g, recorder.Meta{Keyframes: keyframes, Listing: replayfile.Listing(atTheStart)}, 45, func(rec *recording[uint16], tick kernel.Tick) {
		for _, m := range chatOn(tick) {
			testkit.Must(0, rec.Message(replayfile.Message(m)))
		}
		if tick == 30 {
			testkit.Must(0, rec.SetListing(replayfile.Listing(atTheEnd)))
		}
	}, 21)
	return rec.finish()
}

// recordWith records a match with some repairs. It calls between before each tick, and after the last.
func recordWith(g kernel.Game[state, uint16], meta recorder.Meta, ticks kernel.Tick, between func(*recording[uint16], kernel.Tick),
	repairs ...kernel.Tick,
) *recording[uint16] {
	sim, rec := testkit.Must(kernel.New(g, kernel.Match{Seats: 2})), &recording[uint16]{}
	rec.Recorder = testkit.Must(recorder.New(&rec.file, g, sim, meta))
	for tick := range ticks {
		between(rec, tick)
		sim.Step(nil)
		write := rec.Tick
		if slices.Contains(repairs, tick) {
			write = rec.Repair
		}
		testkit.Must(0, write([][]byte{{0, 0}, {0, 0}}, sim, sim.Hash()))
	}
	between(rec, ticks)
	return rec
}

func peek(data []byte) (replays.Summary, error) {
	return replays.Peek(bytes.NewReader(data), int64(len(data)))
}

func summaryOf(i replays.Info) replays.Summary {
	return replays.Summary{
		Game: i.Game, Version: i.Version, TickRate: i.TickRate, Match: i.Match, Mode: i.Mode,
		Start: i.Start, End: i.End, Cut: i.Cut, Listing: i.Listing,
	}
}

// listingOf returns a file's listing, which Open and Peek must agree on.
func listingOf(t *testing.T, data []byte) replays.Listing {
	t.Helper()
	info, summary := testkit.Must(open(data)).Info(), testkit.Must(peek(data))
	if !reflect.DeepEqual(summary, summaryOf(info)) || summary.Duration() != info.Duration() {
		t.Fatalf("of %d bytes, Peek gives %+v and Open %+v", len(data), summary, info)
	}
	return info.Listing
}

func TestListingAndMessagesSurviveChangesOfKeyframes(t *testing.T) {
	g := newGame(4, 20_000, nil) // Its keyframes come in pieces, with other chunks between them.
	recorded := talkative(g, 2*time.Second)
	var keyed bytes.Buffer
	testkit.OK(t, replays.AddKeyframes(&keyed, g, testkit.Must(open(strip(recorded))), time.Second))
	for name, file := range map[string][]byte{"recorded": recorded, "stripped": strip(recorded), "keyed": keyed.Bytes()} {
		r := testkit.Must(open(file))
		testkit.OK(t, replays.Verify(g, r))
		if got := listingOf(t, file); !reflect.DeepEqual(got, atTheEnd) {
			t.Errorf("the %s file has the listing %+v", name, got)
		}
		if got := messagesOf(r, 0); !reflect.DeepEqual(got, chatFrom(0, 46)) {
			t.Errorf("the %s file has the messages %+v", name, got)
		}
	}
}

func TestFileCutAtAnyByteKeepsItsNames(t *testing.T) { inBothFormats(t, cutListedAtEveryByte) }

func cutListedAtEveryByte(t *testing.T, interval time.Duration) {
	data := talkative(newGame(4, 2, nil), interval)
	for size := range len(data) {
		r, err := open(data[:size])
		if err != nil {
			continue
		}
		got := listingOf(t, data[:size])
		early, late := reflect.DeepEqual(got, atTheStart), reflect.DeepEqual(got, atTheEnd)
		if r.End() > 0 && !early && !late || r.End() > 30 && !late {
			t.Fatalf("%d bytes hold %d ticks and the listing %+v", size, r.End(), got)
		}
	}
}

// meter counts what is read of a file.
type meter struct {
	io.ReaderAt
	reads, bytes int
}

func (m *meter) ReadAt(b []byte, offset int64) (int, error) {
	m.reads++
	m.bytes += len(b)
	return m.ReaderAt.ReadAt(b, offset)
}

func TestPeekReadsLittleOfALongReplay(t *testing.T) {
	g := newGame(4, 20_000, nil)
	noise := kernel.NewRand(1)
	var long strings.Builder
	for range 20_000 {
		long.WriteByte(byte(noise.Uint64()))
	}
	listed := func(l replays.Listing) []byte {
		meta := recorder.Meta{Listing: replayfile.Listing(l), Keyframes: 10 * time.Second}
		return recordWith(g, meta, 1200, func(*recording[uint16], kernel.Tick) {}).finish()
	}
	short := listed(atTheEnd)
	for name, c := range map[string]struct {
		file []byte
		most int
	}{
		"without a listing":   {listed(replays.Listing{}), 5 << 10},
		"with a listing":      {short, 10 << 10},
		"with a long listing": {listed(replays.Listing{Notes: map[string]string{"picture": long.String()}}), 400 << 10},
		"cut":                 {short[:len(short)-1], len(short) / 4},
	} {
		listingOf(t, c.file)
		m := &meter{ReaderAt: bytes.NewReader(c.file)}
		s := testkit.Must(replays.Peek(m, int64(len(c.file))))
		if m.bytes > c.most || m.reads > 100 || s.Cut != (name == "cut") || s.End != 1200 {
			t.Errorf("%s: Peek read %d of %d bytes in %d calls, and gave %v and %v", name, m.bytes, len(c.file), m.reads, s.End, s.Cut)
		}
	}
}

func TestPeekRefusesWhatIsNoReplay(t *testing.T) {
	data := talkative(newGame(4, 2, nil), 0)
	damaged := bytes.Clone(data)
	damaged[len(data)-20] ^= 1 // in the last listing
	for want, file := range map[string][]byte{"cut at byte 0": nil, "cut at byte 30": data[:30], "not a replay": []byte("hello, world"), "damaged": damaged} {
		_, err := peek(file)
		testkit.WantError(t, err, want)
	}
	_, err := replays.Peek(nil, 1)
	testkit.WantError(t, err, "needs a reader")
}

func TestForgedListingIsRefused(t *testing.T) {
	data := talkative(newGame(4, 2, nil), 0)
	for name, forged := range map[string]replayfile.Listing{
		"date":      {Date: time.Unix(math.MaxInt64, 0)},
		"year":      {Date: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)},
		"name":      {Names: []string{strings.Repeat("a", replays.MaxName+1)}},
		"names":     {Names: make([]string, 3)},
		"empty key": {Notes: map[string]string{"": "a"}},
		"notes":     {Notes: map[string]string{"a": strings.Repeat("a", replays.MaxNotesSize)}},
	} {
		file := rewrite(data, func(_ int, l *replayfile.Label, payload []byte) []byte {
			if l.Kind == replayfile.KindListing {
				return forged.Append(nil)
			}
			return payload
		})
		_, openErr := open(file)
		_, peekErr := peek(file)
		for _, err := range []error{openErr, peekErr} {
			if _, damaged := errors.AsType[*replays.DamageError](err); !damaged {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestLargestListingFits(t *testing.T) {
	largest := replays.Listing{
		Names:  slices.Repeat([]string{strings.Repeat("n", replays.MaxName)}, kernel.SeatLimit),
		Date:   time.Date(9999, 12, 31, 23, 59, 59, 999_999_999, time.UTC),
		Result: strings.Repeat("r", replays.MaxResult), Notes: map[string]string{},
	}
	for i := range replays.MaxNotes {
		largest.Notes[fmt.Sprintf("%0*d", replays.MaxNoteKey, i)] = strings.Repeat("v", replays.MaxNotesSize/replays.MaxNotes-replays.MaxNoteKey)
	}
	g := newGame(4, 0, nil)
	g.MaxSeats = kernel.SeatLimit
	rec := &recording[uint16]{}
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: kernel.SeatLimit}))
	rec.Recorder = testkit.Must(recorder.New(&rec.file, g, sim, recorder.Meta{Listing: replayfile.Listing(largest)}))
	if !reflect.DeepEqual(listingOf(t, rec.finish()), largest) {
		t.Error("the listing has changed")
	}
}

func TestListingThatChangesOnEveryTickIsWrittenAFewTimesASecond(t *testing.T) {
	rec := recordWith(newGame(60, 0, nil), recorder.Meta{}, 630, func(rec *recording[uint16], tick kernel.Tick) {
		testkit.Must(0, rec.SetListing(replayfile.Listing{Result: "score " + strconv.Itoa(int(tick))}))
	})
	testkit.OK(t, rec.Flush())
	written := bytes.Count(rec.file.Bytes(), []byte("score "))
	if got := listingOf(t, rec.file.Bytes()); got.Result != "score 630" || written > 60 {
		t.Errorf("in ten seconds the listing was written %d times, last as %+v", written, got)
	}
}

func TestInfoSharesNoListingWithTheReplay(t *testing.T) {
	r := testkit.Must(open(talkative(newGame(4, 0, nil), 0)))
	r.Info().Listing.Names[0] = "Eve"
	r.Info().Listing.Notes["map"] = "sea"
	l := r.Info().Listing
	if !reflect.DeepEqual(l, atTheEnd) || l.Name(0) != "Ann" || l.Name(2) != "" || l.Name(-1) != "" {
		t.Errorf("the listing is %+v", l)
	}
}
