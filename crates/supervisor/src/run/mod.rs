//! Supervises a program: starts it with the probe, listens to it, and reports as it goes.
//!
//! One thread accepts the probes' messages, one runs the kernel front end and one waits for the
//! program. All of them send [`Event`]s to the session, whose parts alone hold state and print.

mod attach;
mod background;
mod builds;
mod checkpoints;
mod completeness;
mod crash_spot;
mod default_language;
mod deferred;
mod ending;
mod footprints;
mod holdings;
mod kernels;
mod last_calls;
mod named_device;
mod presenter;
mod printer;
mod process;
mod server;
mod session;
mod silence;
mod sites;
mod sources;
mod startup;
mod watch;

use crate::capturing::Captures;
pub use attach::ProbeLibrary;
pub use default_language::LanguageInquiry;
pub use kernels::TestBuilding;
pub use sites::{CallSite, End, SweptRun};

use crate::controls::Controller;
use crate::policy::Policy;
use crate::profiling::Profiler;
use crate::selection::Kernels;
use crate::tracing::Tracer;
use crate::{OWN_FAILURE, output};
use clwhy_channel::{Message, ProcessId, Request, Settings};
use clwhy_report::{Report, plain};
use clwhy_sys::signals::{Exit, Signals};
use std::ffi::{OsStr, OsString};
use std::io;
use std::sync::mpsc;

/// The program and source that a kernel was built from.
type BuildKey = (ProcessId, u64);

enum Event {
    Attached(Box<process::Process>),
    Message(Request, Box<Message>),
    /// A message was cut short, or came from the probe of another release.
    Unreadable,
    /// All that the source can tell of it has been filled in.
    LookedUp(deferred::Job),
    /// With the processes that run on.
    Exited(Exit, Vec<i32>),
    /// A process could not be given its shared memory.
    Unattached,
    /// Every message from before the program's end has been passed on.
    Drained,
}

/// What the user has asked of a run.
pub struct RunOptions<'a> {
    pub probe: &'a ProbeLibrary,
    pub command: &'a [OsString],
    /// For the program's environment.
    pub variables: Vec<(&'static str, String)>,
    pub settings: Settings,
    pub controller: Controller,
    pub chosen_kernels: Kernels,
    pub captures: Option<Captures>,
    /// It reads the trace that the tracer writes.
    pub profiler: Option<Profiler>,
    pub replay: Option<Replay<'a>>,
    pub policy: Policy,
    pub show_notes: bool,
    pub saves_report: bool,
}

/// The program is clwhy's own, and runs a capture.
pub struct Replay<'a> {
    /// The name of the kernel's file.
    pub source: String,
    /// Once it has ended: how its outputs differ.
    pub conclude: &'a dyn Fn() -> Option<clwhy_model::Fault>,
}

/// Returns the report, and the program's exit status as a shell would give it.
pub fn run(run: RunOptions, tracer: &mut Tracer) -> anyhow::Result<(Report, i32)> {
    let (command, mut settings) = (run.command, run.settings);
    // Before any thread starts, since each inherits the mask.
    let signals = Signals::hold();
    let attachment = attach::Attachment::prepare(run.probe)?;
    tracer.profiles = run.profiler.is_some();
    settings.trace = tracer.start(command, &attachment.socket())?;
    let is_traced = settings.trace.is_some();
    let (events, inbox) = mpsc::channel();
    let sites = sites::Sites::new(settings.injection.clone());
    let kernel_checks = settings.kernels.as_ref().map(kernels::Summary::new);
    let admission = kernels::Admission::new(settings.kernels.as_ref(), run.chosen_kernels);
    let changes_builds = settings
        .lifts
        .iter()
        .flatten()
        .any(|it| it.changes_builds());
    let server = server::start(attachment.socket(), settings, events.clone())?;

    let file = clwhy_sys::paths::find_program(&command[0]).into_os_string();
    let mut program = std::process::Command::new(&file);
    program.args(&command[1..]).envs(attachment.variables());
    program.envs(run.variables);
    if kernel_checks.is_some()
        || changes_builds
        || run.captures.is_some()
        || run.controller.controls.concern_programs()
    {
        program.envs(attach::caches_off());
    }
    // NVIDIA's cache does not notice that an included file has been edited.
    program.envs(run.replay.as_ref().map(|_| ("CUDA_CACHE_DISABLE", "1")));
    let child = match signals.spawn(program, attachment.probe(), &attachment.socket()) {
        Ok(child) => child,
        Err(error) => return Ok((Report::new(0, Vec::new()), cannot_run(&file, &error))),
    };
    // A sweep compares what the program itself prints.
    let is_swept = sites.is_swept();
    if is_swept {
        output::mute();
    }
    let mut session = session::Session {
        program: child.id() as i32,
        processes: Default::default(),
        presenter: presenter::Presenter::new(
            printer::Printer::new(run.show_notes, run.policy),
            run.show_notes || run.saves_report,
        ),
        builds: builds::Builds::start(events.clone()),
        instrumenter: Default::default(),
        admission,
        kernel_checks,
        controller: run.controller,
        captures: run.captures,
        profiler: run.profiler,
        sites,
        checkpoints: Default::default(),
        watches: Default::default(),
        holdings: holdings::Holdings::new(),
        completeness: Default::default(),
    };
    session.presenter.triage.replayed_source = run.replay.as_ref().map(|it| it.source.clone());
    session.presenter.triage.is_traced = is_traced;
    let stop_tracing = tracer.stopper();
    let background = background::Background::new(&attachment.socket(), session.program);
    std::thread::spawn(move || {
        let exit = signals
            .wait_for(child)
            .unwrap_or(Exit::Code(OWN_FAILURE.into()));
        // A sweep ends them itself, and whoever stops a run does not want to wait.
        let waits = !is_swept && exit.signal().is_none();
        let left = waits.then(|| background.outwait(signals));
        stop_tracing();
        let _ = events.send(Event::Exited(exit, left.unwrap_or_default()));
        // This gets in line behind every message that has been sent so far.
        if server.send(&Message::Hello).is_err() {
            let _ = events.send(Event::Drained);
        }
    });
    let exit = session.follow(&inbox);
    tracer.stop();
    session.controller.summarize();
    for gap in session
        .captures
        .take()
        .map(Captures::finish)
        .unwrap_or_default()
    {
        session.presenter.note(gap);
    }
    run.replay
        .and_then(|it| (it.conclude)())
        .into_iter()
        .for_each(|it| session.presenter.note(it));
    let status = match exit.status() {
        0 if session.controller.has_failed() => OWN_FAILURE.into(),
        status => status,
    };
    Ok((session.finish(exit, &file, signals), status))
}

/// Says so, and returns the status that a shell would give.
fn cannot_run(program: &OsStr, error: &io::Error) -> i32 {
    let name = program.to_string_lossy();
    let hint = match name.ends_with(".py") {
        true if cfg!(windows) => "; put `python` in front of a script",
        true => "; put `python3` in front of a script",
        false if silence::is_foreign(program) => {
            "; it is a 32-bit program or one for another processor, which clwhy cannot check"
        }
        false => "",
    };
    output::say(&format!("cannot run {}: {error}{hint}", plain(&name)));
    match error.kind() {
        io::ErrorKind::NotFound => 127,
        _ => 126,
    }
}
