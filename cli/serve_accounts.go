package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/isotick/isotick/peer/lobby/server"
)

// authenticate is [server.Options.Authenticate] for --auth-hook.
func (h *hook) authenticate(ctx context.Context, login server.Login) (server.Account, error) {
	question, err := json.Marshal(login)
	if err != nil {
		return server.Account{}, err
	}
	answer, err := h.post(ctx, "application/json", bytes.NewReader(question))
	if err != nil {
		return server.Account{}, err
	}
	switch answer.status {
	case http.StatusOK:
		account, err := parseAccount(answer.body)
		if err != nil {
			return server.Account{}, h.failure(fmt.Errorf("its answer is not a JSON object with only id, rating and name: %w", err))
		}
		return account, nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return server.Account{}, denialOf(answer)
	}
	return server.Account{}, h.unexpected(answer)
}

// parseAccount is strict, because an answer such as {"error":"expired"} would otherwise admit a guest.
func parseAccount(body []byte) (server.Account, error) {
	if len(body) > maxHookAnswer {
		return server.Account{}, fmt.Errorf("it has more than %d bytes", maxHookAnswer)
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte(byteOrderMark))))
	decoder.DisallowUnknownFields()
	var account *server.Account
	switch err := decoder.Decode(&account); {
	case err != nil:
		return server.Account{}, err
	case account == nil:
		return server.Account{}, errors.New("it is null")
	case decoder.More():
		return server.Account{}, errors.New("more follows the object")
	}
	return *account, nil
}

// denial is a hook's reason for turning a player away, in the words that the player is shown.
type denial string

func (d denial) Error() string { return string(d) }

func (denial) Unwrap() error { return server.ErrDenied }

// denialOf takes the reason from an answer's body, unless that is a web server's own page.
func denialOf(answer hookAnswer) error {
	reason := strings.Join(strings.Fields(string(answer.body)), " ")
	if reason == "" || strings.HasPrefix(answer.contentType, "text/html") && strings.HasPrefix(reason, "<") {
		return server.ErrDenied
	}
	return denial(clip(reason, maxHookText))
}
