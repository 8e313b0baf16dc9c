//! A quick run of the generator. `docs/instrumentation.md` tells how to run it for long.

use crate::harness::*;

#[test]
fn generated_kernels_give_their_own_results_and_their_planted_faults_are_found() {
    let tally = clwhy_generator::check(CLWHY.as_ref(), 0..6).unwrap();
    assert!(tally.passed(), "{tally}");
}
