use super::prelude::*;
use super::shortage::{Signs, TIGHT};
use clwhy_device::driver::Stop;
use clwhy_device::profile::bytes;
use clwhy_sys::machine::ProcessLimits;
use clwhy_sys::signals;

page! {
    /// A limit on memory, threads, open files or file size keeps a driver from working.
    ///
    /// It comes from `ulimit` or from the cgroup of a container, a service or a batch job. Past a
    /// cgroup's memory limit the kernel kills the process with `SIGKILL`.
    "process-limit", [CL_OUT_OF_HOST_MEMORY], []
}

/// With the limit's figure.
pub struct ProcessLimit<'a>(u64, Resource<'a>);

enum Resource<'a> {
    CgroupMemory,
    Data,
    FileSize,
    OpenFiles,
    CgroupThreads,
    UserThreads,
    /// A cgroup's memory, which is less than the size that the device of this name claims.
    BelowClaim(u64, &'a str),
}

pub fn check_likely(limits: &ProcessLimits, signs: &Signs) -> Option<ProcessLimit<'static>> {
    let stopped_by = |signal| signs.stop == Some(Stop::Signal(signal));
    // Each is the likely cause if it is below this.
    let below = |is_shown, bound| if is_shown { bound } else { 0 };
    let any = |is_shown| below(is_shown, u64::MAX);
    let data = any(signs.no_room).max(below(signs.broke, TIGHT));
    let file_size = any(stopped_by(signals::FILE_TOO_LARGE)).max(below(signs.broke, 1 << 20));
    let (memory, threads) = (any(stopped_by(signals::KILL)), below(signs.no_thread, 4096));
    let files = any(signs.no_descriptor);
    let candidates = [
        (limits.cgroup_memory, memory, Resource::CgroupMemory),
        (limits.data, data, Resource::Data),
        (limits.file_size, file_size, Resource::FileSize),
        (limits.open_files, files, Resource::OpenFiles),
        (limits.cgroup_tasks, threads, Resource::CgroupThreads),
        (limits.processes, threads, Resource::UserThreads),
    ];
    let mut all = candidates.into_iter();
    all.find_map(|(limit, bound, what)| Some(ProcessLimit(limit.filter(|it| *it < bound)?, what)))
}

/// A limit that the small test passes and a real program may not.
pub fn check_harmless(examination: &Examination) -> Option<ProcessLimit<'_>> {
    let limit = examination.machine.limits.cgroup_memory?;
    let on_host = examination.working_devices().filter(|it| !it.is_gpu());
    let claims = on_host.filter_map(|it| Some((it.memory?, &it.name)));
    let (size, name) = claims.max()?;
    (limit < size).then_some(ProcessLimit(limit, Resource::BelowClaim(size, name)))
}

impl Rule for ProcessLimit<'_> {
    fn describe(&self) -> Diagnosis {
        let (count, size) = (self.0, bytes(self.0));
        let (fact, setting) = match self.1 {
            Resource::CgroupMemory => (
                format!("its cgroup allows {size} of memory"),
                "the container's or job's memory limit",
            ),
            Resource::Data => (
                format!("data is limited to {size} (RLIMIT_DATA)"),
                "`ulimit -d`",
            ),
            Resource::FileSize => (
                format!("a file's size is limited to {size} (RLIMIT_FSIZE)"),
                "`ulimit -f`",
            ),
            Resource::OpenFiles => (
                format!("only {count} files may be open (RLIMIT_NOFILE)"),
                "`ulimit -n`",
            ),
            Resource::CgroupThreads => (
                format!("its cgroup allows {count} threads (pids.max)"),
                "the container's or service's limit on tasks",
            ),
            Resource::UserThreads => (
                format!("this user may have {count} threads (RLIMIT_NPROC)"),
                "`ulimit -u`",
            ),
            Resource::BelowClaim(claim, name) => {
                return Diagnosis::new(format!("{name} claims {} of memory, but the cgroup allows {size}", bytes(claim)))
                    .note("a program that believes the device is killed with SIGKILL, and gets no OpenCL error")
                    .help("size buffers by the cgroup's limit, or raise it");
            }
        };
        Diagnosis::new(format!("likely because {fact}")).help(format!("raise {setting}"))
    }

    fn class(&self) -> FaultClass {
        match self.1 {
            Resource::BelowClaim(..) => FaultClass::Harmless,
            _ => FaultClass::Forbidden,
        }
    }
}
