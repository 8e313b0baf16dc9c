//! Applies the rules to what an instrumented kernel has reported of one launch.

use crate::rules::kernels::report::LaunchReport;
use crate::rules::kernels::*;
use crate::rules::kernels::{
    conversion_range, division_by_zero, first_infinity, first_nan, operand_range, signed_overflow,
};
use crate::{Fault, Site};

pub fn explain(report: &LaunchReport) -> Vec<(Site, Fault)> {
    fn faults(found: Vec<impl Into<Fault>>) -> Vec<Fault> {
        found.into_iter().map(Into::into).collect()
    }
    let all = [
        faults(null_access::check(report)),
        faults(out_of_bounds::check(report)),
        faults(inner_array_index::check(report)),
        faults(read_only_write::check(report)),
        faults(misaligned_access::check(report)),
        faults(image_bounds::check(report)),
        faults(image_function::check(report)),
        faults(barrier_divergence::check(report)),
        faults(unwritten_value::check(report)),
        faults(work_item_race::check(report)),
        faults(division_by_zero::check(report)),
        faults(signed_overflow::check(report)),
        faults(operand_range::check(report)),
        faults(first_infinity::check(report)),
        faults(first_nan::check(report)),
        faults(conversion_range::check(report)),
    ];
    let all = all.into_iter().flatten();
    all.map(|it| (report.launching.site, it)).collect()
}
