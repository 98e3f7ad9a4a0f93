package saved

import "go/types"

// PagedElement returns T if t is a kernel.Paged[T], and otherwise nil.
func PagedElement(t types.Type) types.Type {
	if paged, ok := types.Unalias(t).(*types.Named); ok && IsKernel(paged.Obj(), "Paged") {
		return paged.TypeArgs().At(0)
	}
	return nil
}

// PagedMethod is the name of a method of kernel.Paged. The analyses know these methods by what they do to the elements,
// since their source leads through package unsafe.
type PagedMethod string

// The methods.
const (
	Len      PagedMethod = "Len"
	At       PagedMethod = "At"
	Peek     PagedMethod = "Peek"
	Edit     PagedMethod = "Edit"
	Resize   PagedMethod = "Resize"
	CopyFrom PagedMethod = "CopyFrom"
	Swap     PagedMethod = "Swap"
)

// PagedMethodOf returns the name of fn if it is a method of kernel.Paged, and otherwise "". fn may be nil.
func PagedMethodOf(fn *types.Func) PagedMethod {
	if fn == nil || fn.Signature().Recv() == nil || !IsKernel(fn, "(*Paged)."+fn.Name()) {
		return ""
	}
	return PagedMethod(fn.Name())
}
