package storage

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"syscall/js"
)

// Read returns a file. The error for a missing one is fs.ErrNotExist.
func Read(path string) ([]byte, error) {
	text, err := call("getItem", js.ValueOf(path))
	if err != nil {
		return nil, err
	}
	if text.IsNull() {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return base64.StdEncoding.DecodeString(text.String())
}

// Write replaces a file. If it cannot write the new one, the old one stays.
func Write(path string, data []byte) error {
	_, err := call("setItem", js.ValueOf(path), js.ValueOf(base64.StdEncoding.EncodeToString(data)))
	return err
}

// call calls a method of localStorage, which throws if the storage is full or denied.
func call(method string, args ...js.Value) (result js.Value, err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("the browser's storage is full or denied: %v", thrown)
		}
	}()
	// Even the property may throw, and Go can catch only what a call throws.
	reflect := js.Global().Get("Reflect")
	local := reflect.Call("get", js.Global(), "localStorage")
	list := js.Global().Get("Array").New()
	for _, arg := range args {
		list.Call("push", arg)
	}
	return reflect.Call("apply", local.Get(method), local, list), nil
}
