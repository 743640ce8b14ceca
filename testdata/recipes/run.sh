#!/usr/bin/env bash
# Runs the auditwheel and rattler-build recipes of docs/ci.md on a small nvcc project: once built as promised,
# and once without sm_75. It needs archscan, nvcc, auditwheel, patchelf, wheel and rattler-build on PATH.
# Usage: testdata/recipes/run.sh WORK_FOLDER
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"

narrow='-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 -gencode arch=compute_90,code=compute_90'
promised="-gencode arch=compute_75,code=sm_75 $narrow"

must_fail() {
	if "$@" >failure.log 2>&1; then
		echo "a build without sm_75 passed: $*" >&2
		exit 1
	fi
	grep 'is missing sm_75' failure.log
}

# The wheel links the CUDA runtime, so that auditwheel has something to graft.
build_wheel() {
	rm -rf tree dist wheelhouse
	mkdir -p tree/scale tree/scale-1.0.dist-info dist
	# shellcheck disable=SC2086 # $1 is a list of flags
	nvcc -shared -Xcompiler -fPIC -cudart shared $1 "$here/scale.cu" -o tree/scale/libscale.so
	printf 'Metadata-Version: 2.1\nName: scale\nVersion: 1.0\n' >tree/scale-1.0.dist-info/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n' >tree/scale-1.0.dist-info/WHEEL
	wheel pack tree -d dist
	auditwheel repair --exclude libcuda.so.1 -w wheelhouse dist/*.whl
}

check_wheel() { archscan check wheelhouse/*.whl --require '7.5;8.0;9.0+PTX'; }

build_conda() {
	GENCODE=$1 rattler-build build --recipe "$here/conda" --output-dir output --channel "file://$PWD/local" --channel conda-forge
}

build_wheel "$promised"
check_wheel
build_wheel "$narrow"
must_fail check_wheel

# The local channel gets the archscan that is on PATH. packaging/conda would build one from source.
rm -rf packed local output
mkdir packed
cp "$(command -v archscan)" packed/
cat >packed/recipe.yaml <<'RECIPE'
package: {name: archscan, version: "0"}
source: {path: archscan}
build:
  script: install -D archscan $PREFIX/bin/archscan
RECIPE
rattler-build build --recipe packed --output-dir local --package-format conda:1

build_conda "$promised"
archscan check output/linux-64/scale-*.conda --require declared
must_fail build_conda "$narrow"
echo "Both recipes pass a good build and stop a bad one."
