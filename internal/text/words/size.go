package words

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

var sizeText = lazy.Regexp(`^(?:(\d+) *(?:b|bytes?)?|(\d+\.?\d*|\.\d+) *([kmgt])(i?)b?)$`)

// ParseBytes reads a size such as "500MB", "1.5 GiB" or "4096". MB is decimal, and MiB is binary.
func ParseBytes(text string) (int64, error) {
	errSize := errors.New("use a size such as 500MB, 100MiB or 20GB")
	parts := sizeText().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return 0, errSize
	}
	size, _ := strconv.ParseFloat(parts[1]+parts[2], 64) // too large a number is refused below
	if unit := parts[3]; unit != "" {
		base := 1000.0
		if parts[4] == "i" {
			base = 1024
		}
		size = math.Round(size * math.Pow(base, float64(1+strings.Index("kmgt", unit))))
	}
	if size < 1 || size >= 1e18 {
		return 0, errSize
	}
	return int64(size), nil
}
