package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

var (
	//go:embed page/index.html
	pageTemplate string
	//go:embed page/load.js
	loader []byte
	//go:embed page/style.css
	style []byte
)

const (
	// The page unpacks the program itself, so that any static host will do and the progress counts the bytes on the wire.
	// Some hosts unpack a file that ends in .gz.
	programName = "play.wasm.gzip"
	// ownLobby tells the page that the lobby is at the page's own host and port.
	ownLobby = "self"
)

// A site is the static files, by name.
type site map[string]file

type file struct {
	contentType string
	data        []byte
	version     string // changes with the data
}

func newFile(contentType string, data []byte) file {
	sum := sha256.Sum256(data)
	return file{contentType, data, fmt.Sprintf("%x", sum[:8])}
}

// buildSite returns a site whose page uses a lobby. With "", a link may name any.
func buildSite(ctx context.Context, build builder, lobby string) (site, error) {
	c, err := build(ctx)
	if err != nil {
		return nil, err
	}
	packed, err := pack(c.wasm)
	if err != nil {
		return nil, err
	}
	const script = "text/javascript; charset=utf-8"
	s := site{
		programName:    newFile("application/gzip", packed),
		"wasm_exec.js": newFile(script, c.runtime),
		"load.js":      newFile(script, loader),
		"style.css":    newFile("text/css; charset=utf-8", style),
	}
	page, err := s.page(lobby)
	s["index.html"] = newFile("text/html; charset=utf-8", page)
	return s, err
}

func pack(data []byte) ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(data)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

// page names each file with its version, so that no cache pairs a new program with an old runtime.
func (s site) page(lobby string) ([]byte, error) {
	versioned := func(name string) string { return name + "?v=" + s[name].version }
	t, err := template.New("page").Funcs(template.FuncMap{"versioned": versioned}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = t.Execute(&page, struct {
		Lobby, Program string
		Size           int
	}{lobby, programName, len(s[programName].data)})
	return page.Bytes(), err
}

func (s site) write(folder string) error {
	for name, f := range s {
		if err := os.WriteFile(filepath.Join(folder, name), f.data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// ServeHTTP lets a browser keep each file for as long as it is current, which makes a reload quick.
func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f, found := s[cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")]
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", f.contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", `"`+f.version+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(f.data))
}
