# x86-64 Windows under Wine, with Khronos's loader, Intel's CPU driver, clang, and Python with PyOpenCL.
target=x86_64-pc-windows-gnu exe=.exe
archive=clwhy-$version-x86_64-windows
export WINEPREFIX=$cache/wine WINEDEBUG=-all
# Wine's own opencl.dll fires no callbacks, its ucrtbase.dll is not enough for NumPy, and its WMI crashes pip.
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,wbemprox=;opencl=n;ucrtbase=n,b'
drive=$WINEPREFIX/drive_c
export WINEPATH='C:\intel;C:\clang;C:\python;C:\python\Library\bin'

# Most tests, and the generator of their kernels, are written for Linux.
lint() { cargo clippy --workspace --exclude clwhy-generator --locked --target $target -- -D warnings; }
compile() { x86_64-w64-mingw32-gcc -g -I"$cache/include" "$@" "$drive/intel/OpenCL.dll"; }
# Under Wine, Python needs pipes for its streams. Without a preloader, a random heap may take addresses that Wine needs.
on_platform() { { : | LC_ALL=C.UTF-8 setarch --addr-no-randomize wine "$@" 2>&1 >&3 3>&- | cat >&2; } 3>&1 | cat; }
