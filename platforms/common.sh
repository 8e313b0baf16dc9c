# Sourced by the scripts that build for other platforms. Each platform's folder has:
#   platform.sh  `target`, Rust's name for it, and `exe`, the ending of its programs
#                `archive` and, for Linux, `debian_architecture`, which name its packages
#                `lint`, which runs clippy for it
#                `compile ARGUMENT...`, its C compiler, with OpenCL
#                `on_platform COMMAND...`, which runs a command there, from a folder in /tmp
#   checks*.sh   the checks for that platform alone, if it has any
platforms=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
repository=${platforms%/*}
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$repository/Cargo.toml")
cache=$HOME/.cache/clwhy-platforms

PATH=$platforms/bin:${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
# It exists only where rustup could not add the targets.
toolchain=$cache/rust-$(rustc --version | cut -d ' ' -f 2)
PATH=$toolchain/bin:$PATH

# A folder of their own, since Cargo rebuilds everything when the linker changes.
export CARGO_TARGET_DIR=$repository/target/platforms
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=$platforms/bin/x86_64-glibc-2.17-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$platforms/bin/aarch64-glibc-2.17-gcc

choose_platform() {
    platform=$1
    if [[ ! -f $platforms/$platform/platform.sh ]]; then
        echo "There is no platform '$platform'. Choose old-linux, aarch64 or windows." >&2
        exit 2
    fi
    source "$platforms/$platform/platform.sh"
}

# A temporary folder that every platform can see.
make_scratch() {
    scratch=$(mktemp -d -p /tmp clwhy-platform.XXXXXX)
    trap 'rm -rf "$scratch"' EXIT
}
