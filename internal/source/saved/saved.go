// Package saved says, from a game's source, how the kernel treats its types. It is to go/types what package schema is
// to reflect.
package saved

import (
	"go/types"
	"reflect"

	"github.com/isotick/isotick/internal/schema/tags"
)

// Module is Isotick's path.
const Module = "github.com/isotick/isotick"

// Role is what a field's tag makes of it.
type Role uint8

// The roles.
const (
	Saved Role = iota
	Scratch
	Const
)

// RoleOf reads the tag of a field.
func RoleOf(tag string) Role {
	switch set := wordsOf(tag); {
	case set.Scratch:
		return Scratch
	case set.Const:
		return Const
	}
	return Saved
}

// IsSecret reports whether the tag of a field keeps it on the server.
func IsSecret(tag string) bool { return wordsOf(tag).Secret }

// wordsOf takes a tag that cannot be read for none. The kernel refuses such a tag when the game starts.
func wordsOf(tag string) tags.Set {
	set, _ := tags.Of(reflect.StructTag(tag))
	return set
}

// IsHook reports whether a field is the one by which the library watches a kernel.Table. That is no part of the state.
func IsHook(field *types.Var) bool {
	return field.Name() == "adds" && field.Pkg() != nil && field.Pkg().Path() == Module+"/kernel"
}

// IsKernel reports whether obj is the kernel's declaration of a name such as "Game" or "(*Frame).Mark".
func IsKernel[T interface {
	*types.Func | *types.TypeName
	types.Object
}](obj T, name string) bool {
	if obj == nil || obj.Pkg() == nil || obj.Pkg().Path() != Module+"/kernel" {
		return false
	}
	if signature, ok := obj.Type().(*types.Signature); ok && signature.Recv() != nil {
		pointer, ok := signature.Recv().Type().(*types.Pointer)
		return ok && name == "(*"+pointer.Elem().(*types.Named).Obj().Name()+")."+obj.Name()
	}
	return name == obj.Name()
}

// SavesItself reports whether t has AppendState and LoadState.
func SavesItself(t types.Type) bool { return hasMethod(t, "AppendState") && hasMethod(t, "LoadState") }

func hasMethod(t types.Type, name string) bool {
	if _, isPointer := t.Underlying().(*types.Pointer); isPointer {
		return false
	}
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	_, ok := obj.(*types.Func)
	return ok
}

// PlainForm returns P if t is a struct with a field of type kernel.SavedAs[P], and otherwise nil.
func PlainForm(t types.Type) types.Type {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for field := range s.Fields() {
		if marker, ok := types.Unalias(field.Type()).(*types.Named); ok && IsKernel(marker.Obj(), "SavedAs") {
			return marker.TypeArgs().At(0)
		}
	}
	return nil
}
