package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestOversizedCertificateFileIsRefused(t *testing.T) {
	small, large := filepath.Join(t.TempDir(), "small.pem"), filepath.Join(t.TempDir(), "large.pem")
	testkit.OK(t, os.WriteFile(small, nil, 0o600))
	testkit.OK(t, os.WriteFile(large, make([]byte, maxPEMFile+1), 0o600))
	for _, paths := range [][2]string{{small, large}, {large, small}} {
		_, err := loadCertificate(paths[0], paths[1])
		testkit.WantError(t, err, "large.pem is over the limit of 1 MiB")
	}
}
