package report

import (
	"encoding/json"
	"io"

	"github.com/archscan/archscan/internal/text/usertext"
)

// WriteJSON writes a document, indented.
func WriteJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(usertext.JSONWriter(w))
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
