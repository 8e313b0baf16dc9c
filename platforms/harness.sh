# What the checks are written with. A check is a function named check_*. It starts in an empty folder,
# and fails at its first command that fails.

# build NAME [OPTION...] makes ./NAME$exe from NAME.c, of the platform's folder, programs/ or examples/.
build() { compile -I"$platforms/programs" "$(source_of "$1.c")" -o "$1$exe" "${@:2}"; }

source_of() {
    find "$platforms"/{"$platform",programs} "$repository/examples" -name "$1" -print -quit 2>/dev/null | grep .
}

# run COMMAND... runs it on the platform, and keeps its `status` and the files `stdout` and `stderr`.
run() {
    status=0
    on_platform "$@" >stdout 2>stderr || status=$?
}

clwhy() { run "$scratch/clwhy$exe" "$@"; }

fail() {
    echo "expected $1"
    return 1
}

ended_with() { [[ $status == "$1" ]] || fail "status $1, not $status"; }

# said TEXT...: the latest command wrote each of these, to either stream.
said() {
    for text; do grep -qF -- "$text" stdout stderr || fail "the words: $text"; done
}

never_said() { ! grep -qF -- "$1" stdout stderr || fail "no: $1"; }

# line_of FILE TEXT prints FILE:LINE for the first line of that source with the text.
line_of() { echo "$1:$(grep -nF -m 1 -- "$2" "$(source_of "$1")" | cut -d : -f 1)"; }

# run_checks WORD runs those whose names contain it.
run_checks() {
    local check outcome began passed=0 failed=0
    cd "$scratch"
    for check in $(compgen -A function check_ | grep -F -- "$1"); do
        mkdir "$check"
        began=$SECONDS
        # Not as a condition, where bash would ignore `set -e`.
        set +e
        (set -e && cd "$check" && "$check") >"$check.log" 2>&1
        outcome=$?
        set -e
        if ((outcome == 0)); then
            echo "ok      ${check#check_} ($((SECONDS - began)) s)"
            passed=$((passed + 1))
        else
            echo "FAILED  ${check#check_}"
            tail -n 60 "$check.log" "$check"/std{out,err} 2>/dev/null || true
            failed=$((failed + 1))
        fi
    done
    echo "$platform: $passed passed, $failed failed"
    ((passed > 0 && failed == 0))
}
