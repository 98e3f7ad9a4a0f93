// Package stdlib describes the functions of the standard library, whose source the tools do not analyze.
package stdlib

import (
	"go/types"
	"slices"
	"strings"
)

// IsFollowed reports whether the search for a source line reads the code of a standard package after all, because its
// iterators and helpers hand out references to elements.
func IsFollowed(path string) bool { return path == "slices" || path == "maps" }

// Writes returns the parameters through which a function of the standard library writes. The receiver is 0, and the
// others count from 1.
func Writes(fn *types.Func) []int {
	if fn.Pkg() == nil {
		return nil
	}
	path, name := fn.Pkg().Path(), fn.Name()
	sig := fn.Signature()
	if sig.Recv() == nil {
		switch {
		case path == "sync/atomic" && !matches(name, "Load*"),
			path == "slices" && matches(name, "Sort SortFunc SortStableFunc Reverse Delete DeleteFunc Compact CompactFunc Replace"),
			path == "sort" && matches(name, "Sort Stable Slice SliceStable Ints Strings Float64s"),
			path == "maps" && matches(name, "Copy Insert DeleteFunc"),
			path == "flag" && strings.HasSuffix(name, "Var"),
			path == "container/heap",
			path == "fmt" && matches(name, "Fprint*"):
			return []int{1}
		case path == "encoding/json" && name == "Unmarshal", path == "io" && name == "ReadFull":
			return []int{2}
		}
		return nil
	}
	switch {
	case path == "encoding/binary" && matches(name, "Put*"), path == "encoding/json" && name == "Decode":
		return []int{1}
	case path == "sync/atomic" && name != "Load",
		path == "sync" && strings.HasPrefix(fn.FullName(), "(*sync.Map).") && !matches(name, "Load Range"),
		matches(path, "bytes strings bufio io hash") && matches(name, "Write* Read* Reset* Next* Truncate* Seek*") && name != "ReadAt",
		matches(path, "math/rand math/rand/v2"),
		path == "container/list" && matches(name, "Push* Insert* Move* Remove* Init*"),
		path == "math/big" && setsReceiver(sig):
		return []int{0}
	}
	return nil
}

// setsReceiver recognizes the methods of math/big that store their result in the receiver and return it. That package
// names the receiver x in the methods that only read it.
func setsReceiver(sig *types.Signature) bool {
	if sig.Recv().Name() == "x" || sig.Results().Len() == 0 {
		return false
	}
	return types.Identical(sig.Results().At(0).Type(), sig.Recv().Type())
}

// matches reports whether name is in a list that is separated by spaces, in which a final * stands for any ending.
func matches(name, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == prefix || open && strings.HasPrefix(name, prefix)
	})
}
