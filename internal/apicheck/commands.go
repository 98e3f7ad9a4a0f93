package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/peer/lobby/server"
)

var (
	subcommands = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	flags       = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
)

// commands lists a command of the tool with its flags and, recursively, its subcommands, as its help shows them.
func commands(command []string) []string {
	var help strings.Builder
	cli.Run(context.Background(), append(slices.Clone(command), "--help"), &help, io.Discard)
	name := strings.Join(append([]string{"tool: isotick"}, command...), " ")
	lines := []string{name}
	for _, match := range flags.FindAllStringSubmatch(help.String(), -1) {
		if match[2] != "--help" {
			lines = append(lines, strings.TrimSpace(name+" "+match[2]+" "+match[1]))
		}
	}
	if match := subcommands.FindStringSubmatch(help.String()); match != nil {
		for line := range strings.Lines(match[1]) {
			if sub := strings.Fields(line)[0]; sub != "help" && sub != "completion" {
				lines = append(lines, commands(append(slices.Clone(command), sub))...)
			}
		}
	}
	return lines
}

// routes lists those of the known routes that a lobby server answers.
func routes() (lines []string, err error) {
	s, err := server.New(server.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }() // the server has no connections to lose
	for _, path := range []string{"/healthz", "/metrics"} {
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		if answer.Code == http.StatusOK {
			lines = append(lines, "server: GET "+path)
		}
	}
	return lines, nil
}
