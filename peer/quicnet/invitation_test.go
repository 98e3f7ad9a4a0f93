package quicnet_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"reflect"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/quicnet"
)

func ExampleEndpoint_Invite() {
	host, err := quicnet.Listen(quicnet.Config{Self: 1})
	if err != nil {
		log.Fatal(err)
	}
	sent, err := host.Invite(2, "", []byte("stage 3"))
	if err != nil {
		log.Fatal(err)
	}

	// The guest gets sent.String() in a chat.
	invitation, err := quicnet.ParseInvitation(sent.String())
	if err != nil {
		log.Fatal(err)
	}
	guest, err := invitation.Accept(quicnet.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(guest.Self(), string(invitation.Note), guest.Wait(context.Background()))
	fmt.Println(errors.Join(guest.Close(), host.Close()))
	// Output:
	// 2 stage 3 <nil>
	// <nil>
}

func invite(t *testing.T) (*quicnet.Endpoint, quicnet.Invitation) {
	t.Helper()
	host, err := quicnet.Listen(quicnet.Config{Self: 1})
	testkit.OK(t, err)
	t.Cleanup(func() { _ = host.Close() })
	v, err := host.Invite(2, "", []byte("note"))
	testkit.OK(t, err)
	return host, v
}

func TestInvitationSurvivesAChatButNotATypo(t *testing.T) {
	_, v := invite(t)
	text := v.String()
	for _, pasted := range []string{strings.ToUpper(text), " “" + text[:40] + "\r\n" + text[40:] + "”.\n", "\ufeff<" + text + "/>"} {
		if got, err := quicnet.ParseInvitation(pasted); err != nil || !reflect.DeepEqual(got, v) {
			t.Errorf("%q: %v", pasted, err)
		}
	}
	for i := range text {
		for _, wrong := range []string{text[:i], text[:i] + text[i+1:], text[:i] + "7" + text[i+1:]} {
			// The last letter of base32 has bits that mean nothing.
			if got, err := quicnet.ParseInvitation(wrong); err == nil && !reflect.DeepEqual(got, v) {
				t.Errorf("%q was taken for another invitation", wrong)
			}
		}
	}
}

func TestOnlyTheInvitedKeyGetsIn(t *testing.T) {
	host, v := invite(t)
	_, other := invite(t)
	other.Address, other.Fingerprint = v.Address, v.Fingerprint
	stranger, err := other.Accept(quicnet.Config{})
	testkit.OK(t, err)
	defer func() { _ = stranger.Close() }()
	testkit.Eventually(t, "a refusal", func() bool { return len(host.Refusals()) > 0 })
	if refusals := host.Refusals(); !errors.Is(refusals[0].Err, quicnet.ErrWrongKey) {
		t.Errorf("the refusals are %v", refusals)
	}
}

func TestInviteRefusesWhatCannotBeDialed(t *testing.T) {
	host, _ := invite(t)
	for _, address := range []string{"[::]:7777", ":7777", "example", "example:0", "a/b:1"} {
		_, err := host.Invite(3, address, nil)
		testkit.WantError(t, err, address)
	}
	if _, err := host.Invite(2, "", nil); err == nil {
		t.Error("one ID was given to two guests")
	}
}

func TestARestartedHostKnowsItsGuestFromAnInvitationInJSON(t *testing.T) {
	identity := quicnet.NewIdentity()
	first, err := quicnet.Listen(quicnet.Config{Self: 1, Identity: identity})
	testkit.OK(t, err)
	var kept quicnet.Invitation
	sent := testkit.Must(first.Invite(2, "", nil))
	testkit.OK(t, json.Unmarshal(testkit.Must(json.Marshal(sent)), &kept))
	host, err := quicnet.Listen(quicnet.Config{Self: 1, Identity: identity})
	testkit.OK(t, errors.Join(err, first.Close()))
	defer func() { _ = host.Close() }()
	testkit.OK(t, host.AddPeer(kept.Peer()))
	sent.Address = host.Addr().String()
	guest, err := sent.Accept(quicnet.Config{})
	testkit.OK(t, err)
	defer func() { _ = guest.Close() }()
	testkit.Eventually(t, "the link", func() bool {
		status, _ := host.Status(2)
		return status.State == quicnet.Up
	})

	_, err = json.Marshal(identity)
	testkit.WantError(t, err, "Identity.Marshal")
}
