package main

import (
	"os"
	"strings"
	"syscall/js"

	"github.com/isotick/isotick/examples/play/internal/setup"
)

var (
	window   = js.Global()
	document = window.Get("document")
)

// readPage returns what takes the place of the command line. The page's script passes the site's lobby in the environment.
func readPage() setup.Page {
	query := window.Get("location").Get("search").String()
	p := setup.Page{Query: strings.TrimPrefix(query, "?"), Lobby: os.Getenv("ISOTICK_LOBBY")}
	if own := window.Get("history").Get("state"); own.Type() == js.TypeString {
		p.Own = own.String()
	}
	return p
}

// tellPage sends an event to the page's script.
func tellPage(event, detail string) {
	options := window.Get("Object").New()
	options.Set("detail", detail)
	window.Call("dispatchEvent", window.Get("CustomEvent").New(event, options))
}

func isHidden() bool { return document.Get("hidden").Bool() }

// browserTab is the [tab] of a real browser.
type browserTab struct{}

// setAddress keeps the player's own query in the history's entry, which outlives a reload and is no part of the link.
func (browserTab) setAddress(query, own string) (link string) {
	address := window.Get("URL").New(window.Get("location").Get("href"))
	address.Set("search", query)
	address.Set("hash", "")
	link = address.Get("href").String()
	defer func() {
		// A browser may throw at a page that changes its address too often. The link is still right.
		_ = recover()
	}()
	window.Get("history").Call("replaceState", own, "", link)
	return link
}

func (browserTab) copyText(text string) <-chan bool {
	copied := make(chan bool, 1)
	clipboard := window.Get("navigator").Get("clipboard")
	if !clipboard.Truthy() {
		// Only a page from loopback or over HTTPS has one.
		copied <- false
		return copied
	}
	var settle js.Func
	settle = js.FuncOf(func(_ js.Value, args []js.Value) any {
		// The promise gives nothing, or else an error.
		copied <- args[0].IsUndefined()
		settle.Release()
		return nil
	})
	clipboard.Call("writeText", text).Call("then", settle, settle)
	return copied
}

func (browserTab) downloadLastMatch() error {
	const keepMilliseconds = 60_000 // the browser may ask the player before it reads the file
	if lastReplay == nil {
		return errNoReplay
	}
	data := window.Get("Uint8Array").New(len(lastReplay))
	js.CopyBytesToJS(data, lastReplay)
	urls := window.Get("URL")
	address := urls.Call("createObjectURL", window.Get("Blob").New(window.Get("Array").Call("of", data)))
	anchor := document.Call("createElement", "a")
	anchor.Set("href", address)
	anchor.Set("download", "last.replay")
	anchor.Call("click")
	window.Call("setTimeout", urls.Get("revokeObjectURL").Call("bind", urls, address), keepMilliseconds)
	return nil
}
