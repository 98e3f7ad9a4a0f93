package script

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lines reads lines of bounded length as UTF-8, whatever ends them.
type lines struct {
	scanner  *bufio.Scanner
	number   int // of the last line read
	searched int // bytes of the next line that hold no line break, so that a long line is searched once
}

// headSize is how much of a file is searched for its encoding.
const headSize = 64 << 10

var scriptWord = regexp.MustCompile(`(?i)tick|seat|inputs|` + anySetting)

// unmarked returns the encoding of a file that has no byte-order mark. A title may be in any alphabet, but the words
// of a script are ASCII, and show in one encoding only.
func unmarked(head []byte) encoding.Encoding {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		utf16 := unicode.UTF16(order, unicode.IgnoreBOM)
		if text, err := utf16.NewDecoder().Bytes(head); err == nil && scriptWord.Match(text) {
			return utf16
		}
	}
	return encoding.Nop
}

func newLines(src io.Reader) *lines {
	in := bufio.NewReaderSize(src, headSize)
	head, _ := in.Peek(headSize) // the scanner meets any error again
	scanner := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(unmarked(head).NewDecoder())))
	scanner.Buffer(nil, maxLine)
	l := &lines{scanner: scanner}
	scanner.Split(l.split)
	return l
}

func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	i := bytes.IndexAny(data[l.searched:], "\r\n")
	if i < 0 && !atEOF {
		l.searched = len(data)
		return 0, nil, nil
	}
	end := l.searched + i
	l.searched = 0
	switch {
	case i < 0:
		return bufio.ScanLines(data, atEOF)
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	case data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	}
	return end + 1, data[:end], nil
}

// next returns io.EOF after the last line.
func (l *lines) next() (string, error) {
	if l.scanner.Scan() {
		l.number++
		// Files that were joined have a mark in the middle, and DOS ends one with Ctrl-Z.
		return strings.Trim(l.scanner.Text(), "\ufeff\x1a"), nil
	}
	switch err := l.scanner.Err(); {
	case err == nil:
		return "", io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return "", &Error{Line: l.number + 1, Err: errLong}
	default:
		return "", err
	}
}
