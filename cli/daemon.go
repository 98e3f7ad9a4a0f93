package cli

import (
	"log/slog"
	"net/http"
	"time"
)

func parseLevel(text string) (level slog.Level, err error) {
	if err := level.UnmarshalText([]byte(text)); err != nil {
		return 0, usageErrorf("--log-level is %q; write debug, info, warn or error", text)
	}
	return level, nil
}

// newLogger returns the log of a command that runs until it is stopped.
func (t *tool) newLogger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if t.json {
		return slog.New(slog.NewJSONHandler(t.stderr, options))
	}
	return slog.New(slog.NewTextHandler(t.stderr, options))
}

// newWebServer returns an HTTP server on which no client can hold a connection or much memory.
func newWebServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug), MaxHeaderBytes: 16 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, // an upgrade lifts both, and a worker's result extends them
	}
}
