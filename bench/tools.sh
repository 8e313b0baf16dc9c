# What the benchmarks share: the tools that they compare, and their table. The tools take turns,
# since a machine's speed drifts.
#
#   CLWHY      the executable; by default target/release/clwhy
#   PYTHON     by default python3
#   INTERCEPT  optional: the Intercept Layer's libOpenCL.so.1, with CLI_OpenCLFileName set too
#   LIFETIME   optional: Khronos's libCLObjectLifetimeLayer.so
#   TOOLS      optional: which of the tools below, separated by spaces, with `bare` first.
#              `deep@PATH` and the like use another clwhy, to compare two builds
#   ROWS       optional: which rows, separated by spaces
#   ROUNDS     how often each tool runs; by default 3
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
: "${CLWHY:=$here/../target/release/clwhy}" "${PYTHON:=python3}" "${ROUNDS:=3}"
# tinygrad has a setting of this name.
export -n PYTHON

# under TOOL COMMAND...: leaves what was written to standard error in $scratch/errors.
under() {
    local intercept=(env LD_PRELOAD="${INTERCEPT:-}" CLI_DumpDir="$scratch") clwhy=$CLWHY
    [[ $1 != *@* ]] || clwhy=${1#*@}
    local run=("$clwhy" run --error-exitcode 0)
    case ${1%@*} in
    bare) "${@:2}" ;;
    clwhy) "${run[@]}" -- "${@:2}" ;;
    trace) "${run[@]}" --trace "$scratch/trace" -- "${@:2}" ;;
    trace-all) "${run[@]}" --trace "$scratch/trace" --time-commands all -- "${@:2}" ;;
    profile) "$clwhy" profile --error-exitcode 0 -- "${@:2}" ;;
    kernels) "${run[@]}" --check-kernels -- "${@:2}" ;;
    deep) "${run[@]}" --check-kernels --deep -- "${@:2}" ;;
    values) "${run[@]}" --check-values -- "${@:2}" ;;
    # No launch is chosen, so this is what the others cost.
    capture) "${run[@]}" --capture "$scratch/captures" --kernel none -- "${@:2}" ;;
    watch) "${run[@]}" --watch 0 --kernel none -- "${@:2}" ;;
    intercept) "${intercept[@]}" CLI_ErrorLogging=1 CLI_LeakChecking=1 CLI_EventChecking=1 "${@:2}" ;;
    intercept-log) "${intercept[@]}" CLI_CallLogging=1 CLI_LogToFile=1 "${@:2}" ;;
    intercept-timeline) "${intercept[@]}" CLI_ChromeCallLogging=1 CLI_ChromePerformanceTiming=1 "${@:2}" ;;
    lifetime) OPENCL_LAYERS=$LIFETIME "${@:2}" ;;
    oclgrind) oclgrind "${@:2}" ;;
    oclgrind-races) oclgrind --data-races "${@:2}" ;;
    memcheck) compute-sanitizer --log-file "$scratch/memcheck" "${@:2}" ;;
    esac 2>"$scratch/errors" && return
    echo "${*:2} failed under $1:" | cat - <(tail -n 5 "$scratch/errors") >&2
    return 1
}

# tabulate TITLE [COLUMN]: reads lines of "tool row time...", and prints the first tool's best time,
# the ratios of the others' to it, and their geometric means.
tabulate() {
    awk -v title="$1" -v column="${2:-3}" '
        !($1 in is_tool) { is_tool[$1]; tools[++tool_count] = $1 }
        !($2 in is_row) { is_row[$2]; rows[++row_count] = $2 }
        !(($1, $2) in best) || $column < best[$1, $2] { best[$1, $2] = $column }
        END {
            printf "%-24s", title
            for (t = 1; t <= tool_count; t++) printf " %12s", tools[t]
            for (r = 1; r <= row_count; r++) {
                printf "\n%-24s %12.1f", rows[r], best[tools[1], rows[r]]
                for (t = 2; t <= tool_count; t++) {
                    if (!((tools[t], rows[r]) in best)) { printf " %12s", "-"; continue }
                    ratio = best[tools[t], rows[r]] / best[tools[1], rows[r]]
                    logarithms[t] += log(ratio); counts[t]++
                    printf " %11.2fx", ratio
                }
            }
            printf "\n%-24s %12s", "geometric mean", ""
            for (t = 2; t <= tool_count; t++) printf " %11.2fx", exp(logarithms[t] / counts[t])
            print "\n"
        }'
}
