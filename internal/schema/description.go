package schema

import "github.com/isotick/isotick/internal/schema/shape"

// Description says enough about an encoding to read it without the Go type. It never changes once made.
type Description struct{ *shape.Graph }

// ParseDescription reads all of data, which Append wrote. It does not keep data.
func ParseDescription(data []byte) (*Description, error) {
	graph, err := shape.Parse(data)
	if err != nil {
		return nil, err
	}
	return &Description{graph}, nil
}
