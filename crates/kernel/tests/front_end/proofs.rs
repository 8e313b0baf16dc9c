//! Which checks a launch's numbers prove needless.

use crate::rewriting::instrument;
use clwhy_api::constants::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use clwhy_launch::instrumented::{InstrumentedKernel, InstrumentedProgram};
use clwhy_launch::{KernelArgument, Launch, MemoryView, NdRange, Passed};

/// Bodies of kernels, each with the least number of ints that `a` must have. They run in 8 groups
/// of 16, with `n` at 100.
const EXACT: &[(&str, u64)] = &[
    ("a[i] = 0;", 128),
    ("if (i < n) a[i] = 0;", 100),
    ("if (i > n) return; a[i] = 0;", 101),
    (
        "if (get_global_id(0) + 1 < n) a[get_global_id(0) + 1] = 0;",
        100,
    ),
    ("if (i < (size_t)n) a[i] = 0;", 100),
    ("int x = i - 1; if ((uint)x < n) a[x] = 0;", 100),
    (
        "if (i == 0 || i >= n - 1) return; a[i - 1] = a[i + 1];",
        100,
    ),
    ("if (!(i && i < n)) a[0] = 0; else a[i - 1] = 0;", 99),
    ("if (i < n) a[0] = 0; a[i] = 0;", 128),
    ("if (i < 9 || n) a[i] = 0;", 128),
    (
        "int x = i - 3; if (x < 0) x = 0; if (x > n) x = n; a[x] = 0;",
        101,
    ),
    ("a[clamp(i - 9, 0, n)] = a[min(i, 7)];", 101),
    (
        "a[i < n ? i : 0] = a[i % 10 + (i & 3) + (i >> 4) + i / 64];",
        100,
    ),
    (
        "enum { A = 4, B }; a[B * sizeof(short) + sizeof i] = 0;",
        15,
    ),
    ("a[mad24(l, n, 2)] = 0;", 1503),
    ("a[(uchar)(i + 200)] = 0;", 256),
    ("a[a[0] & 255] = 0;", 256),
    ("for (int k = 0; k <= n; k++) a[k] = 0;", 101),
    ("for (int k = n - 1; k >= 0; --k) a[k] = 0;", 100),
    ("for (int t = 0; t < n; t += 16) a[t + l] = 0;", 112),
    (
        "for (int k = i; k < 9 * n; k += get_global_size(0)) a[k] = 0;",
        900,
    ),
    (
        "for (uint s = get_local_size(0) / 2; s; s >>= 1) if (l < s) a[l] += a[l + s];",
        16,
    ),
    ("for (int s = 1; s < n; s *= 2) a[s] = 0;", 100),
    ("int k = 0; while (k < n) { k += 3; a[k] = 0; }", 103),
    ("int k = 0; while (k < n) a[k++] = 0;", 100),
    (
        "for (int k = 0, side = 0; k < n; k++, side ^= 1) a[side * 16 + l] = 0;",
        32,
    ),
    (
        "int at = 0; for (int k = 0; k < n; k++) { a[at + l] = 0; at = 16 - at; }",
        32,
    ),
    (
        "switch (n) { case 1: i = 0; default: if (i >= 0 && i < n) a[i] = 0; }",
        100,
    ),
    ("global int *row = a + n; row[-i / 2] = *(row + 1);", 102),
    ("put(a, 5); put(a + n, l);", 116),
    ("a[last(n)] = 0;", 100),
    ("((global int4 *)a)[l].x = 0;", 64),
    ("vstore3(vload2(l, a).xyx, l, a);", 48),
    ("scratch[l] = a[1];", 2),
    (
        "typedef struct { char tag; int4 all; } Wide; ((global Wide *)a)[l].tag = 0;",
        128,
    ),
    (
        "typedef int2 Two; global __typeof__((Two)0) *two = (global Two *)a; two[l] = 0;",
        32,
    ),
    (
        "typedef int4 Cell; global Cell *p = (global Cell *)a; { typedef char Cell; *(p + l) = sizeof(Cell); }",
        64,
    ),
    (
        "typedef int Pack __attribute__((vector_size(16))); *((global Pack *)a + l) = (Pack){0, 0, 0, 0};",
        64,
    ),
    (
        "typedef int Small __attribute__((mode(QI))); Small k = 127 + l; a[k + 128] = 0;",
        256,
    ),
    ("atomic_inc(&a[get_group_id(0)]);", 8),
    ("int at = 2 * i + 1; if (i >= n) return; a[at] = 0;", 200),
    ("global int *p = a + i; if (i > 0) p[-1] = 0;", 127),
    (
        "global int *p = a, *end = a + n; while (p < end) *p++ = 0;",
        100,
    ),
    (
        "global int *p = a + i; for (int k = 0; k < 5; k++) *p++ = 0;",
        132,
    ),
    (
        "global int *p = a + l; for (int k = 0; k < 5; k++, p += n) *p = 0;",
        416,
    ),
    (
        "int at = 0; for (int k = n; k > 0; k -= 3) if (a[0]) a[at++] = 0;",
        34,
    ),
    (
        "int at = 0; for (int y = 0; y < 3; y++) for (int x = 0; x < 4; x++) a[at++] = 0;",
        12,
    ),
    (
        "int at = 0; for (int k = 0; k < n; k++) at += 2; a[at] = 0;",
        201,
    ),
    ("int at = 50; for (int k = 0; k < 50; k++) a[--at] = 0;", 50),
    ("a[given.inner.count] = 0;", 301),
    ("Given copy = given; if (i < copy.tag) a[i] = 0;", 7),
    ("a[pair.x * pair.s1] = 0;", 31),
    ("a[TABLE[l & 3] + 2] = 0;", 12),
    ("local int tile[4][4]; tile[l / 4][l % 4] = a[3];", 4),
];

