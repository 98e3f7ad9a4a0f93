package vet

import (
	"go/types"
	"slices"
	"strings"
)

// fullName returns a name such as "sync/atomic.Int64.Add", or "" for nil.
func fullName(fn *types.Func) string {
	if fn == nil || fn.Pkg() == nil {
		return ""
	}
	return fn.Pkg().Path() + "." + memberName(fn)
}

func memberName(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		if named, ok := types.Unalias(pointee(fn.Signature().Recv().Type())).(*types.Named); ok {
			return named.Obj().Name() + "." + fn.Name()
		}
	}
	return obj.Name()
}

// oneOf reports whether name is in a list that is separated by spaces.
func oneOf(name, list string) bool { return slices.Contains(strings.Fields(list), name) }

// startsWith reports whether name has one of the prefixes in a list that is separated by spaces.
func startsWith(name, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// standardHazard says what is wrong with using a part of the standard library or of package fixed, whose sources are not
// analyzed. The rest of them is taken to be pure.
func standardHazard(obj types.Object) (rule, string) {
	path, name := obj.Pkg().Path(), memberName(obj)
	isFunc := is[*types.Func](obj)
	harmlessInOS := startsWith(name, "Is File.Write Exit") || obj.Name() == "Error"
	inRand := oneOf(path, "math/rand math/rand/v2")
	usesGlobalGenerator := inRand && isFunc && isGlobal(obj) && !strings.HasPrefix(name, "New")
	switch {
	case path == "time" && oneOf(name, "Now Since Until Sleep After AfterFunc Tick NewTimer NewTicker"),
		path == "context" && startsWith(name, "WithTimeout WithDeadline"):
		return ruleClock, "reads the clock, which differs between peers"
	case usesGlobalGenerator,
		path == "crypto/rand",
		path == "hash/maphash" && !is[*types.Const](obj):
		return ruleRandom, "gives different numbers on each peer"
	case oneOf(path, "math math/cmplx") && isFunc,
		inRand && oneOf(name, "Rand.NormFloat64 Rand.ExpFloat64 Zipf.Uint64"):
		return ruleFloat, "works on floats, whose results differ between CPUs"
	case path == fixedPath && oneOf(name, "FromFloat64 FromFloat64Q16"):
		return ruleFloat, "is for tools, and takes a float that may differ between CPUs"
	case path == "sync" && oneOf(name, "WaitGroup.Go Cond.Wait Mutex.TryLock RWMutex.TryLock RWMutex.TryRLock"),
		path == "context" && name == "AfterFunc":
		return ruleConcurrency, "depends on the order in which goroutines run"
	case path == "sync" && name == "Pool.Get":
		return ruleWrite, "gives whatever another tick or match left"
	case path == "reflect" && oneOf(name, "Value.Pointer Value.UnsafeAddr"):
		return ruleAddress, "gives an address, which differs between peers"
	case path == "encoding/binary" && name == "NativeEndian":
		return ruleLayout, "differs between little-endian and big-endian peers"
	case path == "math/bits" && name == "UintSize",
		path == "strconv" && name == "IntSize",
		path == "runtime" && oneOf(name, "GOOS GOARCH NumCPU GOMAXPROCS NumGoroutine ReadMemStats Version SetFinalizer AddCleanup"),
		path == "time" && oneOf(name, "Local LoadLocation Time.Local"),
		path == "os" && oneOf(name, "Args Stdin"),
		path == "os" && isFunc && !harmlessInOS,
		path == "path/filepath" && oneOf(name, "Abs EvalSymlinks Glob Walk WalkDir"),
		path == "io/ioutil" && oneOf(name, "ReadFile ReadDir WriteFile TempFile TempDir"),
		path == "fmt" && startsWith(name, "Scan"),
		path == "net" && isFunc && startsWith(obj.Name(), "Dial Listen Lookup Resolve Interface Read Accept"),
		isFunc && oneOf(path, "flag os/exec os/user os/signal syscall plugin net/http net/rpc net/smtp database/sql runtime/metrics"),
		path == "weak" && name == "Pointer.Value":
		return ruleOutside, "depends on the machine, which differs between peers"
	}
	return "", ""
}
