//! Builds of one instrumented kernel, each without the checks that some launch proved needless.

use super::agreement::Agreement;
use crate::runtime::driver::Owned;
use clwhy_launch::NdRange;
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// A launch of fewer work-items is not worth the risk of a third build.
const FEWEST_ITEMS: u64 = 4096;
/// The one after these keeps all its checks.
const MOST_VARIANTS: usize = 3;

/// Each leaves out fewer checks than the one before.
#[derive(Default)]
pub struct Variants(Mutex<Vec<Variant>>);

/// The sites whose checks are left out, and the build.
type Variant = (BTreeSet<u32>, Result<Arc<BuiltKernel>, Reason>);

pub struct BuiltKernel {
    /// Until an instance takes it.
    pub first_kernel: Mutex<Option<Owned>>,
    pub program: Owned,
    /// Stands for it in messages and in shared memory.
    pub number: u16,
    pub agreement: Agreement,
}

impl Variants {
    /// One that serves a launch which proves these sites. `build` leaves out the checks of the sites
    /// it is given.
    pub fn choose(
        &self,
        range: &NdRange,
        proved: &BTreeSet<u32>,
        build: impl FnOnce(&BTreeSet<u32>) -> Result<BuiltKernel, Reason>,
    ) -> Result<Arc<BuiltKernel>, Reason> {
        let mut all = lock(&self.0);
        // What has failed for one build would likely fail for the next.
        let settles = |it: &&Variant| it.0.is_subset(proved) || it.1.is_err();
        if let Some((_, built)) = all.iter().find(settles) {
            return built.clone();
        }
        let is_worth_it =
            all.is_empty() || range.work_items() >= FEWEST_ITEMS && all.len() < MOST_VARIANTS;
        let mut proved = proved.clone();
        proved.retain(|site| is_worth_it && all.last().is_none_or(|it| it.0.contains(site)));
        let built = build(&proved).map(Arc::new);
        all.push_mut((proved, built)).1.clone()
    }
}
