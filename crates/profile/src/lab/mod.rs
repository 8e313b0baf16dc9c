//! Measures on the device, after the run, what its trace cannot tell.

mod workbench;

pub use workbench::{Latency, Workbench};

use clwhy_capture::trial::{Comparison, KernelLimits, Variant};
use clwhy_device::driver::{Server, Stop};
use clwhy_kernel::FrontEnd;
use clwhy_launch::experiment::Examination;
use clwhy_launch::program::LaunchedCode;
use clwhy_launch::saving::LaunchToSave;
use clwhy_sys::signals;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};
use workbench::{Allocation, Request, Task, TransferTimes};

/// For one task, besides the time of its launches. It may have to build a large program.
const PATIENCE: Duration = Duration::from_secs(30);

/// A launch that has been saved as a capture.
pub struct Sample {
    pub launch: LaunchToSave,
    pub folder: PathBuf,
}

pub struct TrialLimits {
    pub time: Duration,
    /// Asked again and again while a trial runs: whether the user wants no more.
    pub is_interrupted: Box<dyn Fn() -> bool>,
}

/// The default one has no device, and answers nothing.
#[derive(Default)]
pub struct Lab {
    pub(crate) samples: Vec<Sample>,
    /// By kernel: why a launch could not be saved.
    unsaved: FxHashMap<String, String>,
    front_end: Option<FrontEnd>,
    examinations: FxHashMap<usize, Option<Rc<Examination>>>,
    limits: Option<TrialLimits>,
    server: Option<Server<Workbench>>,
    /// By request.
    answers: FxHashMap<String, Result<serde_json::Value, String>>,
}

impl Lab {
    pub fn open(
        samples: Vec<Sample>,
        unsaved: FxHashMap<String, String>,
        front_end: Option<FrontEnd>,
        limits: TrialLimits,
    ) -> Self {
        Self {
            samples,
            unsaved,
            front_end,
            limits: Some(limits),
            ..Self::default()
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.limits.is_some()
    }

    pub(crate) fn why_unsaved(&self, kernel: &str) -> String {
        let reason = self.unsaved.get(kernel);
        reason.map_or("none of its launches could be saved".into(), Clone::clone)
    }

    /// For a sample that has no examination.
    pub(crate) fn why_unread(&self, sample: usize) -> &'static str {
        match &self.samples[sample].launch.code {
            LaunchedCode::Source(it) if it.units.len() > 1 => "it is linked from several units",
            LaunchedCode::Source(_) if self.front_end.is_none() => "clang is not installed",
            LaunchedCode::Source(_) => "clang could not read its source",
            LaunchedCode::Il { .. } => "it comes from SPIR-V",
            _ => "its program was not made from source",
        }
    }

    /// None without its source, or if clang cannot read that.
    pub(crate) fn examine(&mut self, sample: usize) -> Option<Rc<Examination>> {
        let examine = || {
            let saved = &self.samples[sample].launch;
            let LaunchedCode::Source(recipe) = &saved.code else {
                return None;
            };
            let [unit] = &recipe.units[..] else {
                return None;
            };
            let examination = clwhy_kernel::examine(self.front_end.as_ref()?, unit, &saved.launch);
            examination.ok().map(Rc::new)
        };
        self.examinations
            .entry(sample)
            .or_insert_with(examine)
            .clone()
    }

    /// `launch_time` is that of one launch, of which the task may make several.
    fn perform(
        &mut self,
        request: &Request,
        launch_time: Duration,
    ) -> Result<serde_json::Value, String> {
        let limits = self.limits.as_mut().filter(|it| it.time > launch_time * 4);
        let limits = limits.ok_or("the trials were stopped, or have used up their --trial-time")?;
        let start = Instant::now();
        let server = self.server.take().map_or_else(Server::start, Ok);
        let mut server = server.map_err(|it| format!("no process could be started: {it}"))?;
        let time_limit = (PATIENCE + launch_time * 64).min(limits.time);
        let reply = server.ask(request, time_limit, &limits.is_interrupted);
        limits.time = limits.time.saturating_sub(start.elapsed());
        if matches!(reply, Err(Stop::Signal(it)) if !signals::is_crash(it)) {
            limits.time = Duration::ZERO;
            return Err("the trials were stopped".into());
        }
        let reply = reply.map_err(|stop| format!("the driver {stop}"))?;
        // A failure may have left the context unusable.
        self.server = reply.is_ok().then_some(server);
        reply
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        device: &str,
        task: Task,
        launch_time: u64,
    ) -> Result<T, String> {
        let request = Request {
            device: device.into(),
            task,
        };
        let key = serde_json::to_string(&request).map_err(|it| it.to_string())?;
        if !self.answers.contains_key(&key) {
            let answer = self.perform(&request, Duration::from_nanos(launch_time));
            self.answers.insert(key.clone(), answer);
        }
        serde_json::from_value(self.answers[&key].clone()?).map_err(|it| it.to_string())
    }

    fn ask_of_sample<T: DeserializeOwned>(
        &mut self,
        sample: usize,
        variant: Option<Variant>,
        time: u64,
    ) -> Result<T, String> {
        let Sample { launch, folder } = &self.samples[sample];
        self.ask(
            &launch.device.clone(),
            Task::Launch(folder.clone(), variant.map(Box::new)),
            time,
        )
    }

    /// `time` is what the launch has taken in the run. The error is the reason.
    pub(crate) fn limits(&mut self, sample: usize, time: u64) -> Result<KernelLimits, String> {
        self.ask_of_sample(sample, None, time)
    }

    pub(crate) fn compare(
        &mut self,
        sample: usize,
        variant: Variant,
        time: u64,
    ) -> Result<Comparison, String> {
        self.ask_of_sample(sample, Some(variant), time)
    }

    pub(crate) fn latency(&mut self, device: &str) -> Option<Latency> {
        self.ask(device, Task::Latency, 0).ok()
    }

    pub(crate) fn transfer(
        &mut self,
        device: &str,
        bytes: u64,
        is_upload: bool,
    ) -> Option<TransferTimes> {
        self.ask(device, Task::Transfer { bytes, is_upload }, 0)
            .ok()
    }

    pub(crate) fn allocation(&mut self, device: &str, bytes: u64) -> Option<Allocation> {
        self.ask(device, Task::Allocation(bytes), 0).ok()
    }

    /// In bytes a second.
    pub(crate) fn bandwidth(&mut self, device: &str) -> Option<f64> {
        self.ask(device, Task::Bandwidth, 0).ok()
    }
}
