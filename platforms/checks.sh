# The checks that every platform must pass. harness.sh has their commands.

check_a_failed_call_is_explained_at_its_line() {
    build split
    clwhy run -- "./split$exe"
    ended_with 1
    said 'error[buffer-range]' "$(line_of split.c clEnqueueReadBuffer)" 'split: the read answered -30'
}

check_a_correct_program_is_clean_and_prints_the_same() {
    build squares
    run "./squares$exe" 64
    said 'sum 85344'
    mv stdout alone
    clwhy run --deny warnings -- "./squares$exe" 64
    ended_with 0
    cmp alone stdout
}

check_a_kernels_overrun_is_found_at_its_line() {
    build squares
    clwhy run --check-kernels -- "./squares$exe" 65
    ended_with 1
    said 'error[out-of-bounds]' 'squares[places[i]] = i * i' 'sum 85344'
}

check_memory_that_is_freed_too_early_is_found() {
    build early_free
    clwhy run -- "./early_free$exe"
    ended_with 1
    said 'error[host-memory-freed]' "$(line_of early_free.c clEnqueueWriteBuffer)" 'freed here'
}

check_findings_outlive_a_crash() {
    build crash
    clwhy run -- "./crash$exe"
    ((status > 1)) || fail "the crash's status, not $status"
    said 'error[buffer-range]' '[crash]' "$(line_of crash.c '*nowhere = 1')"
}

check_what_a_librarys_destructor_releases_is_no_leak() {
    local kind=so
    [[ -z $exe ]] || kind=dll
    compile -I"$platforms/programs" -shared -fPIC -DLIBRARY "$(source_of pool.c)" -o "$PWD/pool.$kind"
    build pool "$PWD/pool.$kind"
    clwhy run --deny warnings -- "./pool$exe"
    ended_with 0
    said released
}

check_a_child_process_is_checked() {
    build parent
    build split
    clwhy run -- "./parent$exe" "./split$exe"
    ended_with 1
    said 'error[buffer-range]' "$(line_of split.c clEnqueueReadBuffer)" 'the child ended with 0'
}

check_a_trace_holds_the_calls_and_the_kernel() {
    build squares
    clwhy run --trace squares.trace -- "./squares$exe" 64
    ended_with 0
    clwhy report squares.trace --log -
    said 'clEnqueueNDRangeKernel(' '"square"' "$(line_of squares.c clEnqueueNDRangeKernel)"
}
