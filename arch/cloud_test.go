package arch

import "testing"

// instanceGPU counts on this, since it does not try a GPU's name on the patterns.
func TestNoGPUIsNamedLikeAnInstanceType(t *testing.T) {
	for _, row := range catalogue() {
		for _, pattern := range instancePatterns() {
			if pattern.MatchString(row.joined) || pattern.MatchString(row.Handle()) {
				t.Errorf("%s matches %s", row.Name, pattern)
			}
		}
	}
}
