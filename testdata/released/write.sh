#!/usr/bin/env bash
# Writes the files next to this script with a released archscan. Later releases must read them whole, so never
# write them again with a newer one. They came from ef2343d. archscan.toml was typed for that release.
#   write.sh PATH-OF-THE-RELEASED-ARCHSCAN
set -euo pipefail
archscan=$1
cd "$(dirname "$0")/.."
wheel=main_broken-1.0-py3-none-linux_x86_64.whl

"$archscan" list demo shapes/selecting.so fixtures/rdc_linked.so shapes/windows.dll --format json -o released/inventory.json
"$archscan" list shapes/gaps_wider.so --kernels --format json -o released/inventory-kernels.json
"$archscan" gpus --machine samples/two-p100.nvidia-smi.txt --format json -o released/machine.json
"$archscan" check demo --policy released/archscan.toml --format json -o released/check.json

python3 -m http.server --bind 127.0.0.1 --directory builds 8731 2>/dev/null &
trap 'kill $!' EXIT
sleep 3
ARCHSCAN_CACHE_DIR=released/cache "$archscan" list "http://127.0.0.1:8731/$wheel#sha256=$(sha256sum "builds/$wheel" | cut -d' ' -f1)"
