package broadcast

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestReceiverGetsTheStreamThroughLossRepeatsAndDisorder(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sender, receiver Stream
		var onTheWay []Range
		schedule := NewSchedule(0)
		for now := time.Duration(0); now < 20*time.Second; now += 16 * time.Millisecond {
			for i := random.IntN(20); i > 0 && now < 5*time.Second; i-- {
				sender.Append([]byte{byte(random.Uint32())})
			}
			if live, due := schedule.Next(sender.End(), now); due {
				onTheWay = append(onTheWay, live)
			}
			onTheWay = append(onTheWay, receiver.AppendGaps(make([]Range, 0, 4), now, 100*time.Millisecond)...)
			random.Shuffle(len(onTheWay), func(i, j int) { onTheWay[i], onTheWay[j] = onTheWay[j], onTheWay[i] })
			arriving := random.IntN(len(onTheWay) + 1)
			for _, piece := range onTheWay[:arriving] {
				if random.IntN(2) == 0 {
					receiver.Receive(piece.From, sender.Bytes(piece))
				}
			}
			onTheWay = onTheWay[arriving:]
			kept := Range{From: receiver.Start(), End: receiver.End()}
			if !bytes.Equal(receiver.Bytes(kept), sender.Bytes(kept)) {
				t.Fatalf("seed %d: the bytes %v differ", seed, kept)
			}
			receiver.Trim(receiver.End() - 50)
		}
		if receiver.End() != sender.End() || len(receiver.early) > 0 {
			t.Errorf("seed %d: %d of %d bytes have come, with the islands %v", seed, receiver.End(), sender.End(), receiver.early)
		}
	}
}

func TestGapIsAskedForTwiceAndThenAwaited(t *testing.T) {
	var s Stream
	s.Receive(10, []byte("abc"))
	s.Receive(20, nil)
	both := []Range{{0, 10}, {13, 20}}
	for now, want := range [][]Range{both, both, nil, nil, both} {
		if got := s.AppendGaps(make([]Range, 0, 4), time.Duration(now), 3); !slices.Equal(got, want) {
			t.Errorf("at time %d it asks for %v, want %v", now, got, want)
		}
	}
}

func TestPiecesFarAheadOrScatteredTakeBoundedMemory(t *testing.T) {
	var s Stream
	s.Receive(1<<50, []byte("far"))
	for i := range int64(10 * maxIslands) {
		s.Receive(1+2*i, []byte{1})
	}
	if len(s.early) > maxIslands || len(s.buffer) > 4*maxIslands || s.End() != 0 {
		t.Errorf("there are %d islands in %d bytes, and the end is %d", len(s.early), len(s.buffer), s.End())
	}
}

func TestCutForgetsWhatCameEarly(t *testing.T) {
	var s Stream
	s.Reset(100)
	s.Receive(100, []byte("kept, cut"))
	s.Receive(112, []byte("early"))
	s.Cut(104)
	s.Receive(104, []byte(" and new"))
	if got := s.Bytes(Range{From: s.Start(), End: s.End()}); string(got) != "kept and new" {
		t.Errorf("the stream is %q", got)
	}
}

func TestScheduleSendsEachByteTwiceAndThenHeartbeats(t *testing.T) {
	s := NewSchedule(5)
	for _, step := range []struct {
		end  int64
		now  time.Duration
		want Range
		due  bool
	}{
		{8, 0, Range{5, 8}, true},
		{8, 1, Range{}, false},
		{9, 2, Range{5, 9}, true},
		{9, 2 + repeatAfter, Range{8, 9}, true},
		{9, 2 + 2*repeatAfter, Range{}, false},
		{9, 2 + repeatAfter + Heartbeat, Range{9, 9}, true},
	} {
		if got, due := s.Next(step.end, step.now); got != step.want || due != step.due {
			t.Errorf("at %v it sends %v (%v), want %v (%v)", step.now, got, due, step.want, step.due)
		}
	}
	s.Next(1000, time.Second)
	s.Forgo()
	if got, _ := s.Next(1001, time.Second); got != (Range{1000, 1001}) {
		t.Errorf("after Forgo it sends %v", got)
	}
}
