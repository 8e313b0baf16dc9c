//! Builds of one kernel of a twin, without the checks that its launches prove needless.

use crate::driver::Own;
use clwhy_api::twin::{Launch, Proof};
use clwhy_model::lock;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// A launch of fewer work-items is not worth a build.
const FEWEST_ITEMS: u64 = 4096;
const MOST_BUILDS: usize = 3;

/// By kernel. Each build leaves out fewer checks than the one before.
#[derive(Default)]
pub struct Tailorings(Mutex<FxHashMap<usize, Vec<Tailoring>>>);

struct Tailoring {
    proved: BTreeSet<u32>,
    /// None if the driver refused it.
    program: Option<Arc<Own>>,
}

impl Tailorings {
    /// None where the whole twin is to run. `build` leaves out the checks of the sites it is given.
    pub fn choose(
        &self,
        kernel: usize,
        proof: &Proof,
        launch: &Launch,
        build: impl FnOnce(&BTreeSet<u32>) -> Option<Own>,
    ) -> Option<Arc<Own>> {
        let is_large = launch.global.into_iter().fold(1, u64::saturating_mul) >= FEWEST_ITEMS;
        let mut all = lock(&self.0);
        let built = all.entry(kernel).or_default();
        let mut proved = (is_large || !built.is_empty()).then(|| proof.sites(launch))?;
        if let Some(fitting) = built.iter().find(|it| it.proved.is_subset(&proved)) {
            return fitting.program.clone();
        }
        proved.retain(|site| built.last().is_none_or(|it| it.proved.contains(site)));
        if !is_large || proved.is_empty() || built.len() == MOST_BUILDS {
            return None;
        }
        let program = build(&proved).map(Arc::new);
        built
            .push_mut(Tailoring { proved, program })
            .program
            .clone()
    }
}