/// Each can reach outside, however large `a` is.
const NEVER: &[&str] = &[
    "a[i - 1] = 0;",
    "a[a[0]] = 0;",
    "int x = i - 1; if (x < n) a[x] = 0;",
    "long x = (long)i << 32; if ((int)x < n) a[x] = 0;",
    "for (uint k = n; k >= 0; k--) a[k] = 0;",
    "for (char k = 0; k < 2 * n; k++) a[k] = 0;",
    "for (int k = 0; k < n; k++) { a[k] = 0; k -= 2; }",
    "for (int k = 0, step = 1; k < n; k += step) { a[k] = 0; step--; }",
    "int k = 0; for (int j = 0; j < n; j++) k--; a[k] = 0;",
    "int at = 9; for (int k = 0; k < 11; k++) a[at--] = 0;",
    "int at = 9; for (int k = 0; k < 5;) { a[at--] = 0; if (a[0]) k++; }",
    "int at = 9; for (int k = 0; k < 5;) { a[at--] = 0; if (a[0]) continue; k++; }",
    "int at = 9; for (int k = 0; k < 5; k += l) a[at--] = 0;",
    "int at = 9; for (uchar k = 0; k < 250; k += 100) a[at--] = 0;",
    "int at = 9; for (int k = 0; k < 2; k++) { a[at] = 0; at = a[0]; }",
    "int at = 9; for (int k = 0; k < 2; k++) while (a[0]) a[at--] = 0;",
    "int at = 9, step = 0; for (int k = 0; k < 9; k++) { a[at] = 0; at -= step++; }",
    "int at = 2; for (int k = 0; at--, k < 2; k++) {} a[at] = 0;",
    "int at = 9; for (int k = 0, end = 2; k < end; k++) { a[at--] = 0; end += a[0]; }",
    "global int *p = a + 9; while (p < a + n) *p-- = 0;",
    "global int *p = a - 1; if (p < fixed + n) *p = 0;",
    "int at = i - 1; if (i > 0) {} a[at] = 0;",
    "int k = 0; do a[k--] = 0; while (k < n);",
    "int k = 0; again: a[k] = 0; if (k--) goto again;",
    "int k = 0, *p = &k; *p = -1; a[k] = 0;",
    "int k = 0; (&k)[0] = -1; a[k] = 0;",
    "int k = 0; 0[&k] = -1; a[k] = 0;",
    "int k = 0; __asm__(\"\" : \"=r\"(k)); a[k] = 0;",
    "int k = 0; ({ k = -1; }); a[k] = 0;",
    "enum Side { LEFT } side = (enum Side)-1; if (side > 0) a[side] = 0;",
    "int k = -1; n < 0 && (k = 0); a[k] = 0;",
    "int k = -1; n ?: (k = 0); a[k] = 0;",
    "int k = 0; switch (n) { case 100: k = -1; case 1: a[k] = 0; }",
    "int k = -1; switch (n) { case 1: for (k = 0; k < 5; k++) { default: a[k] = 0; } }",
    "put(a, 0); put(a, -1);",
    "*(global int4 *)(a + 1) = 0;",
    "fixed[0] = 0;",
    "*(local int2 *)scratch = 0;",
    "given.tag = -1; a[given.tag] = 0;",
    "Given copy = given; for (int k = 0; k < 9; k++) a[copy.tag--] = 0;",
    "pair.x = -1; a[pair.x] = 0;",
    "int2 both = pair.x - 9; a[both.y] = 0;",
    "a[TABLE[l & 3] + 1] = 0;",
    "a[SHORT[l & 3]] = 0;",
    "int own[16]; own[l + 1] = 0;",
    "int grid[4][4]; grid[0][l] = 0;",
];

/// It has a kernel for each body, each on a line of its own from the second on.
fn instrumented(bodies: &[&str]) -> InstrumentedProgram {
    let mut source = "int last(int n) { return n - 1; } \
        constant int TABLE[] = {3, -2, 9, 1}, SHORT[4] = {-1}; \
        typedef struct { char tag; struct { float scale; int count; } inner; } Given;\n"
        .to_owned();
    for (index, body) in bodies.iter().enumerate() {
        let body = body.replace("put(", &format!("put{index}("));
        source += &format!(
            "void put{index}(global int *p, int at) {{ p[at] = 0; }} \
             kernel void k{index}(global int *a, global int *fixed, int n, local int *scratch, \
             Given given, int2 pair) {{ \
             int i = get_global_id(0), l = get_local_id(0); {body} }}\n"
        );
    }
    instrument(&source, "").unwrap()
}

