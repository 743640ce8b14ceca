//go:build slurm && linux

package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

const isolated = "ARCHSCAN_TEST_ISOLATED"

// TestSlurm runs the scripts of testdata/slurm beside a real Slurm, in a network namespace that has only loopback.
// It needs root, ip, and Debian's slurmctld, slurmd, slurm-client, munge, pdsh and clustershell:
//
//	go test -tags slurm ./cmd/archscan -run TestSlurm
func TestSlurm(t *testing.T) {
	if os.Getenv(isolated) == "" {
		again := exec.Command(os.Args[0], "-test.run=^TestSlurm$", fmt.Sprint("-test.v=", testing.Verbose()))
		again.Env = append(os.Environ(), isolated+"=1")
		again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET}
		printed, err := again.CombinedOutput()
		t.Logf("%s", printed)
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	settings := startSlurm(t)
	params := scriptParams(t, "../../testdata/slurm")
	usualSetup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("SLURM_CONF", settings)
		return usualSetup(env)
	}
	testscript.Run(t, params)
}

// startSlurm starts a cluster in which only the node "login" runs jobs, and returns the path of its settings.
func startSlurm(t *testing.T) string {
	// A socket's path must be short, which that of t.TempDir is not.
	dir, err := os.MkdirTemp("", "slurm")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	template, readErr := os.ReadFile("../../testdata/slurm/slurm.conf")
	host, hostErr := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	settings, key, socket := filepath.Join(dir, "slurm.conf"), filepath.Join(dir, "key"), filepath.Join(dir, "munge.sock")
	if err := errors.Join(readErr, hostErr, os.Chmod(dir, 0o755), os.Mkdir(filepath.Join(dir, "spool"), 0o755),
		os.WriteFile(settings, []byte(strings.NewReplacer("$DIR", dir, "$HOST", host).Replace(string(template))), 0o644),
		os.WriteFile(key, []byte(rand.Text()+rand.Text()), 0o600),
		exec.Command("ip", "link", "set", "lo", "up").Run(),
		// With 127.0.0.1 alone, the resolver takes the machine to have no IPv4.
		exec.Command("ip", "address", "add", "127.0.0.2/8", "dev", "lo").Run(),
	); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLURM_CONF", settings)
	startDaemon(t, "munged", "--foreground", "--force", "--key-file", key, "--socket", socket,
		"--pid-file", filepath.Join(dir, "munge.pid"), "--seed-file", filepath.Join(dir, "seed"))
	await(t, "MUNGE:", "munge", "--no-input", "--socket", socket)
	startDaemon(t, "slurmctld", "-D", "-c")
	await(t, "is UP", "scontrol", "ping")
	startDaemon(t, "slurmd", "-D", "-N", "login")
	await(t, "idle\n", "sinfo", "--noheader", "--nodes=login", "--partition=cpu", "--format=%t")
	return settings
}

func startDaemon(t *testing.T, name string, args ...string) {
	var log strings.Builder
	daemon := exec.Command(name, args...)
	daemon.Stdout, daemon.Stderr, daemon.WaitDelay = &log, &log, time.Second
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = daemon.Process.Signal(syscall.SIGTERM) // it may have ended by itself, which the log then shows
		_ = daemon.Wait()
		if t.Failed() {
			t.Logf("%s said:\n%s", name, log.String())
		}
	})
}

// await runs a command until it prints some text.
func await(t *testing.T, text, name string, args ...string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(500 * time.Millisecond) {
		printed, err := exec.Command(name, args...).CombinedOutput()
		if strings.Contains(string(printed), text) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: %v: %s", name, err, printed)
		}
	}
}
