use crate::common::{front_end, translation};
use clwhy_kernel::Error;
use clwhy_launch::footprint::{Footprint, Variable, total};
use clwhy_launch::program::Translation;

/// `FILL` uses an array so that no optimizer can do without it.
const FILL: &str =
    "-DFILL(a)=for(int/**/i=0;i<n;i++)a[i]=v[i];barrier(CLK_LOCAL_MEM_FENCE);v[1]+=a[(int)v[0]];";

fn read(source: &str) -> Vec<Footprint> {
    clwhy_kernel::footprints(&front_end(), &translation(source, FILL)).unwrap()
}

fn body(statements: &str) -> Footprint {
    read(&format!(
        "kernel void k(global float *v, int n) {{\n{statements}\n}}"
    ))
    .remove(0)
}

fn listed(variables: &[Variable]) -> Vec<(&str, u64, u32)> {
    let line = |it: &Variable| it.place.as_ref().unwrap().line;
    let all = variables.iter();
    all.map(|it| (&it.declared[..], it.bytes, line(it)))
        .collect()
}

#[test]
fn each_variable_has_its_declaration_its_size_and_its_line() {
    let kernel = read(
        "#define ROWS 10 * 10
        constant float weights[300] = {1, 2}; constant int unused[50] = {1};
        __attribute__((reqd_work_group_size(8, 4, 1)))
        kernel void k(global float *v, int n, local float *scratch, constant float *c, sampler_t s) {
            float3 points[ROWS];
            double grid[20][30];
            local uchar tile[999];
            points[n] = v[3]; v[4] = points[(int)v[5]].x;
            FILL(grid[n]) FILL(tile) v[2] = weights[n];
        }",
    )
    .remove(0);
    assert_eq!(
        listed(&kernel.private),
        [
            ("double grid[20][30]", 4800, 6),
            ("float3 points[100]", 1600, 5)
        ]
    );
    assert_eq!(listed(&kernel.local), [("uchar tile[999]", 999, 7)]);
    assert_eq!(listed(&kernel.constant), [("float weights[300]", 1200, 2)]);
    assert_eq!(kernel.local_parameters, [(2, "scratch".to_owned())]);
    assert_eq!(kernel.constant_parameters, [(3, "c".to_owned())]);
    assert_eq!(
        (kernel.required_group, kernel.line),
        (Some([8, 4, 1]), Some(4))
    );
    assert!(kernel.certain);
}

#[test]
fn what_an_optimizer_removes_takes_no_memory() {
    let kernel = body(
        "float unused[100000], unread[100000], fixed[100000];
        const int table[4000] = {1, 2, 3, 4, 5, 6, 7, 8, 9}; v[2] = table[n];
        unread[n] = 1; fixed[7] = v[0]; v[1] = fixed[7];
        if (sizeof(int) == 1) { float never[100000]; FILL(never) }",
    );
    assert_eq!(kernel.private, []);
}

#[test]
fn blocks_that_are_never_open_together_share_their_room() {
    let kernel = body(
        "float outer[100];
        if (n & 1) { float odd[500]; FILL(odd) } else { float even[600]; FILL(even) }
        FILL(outer)",
    );
    assert_eq!(
        listed(&kernel.private),
        [("float even[600]", 2400, 3), ("float outer[100]", 400, 2)]
    );
}

#[test]
fn a_helpers_array_counts_once_whether_it_is_inlined_or_not() {
    for attribute in [
        "inline",
        "__attribute__((always_inline))",
        "__attribute__((noinline))",
    ] {
        let kernels = read(&format!(
            "{attribute} void inner(global float *v, int n) {{ float deep[700]; FILL(deep) }}
            {attribute} void outer(global float *v, int n) {{ float wide[300]; inner(v, n); FILL(wide) }}
            kernel void k(global float *v, int n) {{ outer(v, n); outer(v + 1, n); inner(v, n); }}
            kernel void other(global float *v) {{ v[0] = 1; }}"
        ));
        let expected = [("float deep[700]", 2800, 1), ("float wide[300]", 1200, 2)];
        assert_eq!(listed(&kernels[0].private), expected, "{attribute}");
        assert_eq!(kernels[0].private[0].function.as_deref(), Some("inner"));
        assert_eq!(kernels[1].private, []);
    }
}

#[test]
fn a_struct_is_traced_to_its_largest_member() {
    let kernel = body(
        "typedef struct { int top; struct Cells { char tag; float cells[300]; } inner; } Stack;
        Stack stack; FILL(stack.inner.cells)",
    );
    assert_eq!(listed(&kernel.private), [("Stack stack", 1208, 3)]);
    let member = kernel.private[0].member.as_ref().unwrap();
    assert_eq!(
        (&member.declared[..], member.bytes),
        ("float cells[300]", 1200)
    );
}

#[test]
fn recursion_ends() {
    let kernels = read(
        "void again(global float *v, int n) { float a[50]; if (n) again(v, n - 1); FILL(a) }
        kernel void k(global float *v, int n) { again(v, n); }",
    );
    assert!(total(&kernels[0].private) >= 200);
}

#[test]
fn a_variable_in_a_header_is_placed_there() {
    let header = "\nvoid helper(global float *v, int n) {\n  float größe[64]; FILL(größe)\n}";
    let source = "#include \"lib/util.h\"\nkernel void k(global float *v, int n) { helper(v, n); }";
    let translation = Translation {
        headers: vec![("lib/util.h".into(), header.into())],
        ..translation(source, FILL)
    };
    let kernel = clwhy_kernel::footprints(&front_end(), &translation)
        .unwrap()
        .remove(0);
    let place = kernel.private[0].place.as_ref().unwrap();
    assert_eq!((place.header.as_deref(), place.line), (Some("util.h"), 3));
    assert_eq!(place.text, "  float größe[64]; FILL(größe)");
    assert_eq!(
        (&kernel.private[0].name[..], kernel.line),
        ("größe", Some(2))
    );
}

#[test]
fn a_size_that_a_vendors_macro_decides_is_uncertain() {
    let sized = |size| {
        let choice = "#ifdef __NV_CL_C_VERSION\n#define N 16\n#else\n#define N 9000\n#endif";
        body(&format!("{choice}\nv[9] = N;\nfloat a[{size}];\nFILL(a)")).certain
    };
    assert_eq!((sized("N"), sized("9000")), (false, true));
}

#[test]
fn errors_are_placed_in_the_source_as_it_was_written() {
    let source = "#define ONE 1.00000f\nkernel void k(global float *v) {\n  v[0] = ONE + gain;\n}";
    match clwhy_kernel::footprints(&front_end(), &translation(source, "")) {
        Err(Error::Refused(log)) => assert!(log.contains(":3:16: error: "), "{log}"),
        other => panic!("{other:?}"),
    }
}
