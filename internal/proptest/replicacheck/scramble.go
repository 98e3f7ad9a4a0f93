package replicacheck

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
	"github.com/isotick/isotick/kernel"
)

// scrambler changes what one client may not see. It reads the tags itself, so that it does not share a mistake of the layout's.
type scrambler struct {
	*subject
	seed uint64
	// only is the one path that it changes, or empty for all. met holds those that it has come to.
	only    string
	met     map[string]bool
	structs map[reflect.Type][]field

	// noise is what the numbers of the present record are changed by. With 0 they are made zero, so that in turns the hidden
	// values change on every tick and stand still. All get the same, since a map is walked in no set order.
	noise uint64
	// sample chooses which elements of a Paged are changed.
	sample uint64
	// inEvent says that what pointers refer to is shared with the true event.
	inEvent bool
}

// access is how much of a value a client may see.
type access int

const (
	nothing access = iota
	public
	withPrivate
)

func accessFor(private bool) access {
	if private {
		return withPrivate
	}
	return public
}

// noPath makes a scrambler change nothing.
const noPath = "-"

// spellTicks is how long the hidden values are noisy, or zero.
const spellTicks = 24

func newScrambler(s *subject, seed uint64, only string) *scrambler {
	return &scrambler{subject: s, seed: seed, only: only, met: map[string]bool{}, structs: map[reflect.Type][]field{}}
}

func (s *scrambler) paths() []string { return slices.Sorted(maps.Keys(s.met)) }

func (s *scrambler) mayChange(path string) bool {
	s.met[path] = true
	return s.only == "" || s.only == path
}

func (s *scrambler) draw(tick int64, salt uint64) uint64 {
	return hashchain.Link(hashchain.Link(s.seed, uint64(tick)), salt)
}

func (s *scrambler) setNoise(tick int64, salt uint64) {
	s.noise, s.sample = 0, s.draw(tick, ^salt)
	if tick/spellTicks%2 == 0 {
		s.noise = s.draw(tick, salt)
	}
}

// state scrambles what the last of a client's rounds so far has not shown.
func (s *scrambler) state(state plan.Address, tick int64, rounds []*round) {
	var last, before *round
	for _, r := range rounds[max(len(rounds)-2, 0):] {
		last, before = r, last
	}
	s.inEvent = false
	for _, t := range s.layout.Tables {
		path := t.Name + "[]"
		if t.Kind == layout.Root {
			path = ""
		}
		for _, id := range idsIn(t, state) {
			seen, may := last.find(t, id), nothing
			if seen != nil {
				may = accessFor(seen.private)
			}
			if t.Kind == layout.Root {
				may = public
			}
			// A client is told whether an entity that it has just lost sight of still exists.
			mayVanish := t.Kind == layout.Entities && seen == nil && before.find(t, id) == nil
			if mayVanish && s.draw(tick/spellTicks, uint64(id))%4 == 0 && s.mayChange(path) {
				t.In(state).Vacate(id.Index())
				continue
			}
			s.setNoise(tick, uint64(id))
			s.record(t.In(state).Item(id.Index()), t.Type, path, may)
		}
	}
}

// events returns, by rule, scrambled copies of the events of a tick that a round has heard.
func (s *scrambler) events(r *round, tick int64) [][]probe.Event {
	s.inEvent = true
	s.setNoise(tick, 0)
	lists := make([][]probe.Event, len(r.heard))
	for i, heard := range r.heard {
		l := s.eventLayouts[i]
		for _, e := range heard {
			if e.Tick != tick {
				continue
			}
			at := addressOfCopy(e.Value)
			s.record(at, l.Type, l.Type.Name(), accessFor(r.allies.Has(l.Owner(at, s.seats))))
			e.Value = at.Value(l.Type).Interface()
			lists[i] = append(lists[i], e)
		}
	}
	return lists
}

// record scrambles an entity, a row, an event or the root. Each field of one that is hidden has a path of its own.
func (s *scrambler) record(at plan.Address, typ reflect.Type, path string, may access) {
	if typ.Kind() == reflect.Struct && plan.PagedElement(typ) == nil {
		s.fields(at, typ, path, may, true)
	} else if may != nothing || s.mayChange(path) {
		s.walk(at, typ, path, may)
	}
}

// field is one that the scrambler may change.
type field struct {
	reflect.StructField
	secret, private bool
	hasRecords      bool // it is a table, or is tagged seats
}

