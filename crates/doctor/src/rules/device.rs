//! A device that is listed but does not do its work.

use super::draft::{Draft, Reason, Weight, origin, page, title};
use crate::Examination;
use crate::examination::Driver;
use crate::run::{SeenDevice, Test, WrongResult};
use clwhy_device::profile::bytes;

page! {
    /// A device is listed, but a context, a queue, a buffer, a build or a launch fails on it.
    ///
    /// Listing tools stop before these steps, so they show such a device as healthy. The doctor's
    /// test is a correct program with one buffer of 1024 bytes: the fault is in the driver, the
    /// kernel module or the hardware, and not in your program.
    DEVICE_FAILS = "device-fails", CL_DEVICE_NOT_AVAILABLE, CL_OUT_OF_RESOURCES
}

page! {
    /// A device reports success but gives wrong results.
    ///
    /// The doctor's kernel computes `numbers[i] * 3 + i` on 256 integers, which has one right answer.
    /// Trust nothing from this device until that passes.
    DEVICE_WRONG_RESULT = "device-wrong-result"
}

page! {
    /// A device has no compiler, so it takes only built programs.
    ///
    /// That is normal for an FPGA. For a GPU it means that the driver's compiler library is missing.
    DEVICE_NO_COMPILER = "device-no-compiler", CL_COMPILER_NOT_AVAILABLE
}

page! {
    /// An NVIDIA GPU refuses a context because of how it is shared.
    ///
    /// In the compute mode `Exclusive_Process` one process at a time may use it, and in `Prohibited`
    /// none may. In any mode, a context needs some hundreds of MiB of free device memory.
    DEVICE_BUSY = "device-busy", CL_DEVICE_NOT_AVAILABLE, CL_INVALID_DEVICE
}

/// Devices that fail in the same way share a finding.
pub fn failures(examination: &Examination, driver: &Driver) -> Vec<Draft> {
    let mut groups: Vec<Vec<&SeenDevice>> = Vec::new();
    for device in driver.run.devices() {
        match groups.iter_mut().find(|group| group[0].test == device.test) {
            Some(group) => group.push(device),
            None => groups.push(vec![device]),
        }
    }
    let draft = |group: &Vec<&SeenDevice>| {
        let device = group[0];
        let subject = format!("{}, of the driver {},", device.name, title(driver));
        let others: Vec<_> = group[1..].iter().map(|other| other.name.as_str()).collect();
        let version = Some(&device.driver_version).filter(|version| !version.is_empty());
        let log = match examination.machine.gpus.is_empty() || !device.is_gpu() {
            true => "",
            false => "look in `dmesg` for the kernel module's complaint, and ",
        };
        let draft = failure(&subject, &device.test)?
            .notes(device.unavailable.then(|| "it says that it is not available: CL_DEVICE_AVAILABLE is false".into()))
            .notes((!others.is_empty()).then(|| format!("the same happens on {}", others.join(", "))))
            .notes(origin(driver).map(|origin| match version {
                Some(version) => format!("{origin}, version {version}"),
                None => origin,
            }))
            .help(format!("{log}update or reinstall the driver; `clwhy doctor --markdown` writes a report for its vendor"));
        Some(draft)
    };
    groups.iter().filter_map(draft).collect()
}

fn failure(subject: &str, test: &Test) -> Option<Draft> {
    const SHOWN_LINES: usize = 4;
    let message = format!("{subject} is listed but {}", outcome(test)?);
    Some(match test {
        Test::Failed { failure, build_log } => {
            let first_lines = build_log
                .lines()
                .filter(|line| !line.trim().is_empty())
                .take(SHOWN_LINES);
            Draft::new(&DEVICE_FAILS, Weight::Fatal, message)
                .status(Some(failure.status).filter(|_| !failure.is_absent))
.notes(failure.is_absent.then(|| "the driver's dispatch table has NULL there, so a program that calls it crashes with SIGSEGV".into()))
                .notes(first_lines.map(|line| format!("build log: {line}")))
                .build_log(Some(build_log).filter(|log| log.lines().count() > SHOWN_LINES))
        }
        Test::Wrong(wrong) => {
            Draft::new(&DEVICE_WRONG_RESULT, Weight::Fatal, message).notes(evidence(wrong))
        }
        _ => return None,
    })
}

