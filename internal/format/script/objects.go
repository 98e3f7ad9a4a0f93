package script

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/jsonconv"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// objects reads JSON Lines.
type objects struct {
	lines *lines
	first string // the first tick, until it is read
	input jsonconv.Field
	seats int
}

// openObjects takes a line of settings, or the first tick.
func (r *Reader) openObjects(line string) error {
	object, err := members(line)
	if err != nil {
		return err
	}
	if object["inputs"] != nil || object["tick"] != nil {
		inputs, err := bySeat(object["inputs"])
		r.rows = &objects{lines: r.lines, first: line}
		r.Seats = len(inputs)
		return at(r.lines.number, "inputs", err)
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		value, err := jsonText(object[name])
		if name == "options" && object[name][0] == '{' {
			value, err = string(object[name]), nil
		} else if string(object[name]) == "null" {
			err = errors.New("it is null; give it a value, or remove it")
		}
		if err == nil {
			err = r.set(name, value)
		}
		if err != nil {
			return at(r.lines.number, fmt.Sprintf("%.40q", name), err)
		}
	}
	return nil
}

// jsonText returns a JSON string or number as text.
func jsonText(value []byte) (string, error) {
	encoding, err := textField.AppendEncoding(nil, value)
	if err != nil {
		return "", err
	}
	_, n := binary.Uvarint(encoding)
	return string(encoding[n:]), nil
}

// members splits an object by lower-case name. json.Unmarshal would let a repeated name replace the first.
func members(line string) (map[string]json.RawMessage, error) {
	if err := json.Unmarshal([]byte(line), &struct{}{}); err != nil || line[0] != '{' {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("the JSON is not valid at byte %d: %w; write one whole object on each line", syntax.Offset, err)
		}
		return nil, errors.New("this is not a JSON object; write one on each line")
	}
	in, object := json.NewDecoder(strings.NewReader(line)), map[string]json.RawMessage{}
	_, err := in.Token()
	// Reading stops at one name more than any valid line has. The caller is then sure to refuse one of the names.
	for err == nil && in.More() && len(object) <= len(settingNames) {
		var key json.Token
		var value json.RawMessage
		key, err = in.Token()
		if err == nil {
			err = in.Decode(&value)
		}
		name := strings.ToLower(strings.TrimSpace(fmt.Sprint(key)))
		if object[name] != nil {
			return nil, fmt.Errorf("%.40q comes twice; keep one", name)
		}
		object[name] = value
	}
	return object, err
}

// bySeat splits an array that has at most one element for each seat.
func bySeat(array []byte) (elements []json.RawMessage, err error) {
	in := json.NewDecoder(bytes.NewReader(array))
	if open, _ := in.Token(); open != json.Delim('[') {
		return nil, errors.New("it is missing or is not an array; write one such as [0,1]")
	}
	for err == nil && in.More() {
		if len(elements) == kernel.SeatLimit {
			return nil, fmt.Errorf("a match has at most %d seats", kernel.SeatLimit)
		}
		elements = append(elements, nil)
		err = in.Decode(&elements[len(elements)-1])
	}
	return elements, err
}

func (o *objects) bind(input *schema.Description, seats int) error {
	o.input, o.seats = jsonconv.Root(input.Graph), seats
	return nil
}

func (o *objects) read(row *Row) (_ int, err error) {
	line := o.first
	o.first = ""
	for line == "" {
		line, err = o.lines.next()
		if err != nil {
			return 0, err
		}
		line = strings.TrimSpace(line)
	}
	column, err := o.parse(line, row)
	return o.lines.number, at(o.lines.number, column, err)
}

func (o *objects) parse(line string, row *Row) (column string, err error) {
	object, err := members(line)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if name != "tick" && name != "inputs" && name != "absent" && name != "fresh" {
			return fmt.Sprintf("%.40q", name), errors.New("a tick has only tick, inputs, absent and fresh")
		}
	}
	if tick := object["tick"]; tick != nil {
		row.Tick, err = parseTick(strings.Trim(string(tick), `"`))
		if err != nil {
			return "tick", err
		}
	}
	row.reset(o.seats)
	if column, err := o.parsePresence(object, row); err != nil {
		return column, err
	}
	inputs, err := bySeat(object["inputs"])
	if err == nil && len(inputs) != o.seats {
		err = fmt.Errorf("there are %d for %d seats; write one for each", len(inputs), o.seats)
	}
	if err != nil {
		return "inputs", err
	}
	size := 0
	for seat, input := range inputs {
		if row.Present.Has(seat) {
			row.Inputs[seat], err = o.input.AppendEncoding(row.Inputs[seat], input)
		} else if string(input) != "null" {
			err = errors.New("an absent seat has no input; write null, or take it out of absent")
		}
		size += len(row.Inputs[seat])
		err = errors.Join(err, checkSize(size))
		if err != nil {
			return fmt.Sprintf("inputs[%d]", seat), err
		}
	}
	return "", nil
}

// parsePresence fills in the seats that are present and those that are fresh.
func (o *objects) parsePresence(object map[string]json.RawMessage, row *Row) (column string, err error) {
	absent, err := o.parseSeats(object["absent"])
	if err != nil {
		return "absent", err
	}
	row.Present = seats.First(o.seats).Difference(absent)
	row.Fresh, err = o.parseSeats(object["fresh"])
	if err != nil {
		return "fresh", err
	}
	for seat := range row.Fresh.Intersection(absent).All() {
		return "fresh", fmt.Errorf("seat %d is absent, so it has no new owner; take it out of fresh or of absent", seat)
	}
	return "", nil
}

// parseSeats reads an optional array of seat numbers.
func (o *objects) parseSeats(array []byte) (seats.Set, error) {
	if array == nil || string(array) == "null" {
		return seats.Set{}, nil
	}
	var listed seats.Bitmap
	elements, err := bySeat(array)
	for _, text := range elements {
		seat, err := jsonconv.ParseInt(strings.Trim(string(text), `"`), 32)
		if err != nil || seat < 0 || int(seat) >= o.seats {
			return seats.Set{}, fmt.Errorf("%.40q is not a seat from 0 to %d", text, o.seats-1)
		}
		listed.Add(int(seat))
	}
	return listed.Set(), err
}

func parseTick(text string) (int64, error) {
	tick, err := jsonconv.ParseInt(text, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a tick; write a whole number in plain digits", text)
	}
	return tick, nil
}