/// For each body, a test of whether a launch with so many ints in `a` proves all its checks.
fn provers(bodies: &[&str]) -> Vec<impl Fn(u64) -> bool + use<>> {
    let instrumented = instrumented(bodies);
    let provers = instrumented
        .kernels
        .into_iter()
        .zip(2..)
        .map(|(kernel, line)| {
            let sites = (0..).zip(&instrumented.sites).filter(|(_, site)| {
                let is_called = bodies[line - 2].contains("put(");
                site.place.line as usize == line && (is_called || site.function == kernel.name)
            });
            let sites = sites.map(|(index, _)| index).collect();
            move |ints| kernel.prove(&launch(ints), false).sites.is_superset(&sites)
        });
    provers.collect()
}

fn launch(ints: u64) -> Launch {
    let size = 4 * ints;
    let memory = |flags| KernelArgument {
        memory: Some(MemoryView {
            size,
            flags,
            ..MemoryView::default()
        }),
        ..KernelArgument::default()
    };
    Launch {
        arguments: vec![
            memory(CL_MEM_READ_WRITE),
            memory(CL_MEM_READ_ONLY),
            Passed::word(100).into(),
            Passed::Size(64).into(),
            Passed::value([7, 0, 300u32].map(u32::to_le_bytes).as_flattened()).into(),
            Passed::word(5 << 32 | 6).into(),
        ],
        range: NdRange {
            global: [128, 1, 1],
            local: Some([16, 1, 1]),
            ..NdRange::default()
        },
        ..Launch::default()
    }
}

#[test]
fn a_launch_is_proved_with_just_enough_memory_and_not_with_less() {
    let bodies: Vec<_> = EXACT.iter().map(|it| it.0).collect();
    let cases = EXACT.iter().zip(provers(&bodies));
    let wrong = cases.filter(|((_, ints), proves)| !proves(*ints) || proves(ints - 1));
    assert_eq!(wrong.map(|it| it.0.0).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_can_go_wrong_is_never_proved() {
    let cases = NEVER.iter().zip(provers(NEVER));
    let wrong = cases.filter(|(_, proves)| proves(1 << 20));
    assert_eq!(wrong.map(|it| *it.0).collect::<Vec<_>>(), [""; 0]);
}

/// Each with whether no two work-items touch the same element of `a`.
const SHARES: &[(&str, bool)] = &[
    ("a[i] += fixed[i + 1];", true),
    ("a[2 * i] = a[2 * i + 1];", true),
    ("a[get_group_id(0) * 16 + l] = 0;", true),
    ("for (int k = 0; k < 4; k++) a[4 * i + k] = 0;", true),
    ("for (int k = 0; k < 4; k++) a[k * 128 + i] = 0;", true),
    ("if (l < 10) a[get_group_id(0) * 10 + l] = 0;", true),
    ("put(a + 5, 127 - i);", true),
    ("a[mad24((int)get_group_id(0), 16, l)] = 0;", true),
    (
        "for (int k = i; k < 9 * n; k += get_global_size(0)) a[k]++;",
        true,
    ),
    (
        "for (int k = i; k < 9 * n; k += get_global_size(0) - 1) a[k]++;",
        false,
    ),
    ("for (int k = i; k < 9 * n; k += 128 + l) a[k]++;", false),
    ("for (uchar k = 2 * i; k < 255; k += 130) a[k]++;", false),
    ("a[l < 8 ? i : i + 1] = 0;", false),
    ("a[i] = a[i + 1];", false),
    ("a[i] = a[0];", false),
    ("a[l] = 0;", false),
    ("a[i / 2] = 0;", false),
    ("a[(uchar)(4 * i)] = 0;", false),
    ("a[i + fixed[i]] = 0;", false),
    ("a[get_group_id(0) * 15 + l] = 0;", false),
    (
        "if (l < 10) a[0] = 0; a[get_group_id(0) * 10 + l] = 0;",
        false,
    ),
    ("for (int k = 0; k < 5; k++) a[4 * i + k] = 0;", false),
    ("for (int k = 0; k < 4; k++) a[k * n + i] = 0;", false),
    ("vstore2((int2)0, 0, a + i);", false),
    ("a[i] = 0; *(n ? a : fixed) = 0;", false),
    ("a[i] = 0; async_work_group_copy(scratch, a, 4, 0);", false),
    ("put(a, i); put(a, i + 1);", false),
];

#[test]
fn an_argument_is_divided_only_where_each_work_item_has_elements_of_its_own() {
    let bodies: Vec<_> = SHARES.iter().map(|it| it.0).collect();
    let kernels = instrumented(&bodies).kernels;
    let is_divided =
        |kernel: &InstrumentedKernel| kernel.prove(&launch(1 << 20), true).divided.contains(&0);
    let wrong = SHARES
        .iter()
        .zip(&kernels)
        .filter(|((_, expected), kernel)| is_divided(kernel) != *expected);
    assert_eq!(wrong.map(|it| it.0.0).collect::<Vec<_>>(), [""; 0]);
}
