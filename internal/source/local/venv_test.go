package local

import (
	"os"
	"path/filepath"
	"testing"
)

func TestVenvSettingsAreReadAsPythonReadsThem(t *testing.T) {
	venv := t.TempDir()
	text := "\uFEFFhome=C:\\Python\r\n Include-System-Site-Packages =  True \r\n"
	if err := os.WriteFile(filepath.Join(venv, "pyvenv.cfg"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if settings := readVenvSettings(venv); !sharesSystemPackages(settings) || settings["home"] != `C:\Python` {
		t.Errorf("%q", settings)
	}
}
