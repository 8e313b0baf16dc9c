# Before glibc 2.36, a lookup by name finds the oldest posix_spawn, which hands such a file to the shell.
check_a_file_that_is_no_program_still_does_not_start() {
    build parent
    echo 'echo started' >text
    chmod +x text
    run ./parent ./text
    mv stdout alone
    clwhy run -- ./parent ./text
    never_said started
    cmp alone stdout
}

check_a_failed_lookup_leaves_its_error() {
    build optional_opencl -ldl -Wl,--as-needed
    clwhy run -- ./optional_opencl
    ended_with 0
    said 'undefined symbol: clGetPlatformIDs'
}
