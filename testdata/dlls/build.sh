#!/bin/sh
# Builds the DLLs of this folder. It needs Debian's gcc-mingw-w64-x86-64-win32.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

dll() { # FILE CODE EXPORTS [LIBRARY...]
	file=$1 code=$2
	printf 'LIBRARY %s\nEXPORTS\n%s\n' "${NAME:-$file}" "$3" | tr , '\n' > "$work/exports.def"
	shift 3
	echo "$code" | x86_64-w64-mingw32-gcc -shared -nostdlib -s -Wl,-e,0,--no-insert-timestamp -o "$file" -x c - -x none "$work/exports.def" "$@"
}
imports() { # OPTION FILE EXPORTS
	printf 'LIBRARY C10.dll\nEXPORTS\n%s\n' "$3" | tr , '\n' > "$work/imports.def"
	x86_64-w64-mingw32-dlltool -d "$work/imports.def" "$1" "$work/$2"
}

# Two releases of a library. Both forward one name, and export one function only by its ordinal.
code='void always(void) {} void numbered(void) {} void added(void) {}'
both='always,numbered @9 NONAME,moved = other.moved'
NAME=c10.dll dll c10_old.dll "$code" "$both"
NAME=c10.dll dll c10_new.dll "$code" "$both,added"

# Modules that spell its name in capitals. lazy.pyd takes the new function only when it calls it.
imports -l old.a 'always,numbered @9 NONAME,moved'
imports -l new.a 'always,numbered @9 NONAME,moved,added'
imports -y lazy.a added
calls='void always(void), numbered(void), moved(void), added(void); void PyInit__C(void) { always(); numbered(); moved();'
dll old.pyd "$calls }" PyInit__C "$work/old.a"
dll new.pyd "$calls added(); }" PyInit__C "$work/new.a"
dll lazy.pyd "$calls added(); } void __delayLoadHelper2(void) {}" PyInit__C "$work/old.a" "$work/lazy.a"
chmod -x ./*.dll ./*.pyd
