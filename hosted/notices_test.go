package hosted_test

import (
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/session"
)

func TestTheEndOfAMatchHandsCommandsBackWithNoNotice(t *testing.T) {
	v := newVenue(t, 1, usualLink, serverID, 1)
	v.Game = newGame(150)
	server, clients := v.underWay(hosted.ServerOptions{})
	testkit.OK(t, server.SetDelay(3))
	server.Shoot, clients[0].Shoot = every(1, 0), every(1, 0)
	v.until(5*time.Second, "all are done", allDone(server, clients[0]))
	v.check(server, server, clients[0])
	for _, m := range v.machines {
		if told := m.Told(session.OverBudget); len(m.HandedBack) == 0 || len(told) > 0 {
			t.Errorf("peer %d has %d commands back, and the notices %v", m.ID, len(m.HandedBack), told)
		}
	}
}

func TestTheNoticeOfAnUnplayedCommandNamesItsCause(t *testing.T) {
	for cause, provoke := range map[string]func(v *venue, server, client *machine){
		"past Config.MaxInput": func(_ *venue, _, client *machine) { client.Shoot = nextInputs(1, 5000) },
		"past Config.Budget":   func(_ *venue, _, client *machine) { client.Shoot = nextInputs(9, 900) },
		"too many commands were waiting": func(v *venue, _, client *machine) {
			client.Shoot = every(1, 0)
			v.outage(1, 10*time.Second)
		},
		"the server could not play it in time": func(v *venue, _, client *machine) {
			client.Shoot = nextInputs(1, 0)
			v.outage(1, 2500*time.Millisecond)
		},
		"the server has closed the match": func(v *venue, server, client *machine) {
			client.Shoot = every(1, 0)
			v.Run(time.Second)
			testkit.OK(t, server.Close())
			server.Stopped = true
		},
	} {
		v := newVenue(t, 2, usualLink, 1)
		v.Config.MaxInput, v.Config.Budget, v.Config.Timeout = 1000, 1000, time.Minute
		server, clients := v.underWay(hosted.ServerOptions{})
		provoke(v, server, clients[0])
		v.until(time.Second, cause, func() bool { return len(clients[0].Told(session.OverBudget)) > 0 })
		notice := clients[0].Told(session.OverBudget)[0]
		testkit.WantError(t, notice.Err, cause)
		if text := notice.String(); !strings.HasPrefix(text, "the input of seat 0 on tick") || !strings.Contains(text, cause) {
			t.Errorf("the notice reads %q", text)
		}
	}
}

func TestTheRulesOfAMeshAreAcceptedAndBindNoServer(t *testing.T) {
	v := newVenue(t, 3, usualLink, 1, 2)
	v.Config.Rules = session.Rules{NoPause: true, NoSpeed: true, NoRemove: true, NoResume: true}
	server := v.serve(hosted.ServerOptions{})
	ruled := v.join(1, hosted.Options{})
	plain := v.join(2, hosted.Options{}, func(s *setup) { s.Rules = session.Rules{} })
	v.until(3*time.Second, "both play", allPlay(ruled, plain))
	v.Run(time.Second)
	server.Pause()
	v.until(time.Second, "the server's pause holds", ruled.Paused)
	v.check(server, ruled, plain)

	c := v.Config
	c.Transport, c.Resume = v.Net.Endpoint(9), savedAfter(v, 1)
	_, err := hosted.Serve(v.Game, c, hosted.ServerOptions{})
	testkit.WantError(t, err, "Config.Rules.NoResume")
}
