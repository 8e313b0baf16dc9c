# What the benchmarks share: the tools that they compare, and their table.
#
#   CLWHY      the executable; by default target/release/clwhy
#   INTERCEPT  optional: the Intercept Layer's libOpenCL.so.1, with CLI_OpenCLFileName set too
#   LIFETIME   optional: Khronos's libCLObjectLifetimeLayer.so
#   TOOLS      optional: which of the tools below, separated by spaces
#   ROUNDS     how often each runs; by default 5
here=$(dirname "${BASH_SOURCE[0]}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
: "${CLWHY:=$here/../target/release/clwhy}" "${ROUNDS:=5}"

# under TOOL COMMAND...
under() {
    local intercept=(env LD_PRELOAD="${INTERCEPT:-}" CLI_DumpDir="$scratch")
    case $1 in
    bare) "${@:2}" ;;
    clwhy) "$CLWHY" run -- "${@:2}" ;;
    trace) "$CLWHY" run --trace "$scratch/trace" -- "${@:2}" ;;
    trace-all) "$CLWHY" run --trace "$scratch/trace" --time-commands all -- "${@:2}" ;;
    intercept) "${intercept[@]}" CLI_ErrorLogging=1 CLI_LeakChecking=1 CLI_EventChecking=1 "${@:2}" ;;
    intercept-log) "${intercept[@]}" CLI_CallLogging=1 CLI_LogToFile=1 "${@:2}" ;;
    lifetime) OPENCL_LAYERS=$LIFETIME "${@:2}" ;;
    esac 2>"$scratch/errors" || {
        echo "${*:2} failed under $1:"
        tail -n 5 "$scratch/errors"
    } >&2
}

# Reads lines of "tool row time", and prints each best time with its ratio to bare.
tabulate() {
    awk '
        !($1 in is_tool) { is_tool[$1]; tools[++tool_count] = $1 }
        !($2 in is_row) { is_row[$2]; rows[++row_count] = $2 }
        !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
        END {
            printf "%-20s", ""
            for (t = 1; t <= tool_count; t++) printf "%20s", tools[t]
            for (r = 1; r <= row_count; r++) {
                printf "\n%-20s", rows[r]
                for (t = 1; t <= tool_count; t++)
                    printf "%10.1f (%6.2fx)", best[tools[t], rows[r]], best[tools[t], rows[r]] / best["bare", rows[r]]
            }
            print ""
        }'
}
