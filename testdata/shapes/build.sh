#!/usr/bin/env bash
# Rebuilds the libraries next to this script. Each has the shape of a real library that needs one part of the verdict rule.
#   CUDA124=<prefix> CUDA129=<prefix> CUDA13=<prefix> LLVM=<prefix with clang, lld and llvm-tools> ./build.sh
set -euf
: "${CUDA124:?}" "${CUDA129:?}" "${CUDA13:?}" "${LLVM:?}"
out=$(cd "$(dirname "$0")" && pwd)
fixtures=$out/../fixtures
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$out/src/." "$fixtures/src/." "$work"
cd "$work"
mkdir o

common="-Wno-deprecated-gpu-targets -Xcompiler -fPIC"
n124() { "$CUDA124/bin/nvcc" $common "$@"; }
n129() { "$CUDA129/bin/nvcc" $common "$@"; }
n13() { "$CUDA13/bin/nvcc" $common "$@"; }
sass() { for a; do echo "-gencode arch=compute_$a,code=sm_$a"; done; }
ptx() { for a; do echo "-gencode arch=compute_$a,code=compute_$a"; done; }
unit() { n129 -c -DNAME="$1" "${@:2}" named.cu -o "$1.o"; } # kernel, flags
link() { g++ -shared -s "${@:2}" -o "o/$1"; }

unit general $(sass 70 80 90) $(ptx 90)
unit general_too $(sass 70 80 90) $(ptx 90)
unit hopper $(sass 90a)
unit blackwell $(sass 100a)
unit ampere_up $(sass 80 90) $(ptx 90)
unit marlin $(sass 80) $(ptx 80)
unit narrow $(sass 80)

link wide.so general.o                                          # nothing irregular
link narrow.so narrow.o -Wl,-soname=libnarrow.so                # an extension for one generation
link needs_narrow.so general.o -Wl,--no-as-needed o/narrow.so   # and a file that links it
link selecting.so general.o hopper.o blackwell.o                # no GPU is served by every module
link selecting_ptx.so general.o hopper.o blackwell.o marlin.o   # and one module needs PTX on Hopper
link gaps.so general.o general_too.o ampere_up.o                # an accident, unless NVIDIA built it
n129 -c -DNAME=ampere_up $(sass 70 80 90) $(ptx 90) named.cu -o volta_up.o
link gaps_wider.so general.o general_too.o volta_up.o           # the release before the gap

# A device link that can be done again from PTX, beside an ordinary module that cannot.
n129 -dc $(sass 80) $(ptx 80) callee.cu caller.cu
n129 -shared -cudart shared -Xlinker -s $(sass 80) callee.o caller.o narrow.o -o o/relink_mixed.so

# The runtime that a file links outranks the toolkit that built it.
n124 -c $(sass 80) two.cu -o old.o
link cudart13.so old.o -Wl,--no-as-needed -L"$CUDA13/lib" -lcudart

# Images that are too large to read whole.
large="-fatbin --ftemplate-depth 1000 $(sass 80)"
n124 $large -Xfatbin -compress-all large.cu -o o/large_lz4.fatbin
n13 $large --compress-mode size large.cu -o o/large_zstd.fatbin
n13 -fatbin $(sass 75) --compress-mode size table.cu -o o/large_table.fatbin

# Run-time compilers and link stubs are known by a banner.
banner() { echo "const char banner[] = \"$2\";" | gcc -shared -s -fPIC -xc - "${@:3}" -o "o/$1"; }
banner compiler_12.6.so "Cuda compilation tools, release 12.6, V12.6.77"
banner compiler_13.0.so "Cuda compilation tools, release 13.0, V13.0.88"
banner no_gpu.so "nothing for a GPU"
banner stub.so "You are running using the stub version of nvrtc" -Wl,-soname=libnvrtc.so.12

# Other CPUs and Windows, around the same containers.
cp "$fixtures/compress_129_speed.fatbin" linked.fatbin
cp "$fixtures/compress_13_size.fatbin" embedded.fatbin
for cpu in aarch64 powerpc; do # the second is 32-bit and big-endian
	printf '.section .nv_fatbin, "a"\n.balign 8\n.incbin "linked.fatbin"\n' | "$LLVM/bin/clang" --no-default-config --target=$cpu-linux-gnu -c -xassembler - -o $cpu.o
	"$LLVM/bin/ld.lld" -shared -s $cpu.o -o o/$cpu.so
done
"$LLVM/bin/clang" --no-default-config --target=x86_64-windows-msvc -c windows.S -o windows.obj
printf 'LIBRARY cudart64_12.dll\nEXPORTS\ncudaFree\n' >cudart.def
"$LLVM/bin/llvm-dlltool" -m i386:x86-64 -d cudart.def -l cudart.lib
"$LLVM/bin/lld-link" /dll /entry:start /nodefaultlib /timestamp:0 windows.obj cudart.lib /out:o/windows.dll
"$LLVM/bin/llvm-lib" windows.obj cudart.lib /out:o/windows.lib

n129 -fatbin --no-compress $(sass 50 61 70 75 80 90 100 120) $(ptx 120) hollow.cu -o o/hollow.fatbin

find o -type f -exec chmod 644 {} +
cp -r o/. "$out"
