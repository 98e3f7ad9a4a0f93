package widget

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Field edits a line of text at its end.
type Field struct {
	Text *string
	// Limit is in bytes, as the lobby counts.
	Limit  int
	Secret bool
	// Hint is shown while there is no text.
	Hint string
}

// Shown returns the text as the screen may show it.
func (f *Field) Shown() string {
	if f.Secret {
		return strings.Repeat("•", utf8.RuneCountInString(*f.Text))
	}
	return *f.Text
}

func (f *Field) add(typed string) {
	for _, letter := range typed {
		fits := len(*f.Text)+utf8.RuneLen(letter) <= f.Limit
		if fits && unicode.IsPrint(letter) {
			*f.Text += string(letter)
		}
	}
}

func (f *Field) erase() {
	_, size := utf8.DecodeLastRuneInString(*f.Text)
	*f.Text = (*f.Text)[:len(*f.Text)-size]
}
