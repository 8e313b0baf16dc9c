use super::{Suspect, in_kernel};
use crate::rules::prelude::*;
use clwhy_capture::trial::Variant;
use clwhy_launch::experiment::SourceChange;

page! {
    /// Neighbouring work-items use memory that is far apart.
    ///
    /// Memory is fetched in pieces of 32 bytes or more, which neighbours should share. clwhy works
    /// the distance out from the kernel's source and the launch's numbers. It then times a saved
    /// launch with its dimensions swapped, or with its data transposed, and compares the results.
    /// Only `clwhy profile` gives this.
    "scattered-access", [], ["clEnqueueNDRangeKernel"]
}

/// A swap needs no other layout, so it comes first.
pub(super) fn advise(suspect: &mut Suspect) -> Option<Advice> {
    let examination = suspect.experiments();
    examination.experiments.iter().find_map(|experiment| {
        let (mut range, mut variant) = (suspect.kind.range, Variant::default());
        let (scatter, how, help) = match &experiment.change {
            SourceChange::SwappedDimensions(scatter) => {
                range.global.swap(0, 1);
                range.offset.swap(0, 1);
                // A group that is a row stays one, unless the kernel relies on its shape.
                let fits = |it: &[u64; 3]| range.global[0] % it[0] == 0 && range.global[1] % it[1] == 0;
                let swapped = range.local.map(|[x, y, z]| [y, x, z]);
                range.local = range.local.filter(|it| !examination.knows_groups && fits(it)).or(swapped);
                variant.range = Some(range);
                let help = "swap dimensions 0 and 1 in the kernel and in the launch, so that `get_global_id(0)` runs along a row";
                (scatter, "with dimensions 0 and 1 swapped", help)
            }
            SourceChange::Interleaved(scatter, transposed) => {
                variant.transposed = transposed.clone();
                let help = "store the data so that neighbouring work-items use neighbouring elements, as in `a[j * count + id]`; where the layout is given, have a group fetch it together, through local memory";
                (scatter, "with the data transposed", help)
            }
            _ => return None,
        };
        let comparison = suspect.try_source(experiment, variant).filter(|it| it.agrees)?;
        let diagnosis = Diagnosis::new(format!(
            "launches `{}`, whose neighbouring work-items are {} bytes apart in `{}`",
            suspect.kind.name, scatter.step, scatter.parameter
        ));
        let remark = format!("a stride of {} bytes, for {}", scatter.step, counted(scatter.element, "byte"));
        suspect.measured(&PAGE, in_kernel(diagnosis.help(help), &experiment.spot, &remark), how, comparison)
    })
}
