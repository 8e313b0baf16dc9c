//! Limits on the process: `ulimit` and cgroups.

use super::draft::{Draft, Reason, Weight, page};
use crate::Examination;
use crate::examination::Driver;
use crate::family::Family;
use crate::remedy::Remedy;
use crate::run::Test;
use clwhy_device::driver::Stop;
use clwhy_device::profile::bytes;

page! {
    /// A limit on address space (`ulimit -v`) keeps a driver from starting.
    ///
    /// GPU drivers reserve many gigabytes of addresses that they never fill, and CPU drivers map LLVM
    /// and a stack for each core. The limit counts all that, so it strikes with memory to spare, and
    /// NVIDIA's driver then simply offers no platform. Batch systems set it from a job's memory request.
    /// To cap real memory, use a cgroup.
    ADDRESS_SPACE_LIMIT = "address-space-limit", CL_PLATFORM_NOT_FOUND_KHR, CL_OUT_OF_HOST_MEMORY
}

page! {
    /// A limit on memory, threads, open files or file size keeps a driver from working.
    ///
    /// It comes from `ulimit` or from the cgroup of a container, a service or a batch job. Past a
    /// cgroup's memory limit the kernel kills the process with `SIGKILL`.
    PROCESS_LIMIT = "process-limit", CL_OUT_OF_HOST_MEMORY
}

/// Below this, no driver has room for LLVM and its threads.
const TIGHT: u64 = 1 << 30;

/// The limit as a sentence, if there is one.
pub fn address_space(examination: &Examination) -> Option<String> {
    let limit = examination.machine.limits.address_space?;
    Some(format!(
        "the address space is limited to {} by `ulimit -v {}` (RLIMIT_AS)",
        bytes(limit),
        limit / 1024
    ))
}

fn lift(examination: &Examination) -> String {
    match examination.machine.limits.hard_address_space {
        None => "lift the limit (`ulimit -v unlimited`)",
        Some(_) => "lift the limit where it is set (a start-up script, /etc/security/limits.conf or the batch job's request), so that `ulimit -v` says unlimited",
    }.into()
}

pub fn proved(examination: &Examination, driver: &Driver) -> Option<Reason> {
    let limit =
        address_space(examination).filter(|_| driver.cure == Some(Remedy::LiftAddressSpace))?;
    let because = format!("{limit}, and with more it works");
    Some(Reason::new(
        &ADDRESS_SPACE_LIMIT,
        because,
        lift(examination),
    ))
}

