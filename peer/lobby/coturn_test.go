package lobby_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pion/stun/v4"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

// reserve holds a port below those that the system hands out, so that no other test is given it while coturn starts.
func reserve(t *testing.T) *net.UDPConn {
	const lowest, ports = 20000, 10000
	var err error
	for i := range 100 {
		var conn *net.UDPConn
		conn, err = net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: lowest + (os.Getpid()+i)%ports})
		if err == nil {
			return conn
		}
	}
	t.Fatal(err)
	return nil
}

// coturn starts turnserver on loopback, and returns its address once it answers.
func coturn(t *testing.T, secret string) string {
	program, err := exec.LookPath("turnserver")
	if err != nil {
		t.Skip("turnserver is not on PATH; install coturn")
	}
	free := reserve(t)
	address := free.LocalAddr().(*net.UDPAddr)
	probe, err := net.DialUDP("udp4", nil, address)
	testkit.OK(t, err)
	defer func() { _ = probe.Close() }()

	dir := t.TempDir()
	file := filepath.Join(dir, "turnserver.conf")
	testkit.OK(t, os.WriteFile(file, []byte(strings.Join([]string{
		"listening-ip=127.0.0.1", "relay-ip=127.0.0.1", fmt.Sprint("listening-port=", address.Port),
		"use-auth-secret", "static-auth-secret=" + secret, "realm=isotick", "allow-loopback-peers",
		"no-tcp", "no-tls", "no-dtls", "no-cli", "no-rfc5780", "relay-threads=1", "log-file=stdout",
		"pidfile=" + filepath.Join(dir, "pid"), "userdb=" + filepath.Join(dir, "db"), "",
	}, "\n")), 0o600))
	var output strings.Builder
	process := exec.CommandContext(t.Context(), program, "-c", file)
	process.Stdout, process.Stderr = &output, &output
	testkit.OK(t, free.Close())
	testkit.OK(t, process.Start())
	t.Cleanup(func() {
		_ = process.Wait()
		if t.Failed() {
			t.Log(output.String())
		}
	})
	testkit.Eventually(t, "coturn to answer", func() bool {
		_, _ = probe.Write(stun.MustBuild(stun.BindingRequest, stun.TransactionID).Raw)
		testkit.OK(t, probe.SetReadDeadline(time.Now().Add(100*time.Millisecond)))
		_, err := probe.Read(make([]byte, 1500))
		return err == nil
	})
	return address.String()
}

func TestAMatchPlaysThroughCoturnWithoutTheLobby(t *testing.T) {
	t.Parallel()
	const secret = "only for this test"
	config, kill := serve(t, server.Options{ICEServers: []string{"turn:" + coturn(t, secret) + "?transport=udp"}, ICESecret: secret})
	config.RelayOnly = true
	c := connect(t, config, config)
	kill()
	talk(t, c[0], c[1], lobby.Relay)
}
