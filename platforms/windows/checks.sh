# The checks for Windows alone.

check_a_loader_that_is_opened_at_run_time_is_reached() {
    build loads
    cp "$drive/intel/OpenCL.dll" opencl-1a2b3c4d.dll
    for loader in OpenCL.dll opencl-1a2b3c4d.dll; do
        clwhy run -- loads $loader
        said 'clCreateBuffer' "$(line_of loads.c 'CALL(clCreateBuffer)')" 'missing: 1' '5 OpenCL calls'
    done
}

check_small_stacks_and_handled_exceptions_change_nothing() {
    build ways
    clwhy run --deny warnings --suppress rule=kernel-name -- ./ways.exe thread fiber survive read-late
    ended_with 0
    said 'absent: 1' 'exceptions: 1'
    clwhy run -- ./ways.exe survive terminate
    never_said '[crash]'
    clwhy run -- ./ways.exe thread-mistake fiber-mistake
    said "$(line_of ways.c 'void mistake')" on_thread
}

check_the_heap_and_early_uses_are_followed() {
    build ways
    clwhy run -- ./ways.exe overflow-block read-early
    said '[host-overflow]' 'malloc(100)' '[read-not-awaited]' 'int first = data[0]' 'exceptions: 0'
}

check_a_return_from_main_is_told_from_an_exit() {
    build ways
    clwhy run -- ./ways.exe leak return
    said 'warning[leak]'
    clwhy run -- ./ways.exe leak exit-well
    never_said 'warning[leak]'
}

check_each_kind_of_end_is_told_and_passed_on() {
    build ways
    clwhy run -- ./ways.exe abort
    said '[crash]' 'an abort' "$(line_of ways.c 'abort()')"
    cp "$scratch/clwhy.exe" .
    printf '%s\r\n' '@clwhy.exe run -- ways.exe exit' '@echo status %errorlevel%' >status.bat
    run cmd /c status.bat
    said 'status 1000'
}

check_ctrl_c_shows_what_was_waiting() {
    build ways
    # It needs a console.
    LC_ALL=C.UTF-8 script -qec "wine '$scratch/clwhy.exe' run --json report.json -- ways.exe hang" console >/dev/null </dev/null || true
    grep -q unset-user-event report.json
    grep -q $'\e\\[[0-9;]*33m' console || fail 'colour in the console'
}

check_children_are_reached_through_a_shell_and_without_an_environment() {
    build ways
    build split
    clwhy run -- cmd /c ways.exe start split.exe
    said 'error[buffer-range]' 'suspended: 1'
}

check_calls_from_before_the_probe_cause_no_alarm() {
    compile -I"$platforms/programs" -shared -DLIBRARY "$(source_of early_library.c)" -o early.dll
    build early_library early.dll
    clwhy run -- ./early_library.exe
    ended_with 0
    said incomplete-check constructor
    rm early.dll
    clwhy run -- ./early_library.exe
    said 'a DLL that it needs was not found'
}

check_a_background_child_is_waited_for() {
    build split
    clwhy run -- cmd /c start /b split.exe
    said 'error[buffer-range]'
}

check_a_32_bit_program_is_named_as_one() {
    clang-15 --target=i686-w64-mingw32 -c -x c - -o old.o <<<'int start(void) { return 0; }'
    lld-link-15 /entry:start /subsystem:console /safeseh:no /out:old.exe old.o
    clwhy run -- ./old.exe
    said 32-bit
}

check_paths_may_have_spaces_and_any_script() {
    local folder='папка 日本語'
    mkdir "$folder"
    cp "$(source_of squares.c)" "$folder/квадраты é.c"
    compile -I"$platforms/programs" "$PWD/$folder/квадраты é.c" -o "$folder/квадраты é.exe"
    TMP="Z:$PWD/$folder" XDG_CACHE_HOME="Z:$PWD/$folder" \
        clwhy run --check-kernels --json "$folder/отчёт.json" -- "$folder/квадраты é.exe" 65
    said 'error[out-of-bounds]' 'квадраты é.c:' clEnqueueNDRangeKernel
    grep -q 'квадраты é.c' "$folder/отчёт.json"
}

check_a_launch_is_captured_and_replayed() {
    build squares
    clwhy run --capture captured -- ./squares.exe 64
    ended_with 0
    clwhy replay captured/square-1
    ended_with 0
}

check_a_sweep_fails_each_call_in_turn() {
    build split
    clwhy oom -- ./split.exe
    said clCreateBuffer
    never_said 'left no record'
}
