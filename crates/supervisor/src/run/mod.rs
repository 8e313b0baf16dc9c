//! Supervises a program: starts it with the probe, listens to it, and reports as it goes.
//!
//! One thread accepts the probes' messages, one runs the kernel front end and one waits for the
//! program. All of them send [`Event`]s to the session, which alone holds state and prints.

mod attach;
mod background;
mod checkpoints;
mod crash_spot;
mod doubts;
mod ending;
mod footprints;
mod holdings;
mod kernels;
mod last_calls;
mod library_caches;
mod printer;
mod process;
mod server;
mod session;
mod signatures;
mod silence;
mod sites;
mod sources;
mod startup;
mod suspicions;
mod watch;

pub use attach::Probe;
pub use kernels::TestBuilding;
pub use sites::{CallSite, End, Record};

use crate::controls::Controller;
use crate::output;
use crate::policy::Policy;
use crate::selection::Kernels;
use crate::tracing::Recording;
use clwhy_channel::{MappedState, Message, ProcessId, Request, Settings};
use clwhy_launch::signature::Signature;
use clwhy_report::{Report, plain};
use clwhy_sys::signals::{Exit, Signals};
use std::ffi::OsString;
use std::sync::{Arc, mpsc};

/// The program and source that a kernel was built from.
type BuildKey = (ProcessId, u64);

enum Event {
    Attached {
        process: ProcessId,
        pid: i32,
        shared: MappedState,
    },
    Message(Request, Message),
    /// A message was cut short, or came from the probe of another release.
    Unreadable,
    /// The kernels of a build; none if its source could not be read.
    Signatures(BuildKey, Arc<[Signature]>),
    /// All that the source can tell of it has been filled in.
    Settled(suspicions::Suspicion),
    /// With the processes that run on.
    Exited(Exit, Vec<i32>),
    /// A process could not be given its shared memory.
    Unattached,
    /// Every message from before the program's end has been passed on.
    Drained,
}

/// Returns the report, and the program's exit status as a shell would give it.
pub fn run(
    probe: &Probe,
    command: &[OsString],
    mut settings: Settings,
    controller: Controller,
    chosen_kernels: Kernels,
    recording: &mut Recording,
    show_notes: bool,
    policy: Policy,
) -> anyhow::Result<(Report, u8)> {
    // Before any thread starts, since each inherits the mask.
    let signals = Signals::hold();
    let attachment = attach::Attachment::prepare(probe)?;
    settings.trace = recording.start(command, &attachment.socket())?;
    let (events, inbox) = mpsc::channel();
    let injection = settings.injection.clone();
    let reach = settings.kernels.as_ref().map(kernels::Summary::new);
    let admission = kernels::Admission::new(settings.kernels.as_ref(), chosen_kernels);
    let server = server::Server::start(attachment.socket(), settings, events.clone())?;

    let mut program = std::process::Command::new(&command[0]);
    program.args(&command[1..]).envs(attachment.variables());
    if reach.is_some() || controller.needs_sources() {
        program.envs(library_caches::switched_off());
    }
    let child = match signals.spawn(program) {
        Ok(child) => child,
        Err(error) => {
            let name = command[0].to_string_lossy();
            let hint = if name.ends_with(".py") {
                "; put `python3` in front of a script"
            } else {
                ""
            };
            output::to_stderr(&format!(
                "clwhy: cannot run {}: {error}{hint}\n",
                plain(&name)
            ));
            let status = if error.kind() == std::io::ErrorKind::NotFound {
                127
            } else {
                126
            };
            return Ok((Report::new(0, Vec::new()), status));
        }
    };
    // A sweep compares what the program itself prints.
    let is_swept = injection.as_ref().is_some_and(|it| it.record.is_some());
    if is_swept {
        output::mute();
    }
    let sites = sites::Sites::new(injection);
    let printer = printer::Printer::new(show_notes, policy);
    let mut session = session::Session::new(
        child.id() as i32,
        printer,
        sites,
        reach,
        admission,
        events.clone(),
    );
    session.controller = controller;
    let stop_recording = recording.stopper();
    let background = background::Background::new(&attachment.socket(), child.id() as i32);
    std::thread::spawn(move || {
        let exit = signals
            .wait_for(child)
            .unwrap_or(Exit::Code(crate::OWN_FAILURE));
        // A sweep ends them itself, and whoever stops a run does not want to wait.
        let waits = !is_swept && exit.signal().is_none();
        let left = waits.then(|| background.outwait(signals));
        stop_recording();
        let _ = events.send(Event::Exited(exit, left.unwrap_or_default()));
        if server.drain().is_err() {
            let _ = events.send(Event::Drained);
        }
    });
    let exit = session.follow(&inbox);
    recording.stop();
    session.controller.summarize();
    let status = match exit.status() {
        0 if session.controller.has_failed() => crate::OWN_FAILURE,
        status => status,
    };
    Ok((session.finish(exit, &command[0]), status))
}
