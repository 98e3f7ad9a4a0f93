// Package jsutil calls a browser's JavaScript in Go's manner: exceptions are errors, and promises are waited for. It is empty on other
// platforms.
package jsutil
