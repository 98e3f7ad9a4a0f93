package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// hookSecretVariable holds the bearer token by which the operator's hooks know the lobby.
const hookSecretVariable = "ISOTICK_HOOK_SECRET"

const (
	// maxHookAnswer is the most bytes in the headers of a hook's answer, and in its body.
	maxHookAnswer = 16 << 10
	// maxHookText is how much of a body is shown to a player or logged.
	maxHookText = 200
	// hookPatience is how long a hook may take to answer once it has the whole request.
	hookPatience = time.Minute
)

// hook is an HTTP endpoint of the operator's. Its errors never show the URL, whose path or query may be secret.
type hook struct {
	url    *url.URL
	secret string
	client *http.Client
}

// hookAnswer is a hook's response. A body past maxHookAnswer is cut off one byte later.
type hookAnswer struct {
	status      int
	contentType string
	body        []byte
}

func newHook(flag, address string) (*hook, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, usageErrorf("--%s is not a URL that begins with http:// or https://", flag)
	}
	if u.User != nil {
		return nil, usageErrorf("--%s has a user name, which would not be sent; the hook gets the secret in %s", flag, hookSecretVariable)
	}
	secret, err := secretFrom(hookSecretVariable)
	if err != nil {
		return nil, err
	}
	if secret == "" {
		return nil, usageErrorf("--%s needs a secret by which the hook knows the lobby; put one in %s", flag, hookSecretVariable)
	}
	client := &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: 30 * time.Second,
			ResponseHeaderTimeout: hookPatience, MaxResponseHeaderBytes: maxHookAnswer,
		},
		// The target of a redirect would get the secret, or a player's ticket.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &hook{url: u, secret: secret, client: client}, nil
}

func (h *hook) post(ctx context.Context, contentType string, body io.Reader) (hookAnswer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url.String(), body)
	if err != nil {
		return hookAnswer{}, h.failure(err)
	}
	request.Header.Set("Authorization", "Bearer "+h.secret)
	request.Header.Set("Content-Type", contentType)
	response, err := h.client.Do(request)
	if err != nil {
		return hookAnswer{}, h.failure(err)
	}
	defer func() { _ = response.Body.Close() }() // it was only read
	answer := hookAnswer{status: response.StatusCode, contentType: response.Header.Get("Content-Type")}
	answer.body, err = io.ReadAll(io.LimitReader(response.Body, maxHookAnswer+1))
	if err != nil {
		return hookAnswer{}, h.failure(err)
	}
	return answer, nil
}

// failure names the hook by its host.
func (h *hook) failure(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("the hook at %s: %w", h.url.Host, err)
}

// unexpected is the failure of a hook that has answered with the wrong status.
func (h *hook) unexpected(answer hookAnswer) error {
	if answer.status/100 == 3 {
		return h.failure(fmt.Errorf("it answers %d, and redirects are not followed; give the final URL", answer.status))
	}
	return h.failure(fmt.Errorf("it answers %d: %q", answer.status, clip(string(answer.body), maxHookText)))
}
