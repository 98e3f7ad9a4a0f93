package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lossy"
)

func TestHopelessLinkNamesTheFlags(t *testing.T) {
	_, err := connectLoopback(t.Context(), 2, lossy.Config{Loss: 1}, 10*time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "--loss") || strings.ContainsAny(err.Error(), "\n") {
		t.Errorf("got %q, want one line that names --loss", err)
	}
}
