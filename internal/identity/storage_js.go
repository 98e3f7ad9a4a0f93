package identity

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"syscall/js"

	"github.com/isotick/isotick/internal/jsutil"
)

// A browser has no files, and its tabs share their storage, yet each tab must be a player of its own. So a name stands for numbered
// keys in localStorage, and a tab holds a Web Lock on the one that it uses for as long as its page lives. sessionStorage, which is the
// tab's own and outlasts a reload, remembers the number. A tab that is closed frees its key for the next that is opened.

const (
	maxTabs = 64
	// reloadWait is how many milliseconds the page before a reload may take to give up its lock.
	reloadWait = 500
)

// loaded holds this page's keys by name, since it cannot take a lock twice.
var loaded = struct {
	sync.Mutex
	keys map[string]Key
}{keys: map[string]Key{}}

// LoadOrCreate returns this tab's key of a name, from the browser's storage. If there is none it makes one.
func LoadOrCreate(name string) (Key, error) {
	loaded.Lock()
	defer loaded.Unlock()
	if key, found := loaded.keys[name]; found {
		return key, nil
	}
	var key Key
	var err error
	denied := jsutil.Try(func() { key, err = loadForTab("isotick/identity/" + name) })
	if denied != nil {
		return Key{}, fmt.Errorf("quicnet: the browser denies this page its storage for the identity %q: %w; use NewIdentity", name, denied)
	}
	if err == nil {
		loaded.keys[name] = key
	}
	return key, err
}

func loadForTab(name string) (Key, error) {
	// Reflect.get lets the exception of a getter through as a panic, which js.Value.Get would not.
	global := func(property string) js.Value { return js.Global().Get("Reflect").Call("get", js.Global(), property) }
	tab := global("sessionStorage")
	if !tab.Truthy() {
		return Key{}, errors.New("quicnet: there is no browser storage for an identity here; use NewIdentity")
	}
	locks := global("navigator").Get("locks")
	if !locks.Truthy() {
		return loadItem(tab, name+"/key") // A page that came over plain HTTP has no locks, so its key lasts as long as its tab.
	}
	if last := tab.Call("getItem", name); !last.IsNull() {
		item := name + "/" + last.String()
		if holdLock(locks, item, jsutil.Object{"signal": global("AbortSignal").Call("timeout", reloadWait)}) {
			return loadItem(global("localStorage"), item)
		}
	}
	for number := 1; number <= maxTabs; number++ {
		item := name + "/" + strconv.Itoa(number)
		if holdLock(locks, item, jsutil.Object{"ifAvailable": true}) {
			tab.Call("setItem", name, number)
			return loadItem(global("localStorage"), item)
		}
	}
	return Key{}, fmt.Errorf("quicnet: the browser gives this page none of its %d identities; close some tabs, or use NewIdentity", maxTabs)
}

// holdLock takes a lock for as long as the page lives, and reports whether it got the lock.
func holdLock(locks js.Value, name string, options jsutil.Object) bool {
	waiting, granted := context.WithCancel(context.Background())
	defer granted()
	hold := js.FuncOf(func(_ js.Value, args []js.Value) any {
		if args[0].IsNull() {
			return nil
		}
		granted()
		return js.Global().Get("Promise").Call("race", []any{}) // The lock is held until this settles, which it never does.
	})
	defer hold.Release()
	_, _ = jsutil.Await(waiting, locks.Call("request", name, options, hold)) // The request settles only if the lock was not granted.
	return waiting.Err() != nil
}

func loadItem(storage js.Value, item string) (Key, error) {
	if storage.Call("getItem", item).IsNull() {
		text, err := New().Marshal()
		if err != nil {
			return Key{}, err
		}
		storage.Call("setItem", item, string(text))
	}
	key, err := Parse([]byte(storage.Call("getItem", item).String()))
	if err != nil {
		return Key{}, fmt.Errorf("%w; remove %q from the browser's storage to get a new identity", err, item)
	}
	return key, nil
}
