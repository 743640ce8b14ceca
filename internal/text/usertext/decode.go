// Package usertext handles text that comes from outside: files that people saved or pasted,
// and names that packages supply.
package usertext

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// MaxSize bounds every text input. The largest real ones, lock files and inventories with kernel
// names, are a few tens of megabytes.
const MaxSize = 256 << 20

// Read reads a text input and returns it as Decode does.
func Read(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("larger than the limit of %d MiB for text input", MaxSize>>20)
	}
	return Decode(data), nil
}

// Decode converts UTF-8 or UTF-16, with or without a byte order mark, to UTF-8 with "\n" line ends.
func Decode(data []byte) string {
	if order, ok := utf16Order(data); ok {
		if decoded, err := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	text := strings.TrimPrefix(string(data), "\uFEFF")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), isASCIIPairs(data, 0):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), isASCIIPairs(data, 1):
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, false
}

// isASCIIPairs reports whether data starts with two UTF-16 characters that have their value at index low.
func isASCIIPairs(data []byte, low int) bool {
	return len(data) >= 4 && data[low] != 0 && data[low+2] != 0 && data[1-low] == 0 && data[3-low] == 0
}

// IsText reports whether the start of a file looks like text in an encoding that Decode reads.
func IsText(head []byte) bool { return !strings.ContainsRune(Decode(head), 0) }
