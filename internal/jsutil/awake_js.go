package jsutil

import "syscall/js"

// metronome is the source of a worker that posts a message every few milliseconds while it is told to.
const metronome = `let timer; onmessage = ({data}) => { clearInterval(timer); if (data) timer = setInterval(() => postMessage(0), 4) }`

// KeepTimersAwake keeps Go's timers on time while the page is hidden, until stop is called.
//
// Go waits for a timer with setTimeout, which a hidden page gets once a second at most. A worker's timers are not slowed, and each of
// its messages enters Go's scheduler, which then runs the timers that are due. On a page whose policy forbids workers this does nothing.
func KeepTimersAwake() (stop func()) {
	global := js.Global()
	document := global.Get("document")
	if document.IsUndefined() {
		return func() {}
	}
	source := global.Get("URL").Call("createObjectURL", global.Get("Blob").New([]any{metronome}, Object{"type": "text/javascript"}))
	revoke := func() { global.Get("URL").Call("revokeObjectURL", source) }
	var worker js.Value
	if err := Try(func() { worker = global.Get("Worker").New(source) }); err != nil {
		return revoke
	}
	var listeners Listeners
	follow := func(js.Value) { worker.Call("postMessage", document.Get("hidden")) }
	listeners.Add(worker, "message", func(js.Value) {})
	listeners.Add(document, "visibilitychange", follow)
	follow(js.Undefined())
	return func() {
		listeners.Remove()
		worker.Call("terminate")
		revoke()
	}
}
