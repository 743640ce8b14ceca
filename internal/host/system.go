// Package host reads this machine's own files and environment. Its folders find the GPUs, and the libraries that would load.
package host

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// RootVariable names a folder that stands for "/" wherever archscan reads the machine's own files.
const RootVariable = "ARCHSCAN_SYSROOT"

// System is the machine to examine. The zero value is this one.
type System struct {
	// Getenv reads the environment; nil is os.Getenv.
	Getenv func(string) string
	// Root is the prefix of /proc, /etc and /usr; "" is $ARCHSCAN_SYSROOT, or else "/".
	Root string
	// Timeout is how long the driver has to answer; 0 is the default.
	Timeout time.Duration
}

// Env returns the value of an environment variable.
func (s System) Env(name string) string {
	if s.Getenv == nil {
		return os.Getenv(name)
	}
	return s.Getenv(name)
}

// LookupEnv tells an empty variable from an unset one, which Getenv alone cannot.
func (s System) LookupEnv(name string) (string, bool) {
	if value := s.Env(name); value != "" {
		return value, true
	}
	value, set := os.LookupEnv(name)
	return "", set && value == ""
}

// Prefix returns the folder that stands for "/", or "" for the real one.
func (s System) Prefix() string { return cmp.Or(s.Root, s.Env(RootVariable)) }

// Path returns where an absolute path of the machine is found.
func (s System) Path(path string) string { return filepath.Join(s.Prefix(), filepath.FromSlash(path)) }

// ReadFile returns the text of one of the machine's files, or "" if it cannot be read.
func (s System) ReadFile(path string) string {
	data, _ := os.ReadFile(s.Path(path))
	return string(data)
}

// Exists reports whether the machine has a file or folder.
func (s System) Exists(path string) bool {
	_, err := os.Stat(s.Path(path))
	return err == nil
}

// WSLLibraries is where WSL 2 mounts the Windows driver's libraries and nvidia-smi.
const WSLLibraries = "/usr/lib/wsl/lib"

// IsWSL reports whether the machine is WSL 2, whose driver is that of Windows.
func (s System) IsWSL() bool { return s.Exists(WSLLibraries) }

// CPU returns the processor that archscan runs on, as uname spells it.
func CPU() string {
	return cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64", "386": "i686"}[runtime.GOARCH], runtime.GOARCH)
}

// InContainer reports whether archscan runs in a Docker, Podman, Kubernetes or Apptainer container.
func (s System) InContainer() bool {
	return s.Exists("/.dockerenv") || s.Exists("/run/.containerenv") || s.Exists("/.singularity.d") ||
		s.Env("KUBERNETES_SERVICE_HOST") != ""
}
