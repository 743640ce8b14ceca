//go:build installers

package main

import (
	"strings"
	"testing"
)

func TestActionBuildsArchscan(t *testing.T) {
	run := runAction(t, "../../testdata/fixtures", map[string]string{"paths": "sass_only.so", "gpu": "v100"})
	if run.code != 0 || !strings.Contains(run.summary, "native") {
		t.Errorf("exit %d\n%s", run.code, run.log)
	}
}
