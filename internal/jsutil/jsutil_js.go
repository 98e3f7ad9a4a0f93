package jsutil

import (
	"context"
	"syscall/js"
)

// Object is what package js turns into a JavaScript object.
type Object = map[string]any

// Try calls f, and returns the exception that JavaScript has thrown in it, if any.
func Try(f func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = thrown
		default:
			panic(thrown)
		}
	}()
	f()
	return nil
}

// Await waits for a promise to settle, or for ctx to end. It must not be called from a JavaScript callback.
func Await(ctx context.Context, promise js.Value) (js.Value, error) {
	type outcome struct {
		value js.Value
		err   error
	}
	settled := make(chan outcome, 1)
	var resolve, reject js.Func
	settle := func(o outcome) {
		settled <- o
		resolve.Release()
		reject.Release()
	}
	resolve = Callback(func(value js.Value) { settle(outcome{value: value}) })
	reject = Callback(func(reason js.Value) { settle(outcome{err: js.Error{Value: reason}}) })
	promise.Call("then", resolve, reject)
	select {
	case o := <-settled:
		return o.value, o.err
	case <-ctx.Done():
		return js.Undefined(), ctx.Err()
	}
}

// Callback wraps a function of one argument, which must not block. The caller releases the result.
func Callback(f func(js.Value)) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any {
		f(append(args, js.Undefined())[0])
		return nil
	})
}

// Listeners holds event listeners until they are removed together. The zero value holds none.
type Listeners struct{ removals []func() }

// Add calls handle, which must not block, for each event of a kind.
func (l *Listeners) Add(target js.Value, kind string, handle func(event js.Value)) {
	callback := Callback(handle)
	target.Call("addEventListener", kind, callback)
	l.removals = append(l.removals, func() {
		target.Call("removeEventListener", kind, callback)
		callback.Release()
	})
}

// Remove removes all the listeners.
func (l *Listeners) Remove() {
	for _, remove := range l.removals {
		remove()
	}
	l.removals = nil
}

var uint8Array = js.Global().Get("Uint8Array")

// Array returns a copy of data as a Uint8Array.
func Array(data []byte) js.Value {
	array := uint8Array.New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// CopyBuffer copies as much of an ArrayBuffer as fits, and returns how many bytes that is.
func CopyBuffer(to []byte, buffer js.Value) int { return js.CopyBytesToGo(to, uint8Array.New(buffer)) }