/// What went wrong, to follow a device's name.
pub fn outcome(test: &Test) -> Option<String> {
    let failure = match test {
        Test::Failed { failure, .. } => failure,
        Test::Wrong(wrong) if wrong.by_kernel => {
            return Some("a kernel gives wrong results on it".into());
        }
        Test::Wrong(_) => {
            return Some(
                "gives wrong results: a buffer does not read back what was written".into(),
            );
        }
        _ => return None,
    };
    let task = match failure.call.as_str() {
        "clCreateContext" => "create a context",
        "clCreateCommandQueue" => "create a command queue",
        "clCreateBuffer" => "create a buffer of 1024 bytes",
        "clEnqueueWriteBuffer" => "write a buffer",
        "clEnqueueReadBuffer" => "read a buffer",
        "clCreateProgramWithSource" | "clBuildProgram" | "clCreateKernel" => "build a kernel",
        _ => "launch a kernel",
    };
    let empty_handed = if failure.status.is_success() {
        " and returned NULL"
    } else {
        ""
    };
    Some(format!("cannot {task} ({failure}{empty_handed})"))
}

fn evidence(wrong: &WrongResult) -> Vec<String> {
    let WrongResult {
        wrong: count,
        of,
        first,
        expected,
        got,
        ..
    } = wrong;
    let mut notes = vec![format!(
        "every call succeeded, yet {count} of {of} numbers are wrong: element {first} is {got}, expected {expected}"
    )];
    notes.extend(
        wrong
            .untouched
            .then(|| "the buffer is unchanged, as if the kernel had never run".into()),
    );
    notes
}

/// What is worth knowing about devices that did not fail.
pub fn oddities(driver: &Driver) -> Vec<Draft> {
    let oddity = |device: &SeenDevice| {
        let subject = format!("{}, of the driver {},", device.name, title(driver));
        match device.test {
            Test::NoCompiler => {
                let weight = if device.is_gpu() {
                    Weight::Warning
                } else {
                    Weight::Note
                };
                let message = format!(
                    "{subject} has no compiler (CL_DEVICE_COMPILER_AVAILABLE is false), so no kernel was tried"
                );
                Some(Draft::new(&DEVICE_NO_COMPILER, weight, message)
                    .note("clBuildProgram on source gives CL_COMPILER_NOT_AVAILABLE (-3)")
                    .help("install the driver's compiler, or load built programs with clCreateProgramWithBinary"))
            }
            Test::Passed if device.unavailable => {
                let message = format!(
                    "{subject} works but says that it is not available (CL_DEVICE_AVAILABLE is false)"
                );
                Some(
                    Draft::new(&DEVICE_FAILS, Weight::Warning, message)
                        .note("programs that ask will pass it over"),
                )
            }
            _ => None,
        }
    };
    driver.run.devices().filter_map(oddity).collect()
}

pub fn busy(examination: &Examination, driver: &Driver) -> Option<Reason> {
    const ROOM_FOR_A_CONTEXT_MIB: u64 = 1024;
    let no_context = |d: &SeenDevice| matches!(&d.test, Test::Failed { failure, .. } if failure.call == "clCreateContext");
    driver
        .run
        .devices()
        .find(|device| no_context(device) && device.vendor_id == 0x10de)?;
    examination.compute_modes.iter().find_map(|gpu| {
        let (index, mode) = (&gpu.index, &gpu.mode);
        let share = format!("allow sharing (`sudo nvidia-smi -i {index} -c DEFAULT`)");
        let free_mib = gpu.total_mib.saturating_sub(gpu.used_mib);
        let (because, help) = match mode.as_str() {
            "Prohibited" => (format!("GPU {index} is in the compute mode {mode}"), share),
            _ if mode.starts_with("Exclusive") => (
                format!(
                    "GPU {index} is in the compute mode {mode}, and another process likely holds it"
                ),
                format!("wait for that process (`nvidia-smi` lists it), or {share}"),
            ),
            _ if gpu.used_mib > free_mib && free_mib < ROOM_FOR_A_CONTEXT_MIB => (
                format!(
                    "GPU {index} is likely full, with {} free",
                    bytes(free_mib << 20)
                ),
                "end a process that holds its memory (`nvidia-smi` lists them)".into(),
            ),
            _ => return None,
        };
        Some(Reason::new(&DEVICE_BUSY, because, help))
    })
}
