package plan

import (
	"fmt"
	"runtime"
	"strings"
)

// Platform is an operating system and a processor.
type Platform struct {
	// OS is "linux", "win" or "osx", and CPU is "x86_64", "aarch64" or "ppc64le".
	OS, CPU string
}

// ParsePlatform reads conda's names (linux-64), Docker's (linux/amd64) and wheel tags (win_amd64).
func ParsePlatform(text string) (Platform, error) {
	lower := strings.ToLower(text)
	pick := func(names [][2]string) string {
		for _, name := range names {
			if strings.Contains(lower, name[0]) {
				return name[1]
			}
		}
		return ""
	}
	p := Platform{
		OS: pick([][2]string{{"linux", "linux"}, {"osx", "osx"}, {"macos", "osx"}, {"darwin", "osx"}, {"win", "win"}}),
		CPU: pick([][2]string{{"aarch64", "aarch64"}, {"arm64", "aarch64"}, {"ppc64le", "ppc64le"},
			{"x86_64", "x86_64"}, {"amd64", "x86_64"}, {"-64", "x86_64"}}),
	}
	if p.OS == "" || p.CPU == "" {
		return Platform{}, fmt.Errorf("unknown platform %q; use linux-64, linux-aarch64, linux-ppc64le or win-64", text)
	}
	return p, nil
}

// IsZero reports whether no platform was chosen.
func (p Platform) IsZero() bool { return p == Platform{} }

// OrLocal returns this machine's platform in place of the zero value.
func (p Platform) OrLocal() Platform {
	if !p.IsZero() {
		return p
	}
	if local, err := ParsePlatform(runtime.GOOS + "/" + runtime.GOARCH); err == nil {
		return local
	}
	return Platform{runtime.GOOS, runtime.GOARCH}
}

// IsForeign reports whether the platform is another than this machine's.
func (p Platform) IsForeign() bool { return p.OrLocal() != Platform{}.OrLocal() }

// Subdir is conda's name for the platform.
func (p Platform) Subdir() string {
	if p.CPU == "x86_64" {
		return p.OS + "-64"
	}
	return p.OS + "-" + p.WheelCPU()
}

// WheelCPU is how the platform's wheel tags end.
func (p Platform) WheelCPU() string {
	switch {
	case p.OS == "win" && p.CPU == "x86_64":
		return "amd64"
	case p.OS != "linux" && p.CPU == "aarch64":
		return "arm64"
	}
	return p.CPU
}

// Markers returns the platform's values for Python's environment markers.
func (p Platform) Markers() map[string]string {
	values := map[string]string{"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux", "platform_machine": p.WheelCPU()}
	switch p.OS {
	case "win":
		values["os_name"], values["sys_platform"], values["platform_system"] = "nt", "win32", "Windows"
		values["platform_machine"] = strings.ToUpper(p.WheelCPU())
	case "osx":
		values["sys_platform"], values["platform_system"] = "darwin", "Darwin"
	}
	return values
}
