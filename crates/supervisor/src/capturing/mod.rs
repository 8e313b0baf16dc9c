//! Saves the launches that the probes hand over, to keep them or to compare them on a second device.

mod comparison;

pub use comparison::{Comparison, SecondDevice};

use crate::controls::Folder;
use crate::output::say;
use anyhow::Context;
use clwhy_capture::{Plan, ProgramFiles, Subject, name_part};
use clwhy_channel::controls::{CaptureMessage, CaptureReply, Moment};
use clwhy_launch::program::LaunchedCode;
use clwhy_launch::saving::{LaunchToSave, Pointee};
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_model::{Site, counted};
use clwhy_report::{Finding, Severity, plain};
use comparison::{Divergence, Verdict};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};
use tempfile::TempDir;

/// Which captures stay.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    All,
    /// So many of each kernel's.
    First(u64),
    /// Those of launches that get a finding, fail or never end.
    Faults,
}

pub struct Captures {
    /// None if they are only compared.
    folder: Option<(Folder, Keeping)>,
    comparison: Option<Comparison>,
    scratch: Option<TempDir>,
    /// By the hash of the code.
    programs: FxHashMap<u64, Rc<ProgramFiles>>,
    pointees: FxHashMap<(u64, String), Vec<Option<Pointee>>>,
    open: FxHashMap<u64, OpenCapture>,
    begun: u64,
    /// Their folders, by kernel.
    kept: IndexMap<String, Vec<PathBuf>>,
    /// By kernel and reason.
    missed: IndexMap<(String, String), u64>,
    remarks: Vec<String>,
    /// How many of the run's findings had come by the end of the latest launch.
    findings_seen: usize,
}

struct OpenCapture {
    plan: Plan,
    site: Site,
    /// Whether its folder is among the user's.
    is_wanted: bool,
    is_saved: bool,
}

/// A folder that did not exist: `NAME`, or else `NAME.2` and so on.
fn create_new(parent: &Path, name: &str) -> io::Result<PathBuf> {
    let mut names = (1..).map(|number| {
        parent.join(if number == 1 {
            name.into()
        } else {
            format!("{name}.{number}")
        })
    });
    let create = |path: PathBuf| match fs::create_dir(&path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => None,
        outcome => Some(outcome.map(|()| path)),
    };
    names
        .find_map(create)
        .unwrap_or(Err(io::ErrorKind::AlreadyExists.into()))
}

impl Captures {
    pub fn new(folder: Option<(Folder, Keeping)>, comparison: Option<Comparison>) -> Self {
        Self {
            folder,
            comparison,
            scratch: None,
            programs: Default::default(),
            pointees: Default::default(),
            open: Default::default(),
            begun: 0,
            kept: Default::default(),
            missed: Default::default(),
            remarks: Vec::new(),
            findings_seen: 0,
        }
    }

    /// `findings` are those of the run so far. It may find that a launch differs.
    pub fn answer(
        &mut self,
        message: CaptureMessage,
        findings: &[Finding],
    ) -> (CaptureReply, Option<Divergence>) {
        let mut divergence = None;
        match message {
            CaptureMessage::Begin(site, launch) => {
                let reply = self
                    .begin(site, &launch)
                    .map_err(|it| self.miss(&launch.launch.kernel, format!("{it:#}")));
                return (reply.unwrap_or(CaptureReply::Continue), None);
            }
            CaptureMessage::Written(number, moment) => {
                divergence = self.save(number, moment, findings)
            }
            CaptureMessage::Failed(number) => self
                .open
                .remove(&number)
                .into_iter()
                .for_each(|it| self.close(it, true)),
            CaptureMessage::Missed {
                capture,
                kernel,
                reason,
            } => {
                capture
                    .and_then(|it| self.open.remove(&it))
                    .inspect(|it| _ = fs::remove_dir_all(&it.plan.folder));
                self.miss(&kernel, reason);
            }
        }
        (CaptureReply::Continue, divergence)
    }

    /// The run has so many findings, now that those of a divergence are among them.
    pub fn note_findings(&mut self, count: usize) {
        self.findings_seen = count;
    }

    fn miss(&mut self, kernel: &str, reason: String) {
        *self.missed.entry((kernel.into(), reason)).or_default() += 1;
    }

    fn remark(&mut self, remark: String) {
        let remark = clwhy_report::kernel_name::readable_in(&remark);
        self.remarks
            .extend((!self.remarks.contains(&remark)).then_some(remark));
    }

    /// Makes the launch's folder, and tells whether it is among the user's. None if no more are wanted.
    fn create_folder(
        &mut self,
        kernel: &str,
        number: u64,
    ) -> anyhow::Result<Option<(PathBuf, bool)>> {
        let name = format!("{}-{number}", name_part(kernel));
        match &self.folder {
            Some((_, Keeping::First(most)))
                if self
                    .kept
                    .get(kernel)
                    .is_some_and(|it| it.len() as u64 >= *most) =>
            {
                self.remark(format!("only the first {most} launches of a kernel are captured, unless --launches says otherwise"));
            }
            Some((folder, _)) => {
                let path = create_new(&folder.file(""), &name)
                    .with_context(|| format!("cannot create a folder in {}", folder.name))?;
                if !path.ends_with(&name) {
                    self.remark("where a capture's folder existed, it was left as it is, and the new one has a number after a dot".into());
                }
                return Ok(Some((path, true)));
            }
            None => {}
        }
        if self.comparison.as_ref().is_none_or(Comparison::is_over) {
            return Ok(None);
        }
        let scratch = self.scratch.take().map_or_else(
            || clwhy_sys::paths::private_folder(&std::env::temp_dir()),
            Ok,
        )?;
        Ok(Some((
            create_new(self.scratch.insert(scratch).path(), &name)?,
            false,
        )))
    }

