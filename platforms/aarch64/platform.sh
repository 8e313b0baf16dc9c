# aarch64 Linux under qemu: a root with Debian's PoCL and clang.
target=aarch64-unknown-linux-gnu exe=
archive=clwhy-$version-aarch64-linux-gnu debian_architecture=arm64
root=$cache/aarch64

lint() { cargo clippy --workspace --all-targets --locked --target $target -- -D warnings; }
compile() { aarch64-linux-gnu-gcc -g -I"$cache/include" "$@" -L"$root/opencl" -lOpenCL; }
on_platform() { enter-root "$root" "$@"; }
