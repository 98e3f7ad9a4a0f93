package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/textproto"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/isotick/isotick/internal/atomicfile"
	"github.com/isotick/isotick/peer/lobby/server"
)

// deliver is [server.Options.OnResult] for --result-hook. The replay passes through without being held in memory.
func (h *hook) deliver(ctx context.Context, result server.Result, replay io.Reader) error {
	body, out := io.Pipe()
	form := multipart.NewWriter(out)
	var writer sync.WaitGroup
	writer.Go(func() { _ = out.CloseWithError(writeResultForm(form, result, replay)) })
	answer, err := h.post(ctx, form.FormDataContentType(), body)
	// The hook may have answered early, and the replay must not be read once this call has returned.
	_ = body.Close()
	writer.Wait()
	if err == nil && answer.status/100 != 2 {
		return h.unexpected(answer)
	}
	return err
}

// writeResultForm leaves the form without its closing boundary after an error, so that no hook takes half a replay for a whole one.
func writeResultForm(form *multipart.Writer, result server.Result, replay io.Reader) error {
	part, err := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {`form-data; name="result"`},
		"Content-Type":        {"application/json"},
	})
	if err != nil {
		return err
	}
	if err := json.NewEncoder(part).Encode(result); err != nil {
		return err
	}
	part, err = form.CreateFormFile("replay", matchName(result)+".replay")
	if err != nil {
		return err
	}
	if _, err := io.Copy(part, replay); err != nil {
		return err
	}
	return form.Close()
}

func matchName(result server.Result) string { return strconv.FormatUint(result.MatchID, 10) }

// resultFolder keeps each match as ID.replay and ID.json.
type resultFolder string

// openResultFolder makes the folder, and says now whether it can be written to.
func openResultFolder(path string) (resultFolder, error) {
	if path == "" {
		return "", usageErrorf("--results is empty; name a folder")
	}
	if err := makeWritableFolder(path, 0o777); err != nil {
		return "", fmt.Errorf("%w; choose another folder with --results", err)
	}
	return resultFolder(path), nil
}

// store is [server.Options.OnResult] for --results. The result comes last, so whoever finds one finds its replay too.
func (folder resultFolder) store(_ context.Context, result server.Result, replay io.Reader) error {
	err := folder.write(matchName(result)+".replay", func(w io.Writer) error {
		_, err := io.Copy(w, replay)
		return err
	})
	if err != nil {
		return err
	}
	return folder.write(matchName(result)+".json", func(w io.Writer) error { return json.NewEncoder(w).Encode(result) })
}

func (folder resultFolder) write(name string, write func(io.Writer) error) error {
	path := filepath.Join(string(folder), name)
	file, err := atomicfile.New(string(folder), 0o666)
	if err != nil {
		return writeError(path, err)
	}
	defer file.Discard()
	if err := write(file); err != nil {
		return writeError(path, err)
	}
	return writeError(path, file.Replace(path))
}

// makeWritableFolder makes a folder if need be, and tries a file in it.
func makeWritableFolder(path string, mode os.FileMode) error {
	if err := os.MkdirAll(path, mode); err != nil {
		return writeError(path, err)
	}
	trial, err := atomicfile.New(path, 0o600)
	if err == nil {
		trial.Discard()
	}
	return writeError(path, err)
}
