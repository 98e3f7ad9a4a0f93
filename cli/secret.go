package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"unicode"
)

const (
	workerSecretFlag     = "worker-secret-file"
	workerSecretVariable = "ISOTICK_WORKER_SECRET"
	// minSecret is the fewest bytes in a secret that a stranger may try to guess.
	minSecret = 16
)

// loadWorkerSecret returns the secret in a file, which it makes if need be. Without the flag it returns that of the environment,
// which may be none.
func loadWorkerSecret(ctx context.Context, given func(string) bool, path string) (string, error) {
	switch {
	case !given(workerSecretFlag):
		return secretFrom(workerSecretVariable)
	case path == "":
		return "", usageErrorf("--%s is empty; name a file, or leave the flag out", workerSecretFlag)
	}
	secret, err := loadOrCreateToken(ctx, path)
	if err != nil {
		return "", err
	}
	return secret, checkSecret(oneLine(path), secret)
}

// secretFrom returns the secret in an environment variable, or "" if that is unset.
func secretFrom(variable string) (string, error) {
	secret := strings.TrimSpace(os.Getenv(variable))
	if secret == "" {
		return "", nil
	}
	return secret, checkSecret(variable, secret)
}

// checkSecret refuses a secret that could be guessed, or that does not fit in an HTTP header.
func checkSecret(source, secret string) error {
	if len(secret) < minSecret || strings.ContainsFunc(secret, unicode.IsControl) {
		return fmt.Errorf("the secret in %s must be one line of at least %d bytes", source, minSecret)
	}
	return nil
}
