#!/usr/bin/env bash
set -euo pipefail

# The program starts on a machine with no driver.
test "$(archscan --version)" = "archscan $PKG_VERSION"

# It finds a GPU through NVML, here a stand-in, and names the package that cannot run on it.
"$CC" -shared -fPIC -o libnvidia-ml.so.1 internal/host/gpu/testdata/fake_nvml.c
unset CUDA_VISIBLE_DEVICES
status=0
FAKE_GPUS="Tesla P100-PCIE-16GB=6.0" FAKE_DRIVER=418.126.02 FAKE_CUDA=10010 LD_LIBRARY_PATH=$PWD \
	archscan check testdata/demo >report.txt || status=$?
cat report.txt
test "$status" = 1
grep -q "Tesla P100-PCIE-16GB" report.txt
grep -q "^FAIL  *libcumlprims" report.txt
