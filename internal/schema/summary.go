package schema

import (
	"fmt"
	"strings"
)

// Summary puts differences on one line, as changes from A to B.
func Summary(differences []Difference) string {
	var fields []string
	for _, d := range differences {
		fields = append(fields, strings.TrimSpace(fmt.Sprintf("%s from %s to %s", d.Path, d.A, d.B)))
	}
	return strings.Join(fields, ", ")
}
