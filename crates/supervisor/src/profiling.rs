//! Saves the launches that the probes hand over for a profile, and makes the profile after the run.

use crate::{output, triage};
use anyhow::{Context, ensure};
use clwhy_capture::{Plan, ProgramFiles, Subject};
use clwhy_channel::controls::{CaptureMessage, CaptureReply};
use clwhy_launch::saving::LaunchToSave;
use clwhy_profile::{Lab, Sample, Study, TrialLimits};
use clwhy_report::{Finding, Profile};
use clwhy_sys::paths::quoted;
use clwhy_sys::signals::Signals;
use clwhy_trace::Playback;
use clwhy_trace::file::Reader;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// In bytes: of one saved launch, and of all.
const LARGEST_SAMPLE: u64 = 1 << 30;
const ROOM: u64 = 4 << 30;
/// After this, the user is told why clwhy has not ended.
const SILENCE: Duration = Duration::from_secs(3);

pub struct Profiler {
    scratch: TempDir,
    trace: PathBuf,
    trial_time: Duration,
    /// By the hash of the code.
    programs: FxHashMap<u64, ProgramFiles>,
    open: FxHashMap<u64, (Plan, LaunchToSave)>,
    begun: u64,
    bytes: u64,
    samples: Vec<Sample>,
    /// By kernel: the reason.
    unsaved: FxHashMap<String, String>,
}

impl Profiler {
    /// Without a file of the user's, the trace goes to a temporary one.
    pub fn new(trace: Option<&Path>, trial_time: Duration) -> anyhow::Result<Self> {
        let temporary = std::path::absolute(std::env::temp_dir())?;
        let scratch = clwhy_sys::paths::private_folder(&temporary)
            .with_context(|| format!("cannot create a folder in {}", quoted(&temporary)))?;
        Ok(Self {
            trace: trace.map_or_else(|| scratch.path().join("trace"), Into::into),
            scratch,
            trial_time,
            programs: Default::default(),
            open: Default::default(),
            begun: 0,
            bytes: 0,
            samples: Vec::new(),
            unsaved: Default::default(),
        })
    }

    pub fn trace(&self) -> &Path {
        &self.trace
    }

    fn begin(&mut self, launch: LaunchToSave) -> anyhow::Result<CaptureReply> {
        let program = self.programs.entry(FxBuildHasher.hash_one(&launch.code));
        let program = program.or_insert_with(|| {
            ProgramFiles::new(&launch.code, crate::front_end::cached().as_ref())
        });
        self.begun += 1;
        let folder = self.scratch.path().join(self.begun.to_string());
        fs::create_dir(&folder)?;
        let subject = Subject {
            launch: &launch,
            program,
            pointees: &[],
        };
        let plan = Plan::begin(&subject, folder)?;
        let bytes: u64 = plan.capture.memory.iter().map(|it| it.size).sum();
        ensure!(
            bytes <= LARGEST_SAMPLE,
            "its {bytes} bytes of memory are more than the {LARGEST_SAMPLE} that are saved of a launch"
        );
        ensure!(
            self.bytes + bytes <= ROOM,
            "earlier launches have taken the {ROOM} bytes that are saved in all"
        );
        self.bytes += bytes;
        let reply = CaptureReply::Write(self.begun, plan.files.clone());
        self.open.insert(self.begun, (plan, launch));
        Ok(reply)
    }

    pub(crate) fn answer(&mut self, message: CaptureMessage) -> CaptureReply {
        let (kernel, reason) = match message {
            CaptureMessage::Begin(_, launch) => {
                let kernel = launch.launch.kernel.to_string();
                match self.begin(*launch) {
                    Ok(reply) => return reply,
                    Err(error) => (kernel, format!("{error:#}")),
                }
            }
            CaptureMessage::Written(number, _)
                if let Some((mut plan, launch)) = self.open.remove(&number) =>
            {
                let Err(error) = plan.save(false) else {
                    self.samples.push(Sample {
                        launch,
                        folder: plan.folder,
                    });
                    return CaptureReply::Continue;
                };
                _ = fs::remove_dir_all(plan.folder);
                (plan.capture.kernel, format!("{error:#}"))
            }
            CaptureMessage::Missed {
                capture,
                kernel,
                reason,
            } => {
                let open = capture.and_then(|it| self.open.remove(&it));
                open.inspect(|it| _ = fs::remove_dir_all(&it.0.folder));
                (kernel, reason)
            }
            _ => return CaptureReply::Continue,
        };
        self.unsaved.insert(kernel, reason);
        CaptureReply::Continue
    }

    /// Once the trace has all its calls.
    pub(crate) fn conclude(self, signals: Signals) -> anyhow::Result<(Profile, Vec<Finding>)> {
        let (start, notice) = (Instant::now(), Once::new());
        let is_interrupted = move || {
            if start.elapsed() > SILENCE {
                notice.call_once(|| {
                    output::say("trying changes on the device; Ctrl-C skips the rest")
                });
            }
            signals.arrive_within(Duration::ZERO)
        };
        let limits = TrialLimits {
            time: self.trial_time,
            is_interrupted: Box::new(is_interrupted),
        };
        let front_end = crate::front_end::cached();
        let mut study = Study::with(Lab::open(self.samples, self.unsaved, front_end, limits));
        let mut reader = Reader::open(BufReader::new(File::open(&self.trace)?))?;
        let mut playback = Playback::default();
        while let Some(chunk) = reader.next_chunk()? {
            playback.feed(chunk, &mut study)?;
        }
        let duration = playback.finish(&mut study)?;
        let (profile, mut advice) = study.conclude(duration);
        advice.iter_mut().for_each(triage::find_kernel_line);
        Ok((profile, advice))
    }
}
