package cli

import (
	"crypto/tls"
	"fmt"
	"io"
	"os"
)

// maxPEMFile is far more than a chain of certificates takes.
const maxPEMFile = 1 << 20

// loadCertificate is tls.LoadX509KeyPair with a limit on the size of the files.
func loadCertificate(certPath, keyPath string) (tls.Certificate, error) {
	chain, err := readPEM(certPath)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readPEM(keyPath)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(chain, key)
}

func readPEM(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxPEMFile+1))
	if len(data) > maxPEMFile {
		return nil, fmt.Errorf("%s is over the limit of %d MiB; name a PEM file", oneLine(path), maxPEMFile>>20)
	}
	return data, err
}
