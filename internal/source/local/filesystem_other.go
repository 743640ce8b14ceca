//go:build unix && !linux && !darwin

package local

func fileSystemOf(string) fileSystem { return forgetful }

func askServer(_ parentFolder, _ string, cached stamp) stamp { return cached }
