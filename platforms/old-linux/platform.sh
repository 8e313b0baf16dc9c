# x86-64 Linux with glibc 2.17, as RHEL 7 has: a root with that glibc, PoCL 7 and clang.
target=x86_64-unknown-linux-gnu exe=
archive=clwhy-$version-x86_64-linux-gnu debian_architecture=amd64
root=$cache/old-linux

# The code is this machine's own, which `.ci/run` lints.
lint() { :; }
compile() { x86_64-glibc-2.17-gcc -g -I"$cache/include" "$@" -L"$root/usr/lib" -lOpenCL; }
on_platform() { enter-root "$root" "$@"; }
