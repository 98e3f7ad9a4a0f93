package quicnet

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// The connection breaks at random bytes, with data and acks on their way.
func TestLaneResumesAtAnyByte(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var out outbox
		var in inbox
		var want [][]byte
		for i := range 30 {
			want = append(want, bytes.Repeat([]byte{byte(i)}, random.IntN(20)))
			out.push(frame(want[i]))
		}
		for out.messages.Len() > 0 {
			offset, buf := out.next, make([]byte, random.IntN(30))
			n := out.take(buf)
			if random.IntN(8) == 0 {
				out.rewind(false)
				continue
			}
			testkit.OK(t, in.write(offset, buf[:n]))
			if random.IntN(3) == 0 {
				testkit.OK(t, out.acknowledge(in.offset))
			}
		}
		if in.messages.Len() != len(want) || out.cost != 0 {
			t.Fatalf("seed %d: %d messages arrived, and the outbox still counts %d bytes", seed, in.messages.Len(), out.cost)
		}
		for i := range want {
			if got := in.pop(); !bytes.Equal(got, want[i]) {
				t.Fatalf("seed %d: message %d is %v, want %v", seed, i, got, want[i])
			}
		}
	}
}

func TestRestartedPeerGetsTheWholeMessage(t *testing.T) {
	var out outbox
	var in inbox
	out.push(frame([]byte("old")))
	out.push(frame([]byte("half way")))
	buf := make([]byte, 64)
	testkit.OK(t, out.acknowledge(uint64(out.take(buf[:13]))))
	out.rewind(true)
	offset := out.next
	testkit.OK(t, in.write(offset, buf[:out.take(buf)]))
	if n := in.messages.Len(); n != 1 {
		t.Fatalf("the restarted peer got %d messages", n)
	}
	if got := in.pop(); string(got) != "half way" {
		t.Errorf("the restarted peer got %q", got)
	}
}

func TestASizeAloneCostsLittleMemory(t *testing.T) {
	var in inbox
	message := frame(bytes.Repeat([]byte{1, 2, 3}, 1<<20))
	testkit.OK(t, in.write(0, message[:sizeBytes]))
	if held := cap(in.partial); held > maxChunk {
		t.Errorf("four bytes made the inbox hold %d", held)
	}
	for chunk := range slices.Chunk(message[sizeBytes:], 1000) {
		testkit.OK(t, in.write(in.offset, chunk))
	}
	if !bytes.Equal(in.pop(), message[sizeBytes:]) {
		t.Error("the message changed as it grew")
	}
}
