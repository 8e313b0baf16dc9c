# What differs on aarch64: the layout of frames, signed return addresses, and the size of pages.

# frames_are_understood [VARIABLE=VALUE...] judges ./frames, with these settings of qemu's.
frames_are_understood() {
    run env "$@" "$scratch/clwhy" run --deny warnings -- ./frames
    ended_with 0
    run env "$@" "$scratch/clwhy" run -- ./frames wrong
    said '3 errors' 'called from read_outside' 'error[host-overflow]' 'freed as its function returns'
    never_said read_inside
}

check_variables_above_a_saved_return_address_as_gcc_puts_them() {
    build frames -O0
    frames_are_understood
}

check_variables_below_a_saved_return_address_as_clang_puts_them() {
    clang=$(compgen -c clang | grep -xE 'clang(-[0-9]+)?' | tail -n 1)
    "$clang" --target=aarch64-linux-gnu -g -O2 -I"$cache/include" -I"$platforms/programs" -c "$(source_of frames.c)"
    compile frames.o -o frames
    frames_are_understood
}

check_signed_return_addresses_without_frame_pointers() {
    build frames -O2 -fomit-frame-pointer -mbranch-protection=standard
    frames_are_understood QEMU_CPU=max,pauth-impdef=on
}

check_pages_of_64_kib() {
    # With large pages, qemu's usual processor crashes programs by itself.
    local settings=(QEMU_PAGESIZE=65536 QEMU_CPU=cortex-a72)
    build frames -O2
    frames_are_understood "${settings[@]}"
    build early_free
    run env "${settings[@]}" "$scratch/clwhy" run -- ./early_free
    said 'error[host-memory-freed]'
}
