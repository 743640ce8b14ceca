package words

import "testing"

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]int64{
		"4096": 4096, "12 bytes": 12, "500MB": 500e6, "500m": 500e6, " 1.1 GB": 1.1e9, "100MiB": 100 << 20, "1.5Gi": 3 << 29,
		"": 0, "0": 0, "0MB": 0, "-1MB": 0, "1.5": 0, "1,5GB": 0, "MB": 0, "5 MBB": 0, "1e3MB": 0, "infMB": 0, "9999999TB": 0,
	} {
		if got, err := ParseBytes(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}
