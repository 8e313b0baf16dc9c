//! What the kernels of a file need of each device, before any program launches them.

mod figures;
mod job;
mod source;

use clwhy_launch::lint::Lint;
pub use figures::DeviceFigures;
pub use job::FileBuild;
pub use source::{BuildFlags, KernelFile, read_source};

use crate::driver::{self, Conditions};
use crate::local::LocalDevice;
use crate::profile::{Device, Value};
use anyhow::{Context, bail};
use clwhy_api::queries::*;
use clwhy_api::{CallId, Status, Version};
use clwhy_kernel::{Error, FrontEnd};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::program::{CompileTarget, Translation};
use clwhy_model::kernel_memory::{self, Capacity, KernelSubject, Needs, Occasion, Reported};
use clwhy_model::rules::programs::missing_feature;
use clwhy_model::{Fault, FaultClass, RehearsedDevice};
use clwhy_report::{Cause, Excerpt, Finding, Frame, Severity, plain};
use job::BuildEvent;

/// The file on one device.
pub struct FileOnDevice<'a> {
    file: &'a KernelFile,
    device: &'a Device,
    front_end: Option<&'a FrontEnd>,
    capacity: Capacity,
    translation: Translation,
    /// None without clang.
    read: Option<Result<Vec<Footprint>, Error>>,
    /// With why some could not be looked for.
    lints: (Vec<Lint>, Option<String>),
}

fn target(device: &Device) -> CompileTarget {
    let extensions = device.names(CL_DEVICE_EXTENSIONS);
    CompileTarget {
        version: device.text(CL_DEVICE_VERSION).and_then(Version::parse),
        extensions: extensions.unwrap_or_default().join(" "),
        address_bits: device.number(CL_DEVICE_ADDRESS_BITS).unwrap_or(64) as u32,
        images: device.is(CL_DEVICE_IMAGE_SUPPORT) != Some(false),
        withheld: None,
        default_language: None,
    }
}

impl<'a> FileOnDevice<'a> {
    pub fn new(file: &'a KernelFile, device: &'a Device, front_end: Option<&'a FrontEnd>) -> Self {
        Self::read(file, device, file.translation(target(device)), front_end)
    }

    /// For a device of this machine, whose driver can tell which language it compiles by default.
    pub fn local(
        file: &'a KernelFile,
        found: &'a LocalDevice,
        front_end: Option<&'a FrontEnd>,
        conditions: &Conditions,
    ) -> Self {
        let mut translation = file.translation(target(&found.device));
        let compiler = [CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION];
        let compiler = compiler.map(|it| found.device.text(it));
        let ask = || job::default_language(&found.locator, conditions);
        translation.target.default_language = front_end
            .filter(|_| !translation.names_language())
            .and_then(|it| it.default_language(compiler, ask));
        Self::read(file, &found.device, translation, front_end)
    }

    fn read(
        file: &'a KernelFile,
        device: &'a Device,
        translation: Translation,
        front_end: Option<&'a FrontEnd>,
    ) -> Self {
        let text = |query| device.text(query).map(String::from);
        let number = |query| match device.get(query) {
            Some(Value::Numbers(numbers)) => numbers.first().copied(),
            _ => device.number(query),
        };
        let (read, lints) = std::thread::scope(|scope| {
            let lints = scope.spawn(|| front_end.map(|it| clwhy_kernel::lint(it, &translation)));
            (
                front_end.map(|it| clwhy_kernel::footprints(it, &translation)),
                lints.join().ok().flatten(),
            )
        });
        Self {
            file,
            device,
            front_end,
            capacity: Capacity {
                name: device.title(),
                ..Capacity::new(number, text)
            },
            read,
            lints: lints.map_or(
                (Vec::new(), Some("clang was not found".into())),
                |(all, error)| (all, error.map(|it| it.to_string())),
            ),
            translation,
        }
    }

    /// For a device that a dump describes, where clang stands in for its compiler.
    pub fn described(&self, number: usize) -> anyhow::Result<DeviceFigures> {
        let mut figures = DeviceFigures::new(number, self.device, false);
        match &self.read {
            None => {
                bail!("--as-device needs clang in place of the device's compiler: install clang")
            }
            Some(Ok(footprints)) => {
                for footprint in footprints {
                    self.add(&mut figures, &footprint.kernel, None);
                }
                figures.findings.extend(self.missing_feature());
            }
            Some(Err(Error::Refused(log))) => {
                let mut finding = self.failed_build(log, None);
                let note = "clang compiled it in place of the device's own compiler";
                finding.notes.push(note.into());
                figures.findings.push(finding);
            }
            Some(Err(error)) => bail!("cannot read the kernels: {}", plain(&error.to_string())),
        }
        self.add_lints(&mut figures);
        Ok(figures)
    }