    fn begin(&mut self, site: Site, launch: &LaunchToSave) -> anyhow::Result<CaptureReply> {
        let (kernel, code) = (
            launch.launch.kernel.to_string(),
            FxBuildHasher.hash_one(&launch.code),
        );
        let Some((folder, is_wanted)) = self.create_folder(&kernel, launch.number)? else {
            return Ok(CaptureReply::Enough);
        };
        let front_end = crate::front_end::cached;
        let program = self
            .programs
            .entry(code)
            .or_insert_with(|| ProgramFiles::new(&launch.code, front_end().as_ref()).into())
            .clone();
        if let Some(doubt) = program.doubt.as_ref().filter(|_| is_wanted) {
            self.remark(format!(
                "the captures of `{kernel}` may lack an included file: {doubt}"
            ));
        }
        let pointees = self
            .pointees
            .entry((code, kernel.clone()))
            .or_insert_with(|| match (&launch.code, front_end()) {
                (LaunchedCode::Source(recipe), Some(front_end))
                    if Subject::needs_pointees(launch) =>
                {
                    let mut found = recipe
                        .units
                        .iter()
                        .filter_map(|it| clwhy_kernel::pointees(&front_end, it, &kernel).ok());
                    found.find(|it| !it.is_empty()).unwrap_or_default()
                }
                _ => Vec::new(),
            });
        let plan = Plan::begin(
            &Subject {
                launch,
                program: &program,
                pointees,
            },
            folder.clone(),
        );
        let plan = plan.inspect_err(|_| _ = fs::remove_dir_all(&folder))?;
        self.begun += 1;
        let reply = CaptureReply::Write(self.begun, plan.files.clone());
        self.open.insert(
            self.begun,
            OpenCapture {
                plan,
                site,
                is_wanted,
                is_saved: false,
            },
        );
        Ok(reply)
    }

    fn save(&mut self, number: u64, moment: Moment, findings: &[Finding]) -> Option<Divergence> {
        let mut open = self.open.remove(&number)?;
        let kernel = open.plan.capture.kernel.clone();
        if let Err(error) = open.plan.save(moment == Moment::After) {
            _ = fs::remove_dir_all(&open.plan.folder);
            self.miss(&kernel, format!("{error:#}"));
            return None;
        }
        open.is_saved = true;
        if moment == Moment::Before {
            self.open.insert(number, open);
            return None;
        }
        let news = &findings
            [std::mem::replace(&mut self.findings_seen, findings.len()).min(findings.len())..];
        let is_of_launch = |it: &Finding| {
            matches!(
                it.call.as_deref(),
                Some("clEnqueueNDRangeKernel" | "clEnqueueTask")
            )
        };
        let has_finding = news
            .iter()
            .any(|it| it.severity > Severity::Note && is_of_launch(it));
        let divergence = match self
            .comparison
            .as_mut()
            .map(|it| it.compare(&open.plan, open.site))
        {
            Some(Verdict::Differs(divergence)) => Some(*divergence),
            Some(Verdict::Unknown(reason)) => {
                self.miss(&kernel, reason);
                None
            }
            Some(Verdict::Same) | None => None,
        };
        self.close(open, has_finding || divergence.is_some());
        divergence
    }

    fn close(&mut self, open: OpenCapture, is_faulty: bool) {
        let keeps = self
            .folder
            .as_ref()
            .is_some_and(|it| is_faulty || it.1 != Keeping::Faults);
        match keeps && open.is_wanted && open.is_saved {
            true => self
                .kept
                .entry(open.plan.capture.kernel)
                .or_default()
                .push(open.plan.folder),
            false => _ = fs::remove_dir_all(&open.plan.folder),
        }
    }

    /// The program has ended. Says what was done, and gives what was not.
    pub fn finish(mut self) -> Vec<IncompleteCheck> {
        let unended = std::mem::take(&mut self.open);
        unended.into_values().for_each(|it| self.close(it, true));
        if let Some((folder, _)) = &self.folder {
            let all: Vec<_> = self.kept.values().flatten().collect();
            let path =
                |it: &&PathBuf| Path::new(&folder.name).join(it.file_name().unwrap_or_default());
            let place = all
                .first()
                .filter(|_| all.len() == 1)
                .map_or(folder.name.clone().into(), path);
            self.remarks.insert(
                0,
                format!(
                    "captured {} to {}",
                    counted(all.len() as u64, "launch"),
                    place.display()
                ),
            );
        }
        let lines = self
            .remarks
            .iter()
            .cloned()
            .chain(self.comparison.as_ref().map(Comparison::summary));
        lines.for_each(|it| say(&plain(&it)));
        let (verb, option) = if self.comparison.is_some() {
            ("compared", "--compare-with")
        } else {
            ("captured", "--capture")
        };
        let is_idle = self.begun == 0 && self.missed.is_empty();
        let missed =
            self.missed
                .into_iter()
                .map(|((kernel, reason), launches)| IncompleteCheck::Unsaved {
                    verb: verb.into(),
                    kernel,
                    launches,
                    reason,
                });
        missed
            .chain(is_idle.then(|| IncompleteCheck::NothingSaved(option.into())))
            .collect()
    }
}