// fieldsOf leaves out the field that names the owner, since that decides who sees what. It also leaves out a value that saves
// itself, whose own code may not survive noise.
func (s *scrambler) fieldsOf(typ reflect.Type) []field {
	list, known := s.structs[typ]
	if known {
		return list
	}
	for f := range typ.Fields() {
		own, _ := tags.Of(f.Tag) // The schema has checked it.
		if f.Name == "_" || own.Const || own.Scratch || own.Seat || schema.SavesItself(typ) || schema.SavesItself(f.Type) {
			continue
		}
		secret := own.Secret || f.Type == reflect.TypeFor[kernel.SecretRand]()
		list = append(list, field{StructField: f, secret: secret, private: own.Owner, hasRecords: own.Seats || isTable(f.Type)})
	}
	s.structs[typ] = list
	return list
}

// fields scrambles a struct. Its fields have paths of their own unless it is a part of a hidden field.
func (s *scrambler) fields(at plan.Address, typ reflect.Type, path string, may access, havePaths bool) {
	for _, f := range s.fieldsOf(typ) {
		if !havePaths {
			s.walk(at.Add(f.Offset), f.Type, path, nothing)
			continue
		}
		if f.hasRecords && !f.secret {
			continue
		}
		inner, innerPath := may, strings.TrimPrefix(path+"."+f.Name, ".")
		if f.secret || f.private && may == public {
			inner = nothing
		}
		if inner != nothing || s.mayChange(innerPath) {
			s.walk(at.Add(f.Offset), f.Type, innerPath, inner)
		}
	}
}

func isTable(typ reflect.Type) bool {
	return typ.PkgPath() == reflect.TypeFor[kernel.Entity]().PkgPath() && strings.HasPrefix(typ.Name(), "Table[")
}

// walk changes all of a value that is hidden, and the hidden parts of any other.
func (s *scrambler) walk(at plan.Address, typ reflect.Type, path string, may access) {
	integer := plan.IntegerOf(typ)
	switch value := at.Value(typ); {
	case integer != 0 && may == nothing:
		s.changeInteger(at, integer)
	case integer != 0, may != nothing && isTable(typ):
	case plan.PagedElement(typ) != nil:
		s.walkPaged(plan.As[plan.Pages](at), plan.PagedElement(typ), path+"[]", may)
	case typ.Kind() == reflect.Struct:
		s.fields(at, typ, path, may, may != nothing)
	case typ.Kind() == reflect.Pointer && !value.IsNil() && !s.inEvent:
		s.walk(pointee(value), typ.Elem(), path, may)
	case typ.Kind() == reflect.String && may == nothing:
		value.SetString(strings.Repeat(fmt.Sprint(s.noise%10), int(s.noise>>8%4)))
	case typ.Kind() == reflect.Array, typ.Kind() == reflect.Slice:
		s.walkList(value, path+"[]", may)
	case typ.Kind() == reflect.Map:
		s.walkMap(value, path+"[]", may)
	}
}

func (s *scrambler) changeInteger(at plan.Address, kind plan.Integer) {
	word := at.Load(kind) ^ int64(s.noise)
	if s.noise == 0 {
		word = 0
	}
	if kind == plan.Bool {
		word &= 1
	}
	at.Store(kind, word)
}

func (s *scrambler) walkList(list reflect.Value, path string, may access) {
	element := list.Type().Elem()
	if may != nothing && plan.IntegerOf(element) != 0 {
		return
	}
	if may == nothing && list.Kind() == reflect.Slice {
		length := 0
		if s.noise != 0 {
			length = list.Len() + 1
		}
		resized := reflect.MakeSlice(list.Type(), length, length)
		reflect.Copy(resized, list)
		list.Set(resized)
	}
	for i := range list.Len() {
		s.walk(pointee(list.Index(i).Addr()), element, path, may)
	}
}

// sampledElements is how many elements of a Paged are scrambled on one tick.
const sampledElements = 256

// walkPaged changes elements that are spread evenly over a Paged, and others on each tick. It edits them even if they hide
// nothing, since which pages have been edited must not show either.
func (s *scrambler) walkPaged(pages *plan.Pages, element reflect.Type, path string, may access) {
	if may == nothing {
		length := 0
		if s.noise != 0 {
			length = min(pages.Len()+1, plan.MaxPagedLength(element))
		}
		pages.Resize(element, length)
	}
	stride := pages.Len()/sampledElements + 1
	for i := int(s.sample % uint64(stride)); i < pages.Len(); i += stride {
		s.walk(pages.Edit(i), element, path, may)
	}
}

func (s *scrambler) walkMap(m reflect.Value, path string, may access) {
	if may == nothing && s.noise == 0 {
		m.SetZero()
	}
	for _, key := range m.MapKeys() {
		element := reflect.New(m.Type().Elem())
		element.Elem().Set(m.MapIndex(key))
		s.walk(pointee(element), m.Type().Elem(), path, may)
		m.SetMapIndex(key, element.Elem())
	}
}
