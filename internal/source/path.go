package source

import (
	"strconv"
	"strings"
)

// splitPath turns a report's path into the names of fields, and "[]" for each index or key.
func splitPath(path string) (steps []string) {
	for path != "" {
		if path[0] == '[' {
			steps = append(steps, "[]")
			path = afterKey(path)
			continue
		}
		path = strings.TrimPrefix(path, ".")
		end := strings.IndexAny(path, ".[")
		if end < 0 {
			end = len(path)
		}
		steps = append(steps, path[:end])
		path = path[end:]
	}
	return steps
}

// afterKey returns what follows the bracket that closes the first one. A key may hold arrays and quoted strings.
func afterKey(path string) string {
	for depth := 0; path != ""; {
		if quoted, err := strconv.QuotedPrefix(path); err == nil {
			path = path[len(quoted):]
			continue
		}
		switch path[0] {
		case '[':
			depth++
		case ']':
			depth--
		}
		path = path[1:]
		if depth == 0 {
			break
		}
	}
	return path
}

func joinPath(steps []string) string {
	return strings.ReplaceAll(strings.Join(steps, "."), ".[]", "[]")
}
