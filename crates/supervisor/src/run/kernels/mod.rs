//! Serves the checks inside kernels: rewrites sources for the probes, and sums up what was checked.

mod admission;
mod binaries;
mod store;
mod summary;
mod test_build;

pub use admission::{Admission, AwaitedKernels};
pub use summary::Summary;
pub use test_build::TestBuilding;

use super::sources::Worker;
use binaries::Binaries;
use clwhy_channel::kernels::KernelMessage;
use clwhy_channel::{Reply, Request};
use clwhy_kernel::{Error, FrontEnd};
use clwhy_launch::instrumented::{self, Rewritten};
use clwhy_launch::program::Translation;
use clwhy_model::rules::kernels::unchecked_kernel::{Reason, complaint};
use std::time::{Duration, SystemTime};

/// For one run of clang. The user has asked for these checks, and waits for them.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A younger file may be being edited, or be one that the program writes and then removes.
const SETTLED_AFTER: Duration = Duration::from_secs(3600);

/// Most runs have no use for it, and start no thread.
#[derive(Default)]
pub struct Instrumenter(Option<Worker<(KernelMessage, Request)>>);

impl Instrumenter {
    pub fn ask(&mut self, message: KernelMessage, request: Request) {
        let worker = self.0.get_or_insert_with(|| Worker::start(serve));
        worker.add((message, request));
    }
}

/// A thread for each job, since a thread of the program waits for each.
fn serve(front_end: Option<&FrontEnd>, jobs: &mut dyn Iterator<Item = (KernelMessage, Request)>) {
    let front_end = front_end.map(|it| it.clone().with_time_limit(TIME_LIMIT));
    let (front_end, binaries) = (front_end.as_ref(), &Binaries::open());
    let answer = &|message| match message {
        KernelMessage::Rewrite(request) => Reply::Rewritten(rewrite(front_end, &request)),
        KernelMessage::AreSettled(units) => Reply::Settled(settled_files(&units)),
        KernelMessage::DigestIncludes(unit) => {
            Reply::Settled(clwhy_kernel::includes(&[unit]).map(|it| it.digest))
        }
        KernelMessage::Recall {
            binary,
            with_includes,
        } => Reply::Recipe(binaries.recall(front_end, binary, with_includes)),
        KernelMessage::Remember(digest, recipe) => {
            binaries.remember(front_end, digest, recipe);
            Reply::Remembered
        }
    };
    std::thread::scope(|scope| {
        for (message, request) in jobs {
            scope.spawn(move || request.reply(&answer(message), None));
        }
    });
}

fn settled_files(units: &[Translation]) -> Option<u64> {
    let files = clwhy_kernel::includes(units)?;
    let is_old = |it: SystemTime| it.elapsed().is_ok_and(|age| age > SETTLED_AFTER);
    files.newest.is_none_or(is_old).then_some(files.digest)
}

fn rewrite(
    front_end: Option<&FrontEnd>,
    request: &instrumented::RewriteRequest,
) -> Result<Rewritten, Reason> {
    let rewritten = clwhy_kernel::instrument(front_end.ok_or(Reason::NoClang)?, request);
    let rejected = match request.il {
        Some(_) => Reason::Unlifted,
        None => Reason::Rejected,
    };
    rewritten.map_err(|error| match error {
        Error::Run { .. } => Reason::NoClang,
        Error::Refused(log) | Error::Failed(log) => rejected(complaint(&log)),
        error => rejected(error.to_string()),
    })
}