    fn missing_feature(&self) -> Option<Finding> {
        let device = RehearsedDevice::new(Some(self.device.facts()), None)?;
        let (withheld, mut translation) = (device.withheld("", None)?, self.translation.clone());
        let of_options = withheld.need_of_options(&translation.options);
        translation.target.withheld = Some(withheld);
        let need = of_options.or_else(|| clwhy_kernel::need(self.front_end?, &translation).ok()?);
        let fault = missing_feature::check_need(need.as_ref(), &device).err()?;
        let mut finding = self.finding(&fault.into(), FaultClass::Wrong);
        finding.message.insert_str(0, "the build ");
        Some(finding)
    }

    pub fn built(
        &self,
        number: usize,
        found: &LocalDevice,
        conditions: &Conditions,
    ) -> anyhow::Result<DeviceFigures> {
        let known = self.footprints().iter().map(|it| it.kernel.clone());
        let job = FileBuild {
            locator: found.locator.clone(),
            source: self.file.text.clone(),
            options: self.file.options.clone(),
            known_names: known.collect(),
        };
        let outcome =
            driver::run(&job, conditions).context("cannot start a process for the driver")?;
        let mut figures = DeviceFigures::new(number, self.device, true);
        let trouble = |stop| format!("the driver {stop} while {}", outcome.step);
        let mut troubles = Vec::from_iter(outcome.stop.map(trouble));
        for event in outcome.events {
            match event {
                BuildEvent::Kernel(name, reported) => self.add(&mut figures, &name, Some(reported)),
                BuildEvent::Failed(status, log) => {
                    figures.findings.push(self.failed_build(&log, Some(status)))
                }
                BuildEvent::Trouble(trouble) => troubles.push(trouble),
            }
        }
        figures.findings.extend(troubles.iter().map(|trouble| Finding {
            cause: Cause::Environment,
            help: Some("`clwhy doctor` tries the driver on a small kernel; --time-limit gives it longer".into()),
            ..self.failed_build(trouble, None)
        }));
        figures.remark = match &self.read {
            None | Some(Err(Error::Run { .. })) => Some(
                "only the driver's totals are shown: install clang to see the variables".into(),
            ),
            Some(Err(error)) => Some(format!("only the driver's totals are shown: {error}")),
            Some(Ok(_)) => None,
        };
        self.add_lints(&mut figures);
        Ok(figures)
    }

    /// For a file that builds.
    fn add_lints(&self, figures: &mut DeviceFigures) {
        let (lints, gap) = &self.lints;
        if !figures.kernels.is_empty() {
            let faults = lints.iter().filter_map(Fault::of_lint);
            figures
                .findings
                .extend(faults.map(|it| self.finding_in_file(&it, it.class())));
            figures.unread.clone_from(gap);
        }
    }

    fn footprints(&self) -> &[Footprint] {
        let read = self.read.as_ref().and_then(|it| it.as_deref().ok());
        read.unwrap_or_default()
    }

    fn add(&self, figures: &mut DeviceFigures, kernel: &str, reported: Option<Reported>) {
        let unread = match self.read {
            None | Some(Err(Error::Run { .. })) => Unread::NoClang,
            Some(_) => Unread::Unreadable,
        };
        let footprint = self.footprints().iter().find(|it| it.kernel == kernel);
        let subject = KernelSubject::new(Occasion::Ahead, kernel, footprint.cloned().ok_or(unread));
        let needs = Needs::new(subject, &self.capacity, reported);
        for (fault, class) in needs.faults() {
            figures.findings.push(self.finding(&fault, class));
        }
        figures.add(&needs);
    }

    /// `status` is the driver's answer to the build, if it gave one.
    fn failed_build(&self, log: &str, status: Option<Status>) -> Finding {
        let fault =
            kernel_memory::failed_build(log, &self.translation, &self.capacity, self.footprints());
        let mut finding = self.finding(&fault, FaultClass::Wrong);
        match status {
            Some(_) => finding.call = Some(CallId::clBuildProgram.name().into()),
            None => finding.message.insert_str(0, "the build "),
        }
        Finding { status, ..finding }
    }

    fn finding(&self, fault: &Fault, class: FaultClass) -> Finding {
        let (mut finding, device) = (
            self.finding_in_file(fault, class),
            format!("\"{}\"", self.capacity.name),
        );
        if !finding.notes.iter().any(|note| note.contains(&device)) {
            finding.notes.push(format!("the device is {device}"));
        }
        finding
    }

    fn finding_in_file(&self, fault: &Fault, class: FaultClass) -> Finding {
        let severity = match class {
            FaultClass::Harmless => Severity::Note,
            FaultClass::Likely => Severity::Warning,
            _ => Severity::Error,
        };
        let mut finding = Finding::new(fault.identity().0, severity, fault.describe());
        for excerpt in &mut finding.excerpts {
            if excerpt.origin == Excerpt::KERNEL_SOURCE {
                excerpt.origin.clone_from(&self.file.name);
            }
        }
        let kernel = finding.kernel.clone().unwrap_or_default();
        finding.stack.push(Frame {
            function: kernel.name,
            file: kernel.file.or(Some(self.file.name.clone())),
            column: finding
                .excerpts
                .first()
                .filter(|it| Some(it.line) == kernel.line)
                .map(|it| it.mark.start as u32 + 1),
            line: kernel.line,
            ..Frame::default()
        });
        finding
    }
}
