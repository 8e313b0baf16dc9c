use super::wording::{KernelSubject, Occasion, largest};
use crate::rules::prelude::*;
use clwhy_launch::footprint::{Footprint, total};

page! {
    /// A kernel's private variables overflow the stack of a CPU driver's thread.
    ///
    /// PoCL runs a work-group on one thread, and may keep a copy of each private array on its stack
    /// for every work-item of the group. Whether it does depends on the kernel's loops and barriers,
    /// so a run reports this only once the program has crashed. `ulimit -s` sets the stack's size.
    "kernel-stack", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelStack {
    subject: KernelSubject,
    /// One of these defines the kernel.
    pub builds: Vec<u64>,
    /// The work-items of a group, or the most that the driver may choose.
    group: u64,
    driver_chooses: bool,
    stack: u64,
}

/// The stack of a thread that glibc starts under this `RLIMIT_STACK`.
pub fn thread_stack(limit: Option<u64>) -> u64 {
    limit.unwrap_or(2 << 20)
}

/// The most work-items in a group that surely fit, with room left for the driver's own frames.
pub fn largest_group(stack: u64, private: u64) -> u64 {
    const DRIVERS_OWN: u64 = 64 << 10;
    let room = stack.saturating_sub(DRIVERS_OWN);
    room.checked_div(private).unwrap_or(u64::MAX)
}

/// Of a kernel whose source has been read, in a group of so many work-items.
pub fn check(subject: &KernelSubject, group: u64, stack: u64) -> Result<(), KernelStack> {
    KernelStack::unconfirmed(subject.clone(), Vec::new(), group, false, stack).confirm()
}

/// The program has crashed during this launch. `kernels` are those of its builds.
pub fn check_after_crash(
    launch: &KernelStack,
    mut kernels: impl Iterator<Item = Footprint>,
) -> Result<(), KernelStack> {
    let name = &launch.subject.footprint.kernel;
    let Some(footprint) = kernels.find(|it| it.kernel == *name) else {
        return Ok(());
    };
    let mut fault = launch.clone();
    fault.subject = KernelSubject::new(Occasion::Launch, name, Ok(footprint));
    fault.confirm()
}

impl KernelStack {
    /// A launch, for [`check_after_crash`].
    pub(crate) fn unconfirmed(
        subject: KernelSubject,
        builds: Vec<u64>,
        group: u64,
        driver_chooses: bool,
        stack: u64,
    ) -> Self {
        Self {
            subject,
            builds,
            group,
            driver_chooses,
            stack,
        }
    }

    fn private(&self) -> u64 {
        total(&self.subject.footprint.private)
    }

    fn confirm(self) -> Result<(), Self> {
        let most = largest_group(self.stack, self.private());
        fault_if(self.group > most, || self)
    }
}

impl Rule for KernelStack {
    const CLASS: FaultClass = FaultClass::Suspect;

    fn describe(&self) -> Diagnosis {
        let (variables, private) = (&self.subject.footprint.private, self.private());
        let needed = private.saturating_mul(self.group);
        let items = counted(self.group, "work-item");
        let group = match self.driver_chooses {
            true => format!("the driver chooses a group of up to {items}"),
            false => format!("a group has {items}"),
        };
        let smaller = match largest_group(self.stack, private) {
            0 => String::new(),
            most => format!("use groups of at most {}, or ", counted(most, "work-item")),
        };
        let (each, stack, all) = (bytes(private), bytes(self.stack), bytes(needed));
        let (array, kib) = (largest(variables), (needed >> 10).saturating_add(8192));
        let does =
            format!("likely overflows the stack with {each} of private memory for each work-item");
        let help =
            format!("{smaller}move {array} to a global buffer, or run with `ulimit -s {kib}`");
        let diagnosis = (self.subject.which(&does))
            .cause(Cause::Exhausted)
            .label(format!("the driver's threads have a stack of {stack}"))
            .help(help);
        let diagnosis = self.subject.show(diagnosis, variables, private);
        diagnosis.note(format!("{group}, and one thread runs it: {all}"))
    }

    fn key(&self) -> u64 {
        self.subject.key()
    }

    /// Only a crash confirms it.
    fn verdict(&self) -> Option<FaultClass> {
        None
    }
}
