package protocol

import "testing"

func TestAReplicasRequestAndAckReadAsTheyWereWritten(t *testing.T) {
	request := Request{Hello: hello, Replica: true}
	wantRoundTrip(t, request, request.Append(nil), 0, func(b []byte) (Request, bool) { return ParseRequest(unlinked(b)) })
	up := Up{Stamp: stamp, Stored: []byte("ack"), Inputs: []byte("in")}
	wantRoundTrip(t, up, append(up.Append(nil), up.Inputs...), len(up.Inputs), parseUp)
}

func TestAnUpThatIsReusedForgetsItsAck(t *testing.T) {
	up := Up{Stored: []byte("ack")}
	if err := up.Parse(new(Up).Append(nil)); err != nil || up.Stored != nil {
		t.Errorf("it has %q and the error %v", up.Stored, err)
	}
}

func TestTheVerdictsOnStandbysAreTheLast(t *testing.T) {
	for verdict, want := range map[Verdict]bool{NoStandby: true, IsStandby: true, IsStandby + 1: false} {
		answer := Answer{Hello: hello, Verdict: verdict}
		if got, ok := ParseAnswer(unlinked(answer.Append(nil))); ok != want || ok && got.Verdict != verdict {
			t.Errorf("verdict %d reads as %d (%v)", verdict, got.Verdict, ok)
		}
	}
}