/// A hard limit cannot be lifted for a trial, so its part is inferred from the kind of failure.
pub fn likely(examination: &Examination, driver: &Driver) -> Option<Reason> {
    let (run, limits) = (&driver.run, &examination.machine.limits);
    let said = format!(
        "{} {}",
        run.printed,
        run.seen.refusal.as_deref().unwrap_or("")
    )
    .to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let failures = run.devices().filter_map(|device| match &device.test {
        Test::Failed { failure, .. } => Some(failure),
        _ => None,
    });
    let mut failures = failures
        .chain(run.seen.platforms.iter().flat_map(|p| &p.failure))
        .chain(&run.seen.failure);
    let no_thread = says(&["temporarily unavailable", "pthread"]);
    let no_memory = says(&[
        "failed to map",
        "cannot map",
        "cannot allocate",
        "bad_alloc",
        "out of memory",
    ]) || failures.any(|failure| failure.status.is_resource_error());
    let broke = driver.family().is_some() && !run.is_clean();
    let reserves_much = matches!(driver.family(), Some(Family::Nvidia | Family::Rocm))
        && run.seen.opened.is_some()
        && super::gpu::absent_hardware(examination, driver).is_none();

    let is_hard = limits.address_space == limits.hard_address_space;
    if let Some(limit) = limits.address_space.filter(|_| is_hard)
        && (no_memory || no_thread || reserves_much || (broke && limit < 2 * TIGHT))
    {
        let why = if reserves_much {
            ", and this driver reserves far more addresses than it uses"
        } else {
            ""
        };
        let because = format!("likely because {}{why}", address_space(examination)?);
        return Some(Reason::new(
            &ADDRESS_SPACE_LIMIT,
            because,
            lift(examination),
        ));
    }
    let stopped_by = |signal| run.stop == Some(Stop::Signal(signal));
    let below = |limit: Option<u64>, bound| limit.filter(|&limit| limit < bound);
    let candidates = [
        limits
            .cgroup_memory
            .filter(|_| stopped_by(libc::SIGKILL))
            .map(|limit| {
                (
                    format!("its cgroup allows {} of memory", bytes(limit)),
                    "the container's or job's memory limit",
                )
            }),
        limits
            .data
            .filter(|&limit| no_memory || no_thread || reserves_much || (broke && limit < TIGHT))
            .map(|limit| {
                (
                    format!("data is limited to {} (RLIMIT_DATA)", bytes(limit)),
                    "`ulimit -d`",
                )
            }),
        limits
            .file_size
            .filter(|&limit| stopped_by(libc::SIGXFSZ) || (broke && limit < 1 << 20))
            .map(|limit| {
                (
                    format!(
                        "a file's size is limited to {} (RLIMIT_FSIZE)",
                        bytes(limit)
                    ),
                    "`ulimit -f`",
                )
            }),
        limits
            .open_files
            .filter(|_| says(&["too many open files"]))
            .map(|limit| {
                (
                    format!("only {limit} files may be open (RLIMIT_NOFILE)"),
                    "`ulimit -n`",
                )
            }),
        below(limits.cgroup_tasks, 4096)
            .filter(|_| no_thread)
            .map(|limit| {
                (
                    format!("its cgroup allows {limit} threads (pids.max)"),
                    "the container's or service's limit on tasks",
                )
            }),
        below(limits.processes, 4096)
            .filter(|_| no_thread)
            .map(|limit| {
                (
                    format!("this user may have {limit} threads (RLIMIT_NPROC)"),
                    "`ulimit -u`",
                )
            }),
    ];
    let (fact, setting) = candidates.into_iter().flatten().next()?;
    Some(Reason::new(
        &PROCESS_LIMIT,
        format!("likely because {fact}"),
        format!("raise {setting}"),
    ))
}

/// A note for a failure whose cause is unknown.
pub fn in_force(examination: &Examination, driver: &Driver) -> Option<String> {
    address_space(examination).filter(|_| !driver.run.is_clean())
}

/// Limits that the small test passes and a real program may not.
pub fn harmless_so_far(examination: &Examination, found: &[Draft]) -> Vec<Draft> {
    let working = || examination.devices().filter(|device| device.test.is_good());
    let limits = &examination.machine.limits;
    let mut drafts = Vec::new();
    let is_news =
        working().next().is_some() && !found.iter().any(|draft| draft.is_of(&ADDRESS_SPACE_LIMIT));
    if let Some(limit) = address_space(examination).filter(|_| is_news) {
        let draft = Draft::new(&ADDRESS_SPACE_LIMIT, Weight::Note, limit)
            .note("the test fits in it, but drivers map buffers too, so larger ones may fail with memory to spare");
        drafts.push(draft.help(lift(examination)));
    }
    let on_host = working().filter(|device| !device.is_gpu());
    let largest = on_host
        .filter_map(|device| Some((device.memory?, &device.name)))
        .max();
    if let (Some(limit), Some((memory, name))) = (limits.cgroup_memory, largest)
        && limit < memory
    {
        let message = format!(
            "{name} claims {} of memory, but the cgroup allows {}",
            bytes(memory),
            bytes(limit)
        );
        let draft = Draft::new(&PROCESS_LIMIT, Weight::Note, message).note(
            "a program that believes the device is killed with SIGKILL, and gets no OpenCL error",
        );
        drafts.push(draft.help("size buffers by the cgroup's limit, or raise it"));
    }
    drafts
}
