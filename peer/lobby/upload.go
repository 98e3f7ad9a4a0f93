//go:build !js

package lobby

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const deliveryTimeout = 10 * time.Minute

// post uploads a match's result and replay to one of the lobby's nodes.
func (s *spool) post(path string) error {
	ctx, cancel := context.WithTimeout(s.ctx, deliveryTimeout)
	defer cancel()
	nodes := s.config.nodes()
	node := nodes[rand.IntN(len(nodes))]
	body, out := io.Pipe()
	defer func() { _ = body.Close() }() // This ends the writer if the request has not.
	form := multipart.NewWriter(out)
	go func() { _ = out.CloseWithError(writeForm(form, path)) }()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http"+node[len("ws"):], body)
	if err != nil {
		return &redactedError{err, node}
	}
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.Header.Set(protocol.ResultHeader, "1")
	request.Header.Set(protocol.SecretHeader, s.config.secret)
	client := *http.DefaultClient
	if s.config.HTTPClient != nil {
		client = *s.config.HTTPClient
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // It would get the secret.
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return &redactedError{failed.Err, node}
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusNoContent {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return fmt.Errorf("the lobby answers %s: %q", response.Status, redact(strings.TrimSpace(string(text)), node))
	}
	return nil
}

func writeForm(form *multipart.Writer, path string) error {
	for _, part := range [][2]string{{protocol.ResultPart, resultSuffix}, {protocol.ReplayPart, replaySuffix}} {
		if err := copyPart(form, part[0], path+part[1]); err != nil {
			return err
		}
	}
	return form.Close()
}

func copyPart(form *multipart.Writer, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // It was only read.
	part, err := form.CreateFormFile(name, filepath.Base(path))
	if err == nil {
		_, err = io.Copy(part, file)
	}
	return err
}
