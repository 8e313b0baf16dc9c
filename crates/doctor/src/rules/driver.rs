//! How far a driver gets alone, and the cause behind that where one is known.

use super::draft::{Draft, Reason, Weight, disable, during, origin, page, printed, title};
use super::{cache, device, folder, gpu, library, limits, variables};
use crate::Examination;
use crate::examination::Driver;
use crate::family::Family;
use crate::remedy::Remedy;
use crate::run::{SeenPlatform, Test};
use crate::vendors::Source;
use clwhy_device::driver::Stop;

page! {
    /// A registered library is not an installable driver, so the loader skips it.
    ///
    /// A driver exports `clGetExtensionFunctionAddress`, offers `clIcdGetPlatformIDsKHR` through it,
    /// and its platforms have the extension `cl_khr_icd`. A vendor file that names the loader itself,
    /// or a driver's support library, is the usual mistake.
    NOT_A_DRIVER = "not-a-driver", CL_PLATFORM_NOT_FOUND_KHR
}

page! {
    /// A driver crashes or ends the process.
    ///
    /// The loader opens every registered driver in every OpenCL program. One that crashes before it
    /// has listed its devices takes down programs that would never have used it.
    DRIVER_CRASH = "driver-crash"
}

page! {
    /// A driver gives no answer within the time limit.
    ///
    /// A GPU that is stuck, or a driver that waits for a server or a lock, does this. `dmesg` often
    /// tells more. On a very slow machine, raise the limit with `--time-limit`.
    DRIVER_HANG = "driver-hang"
}

page! {
    /// A driver loads but offers no platform.
    ///
    /// NVIDIA's and Intel's GPU drivers do so whenever they find no GPU that they can use. Beside a
    /// working device, a driver for hardware that is not there is harmless.
    NO_PLATFORM = "no-platform", CL_PLATFORM_NOT_FOUND_KHR
}

page! {
    /// A platform has no device.
    ///
    /// That is normal for a driver whose hardware is absent, such as Mesa's Clover on most machines.
    /// But a program that takes the first platform without looking may get this one.
    NO_DEVICE = "no-device", CL_DEVICE_NOT_FOUND
}

pub fn check(examination: &Examination, driver: &Driver) -> Vec<Draft> {
    if driver.registration.flaw.is_some() || driver.same_as.is_some() {
        return Vec::new();
    }
    if super::loader::is_hollow(examination, driver) {
        return Vec::new();
    }
    let mut symptoms = symptoms(examination, driver);
    if !driver.is_registered() {
        // Beyond its missing vendor file, it matters only where a GPU would still go unused.
        let is_for_gpu = driver
            .family()
            .is_some_and(|family| family.traits().maker.is_some());
        symptoms.retain(|_| is_for_gpu);
    }
    let explain = |symptom: Draft| {
        let symptom = symptom.notes(printed(&driver.run));
        match reason(examination, driver) {
            Some(reason) => symptom.because(reason),
            None => symptom.notes(limits::in_force(examination, driver)),
        }
    };
    let mut drafts: Vec<_> = symptoms.into_iter().map(explain).collect();
    drafts.extend(device::oddities(driver));
    if drafts.is_empty() {
        drafts.extend(at_exit(driver));
    }
    drafts
}

/// What was proved by a remedy comes before what is inferred.
fn reason(examination: &Examination, driver: &Driver) -> Option<Reason> {
    let checks = [
        limits::proved,
        cache::reason,
        variables::reason,
        gpu::reason,
        device::busy,
        limits::likely,
    ];
    let mut reason = checks.iter().find_map(|check| check(examination, driver))?;
    // A GPU that a variable hides is no surprise to its owner.
    let is_accident = driver
        .cure
        .as_ref()
        .is_none_or(|cure| *cure == Remedy::LiftAddressSpace);
    if is_accident && reason.weight == Weight::Loss && gpu::has_hardware(examination, driver) {
        reason.weight = Weight::LostGpu;
    }
    Some(reason)
}

fn symptoms(examination: &Examination, driver: &Driver) -> Vec<Draft> {
    let run = &driver.run;
    if let Some(fault) = library::fault(examination, driver) {
        return vec![unloadable(examination, driver, fault)];
    }
    let mut symptoms = device::failures(examination, driver);
    if let Some(stop) = run.stop {
        symptoms.push(stopped(driver, stop));
    } else if run.seen.platforms.is_empty() {
        symptoms.push(not_a_driver(driver).unwrap_or_else(|| no_platform(examination, driver)));
    } else {
        symptoms.extend(
            run.seen
                .platforms
                .iter()
                .filter_map(|p| platform(examination, driver, p)),
        );
    }
    symptoms
}

fn unloadable(examination: &Examination, driver: &Driver, fault: library::Fault) -> Draft {
    let library = driver.registration.library.display();
    let what = &fault.what;
    let message = match &driver.registration.source {
        Source::File(file) => format!("{} names {library}, which {what}", file.display()),
        Source::Variable(variable) => format!("{variable} names {library}, which {what}"),
        Source::Loader | Source::Nothing => format!("{library} {what}"),
    };
    let weight = if driver.run.stop.is_some() {
        Weight::Fatal
    } else {
        Weight::Loss
    };
    let is_elsewhere = driver.file.as_ref() != Some(&driver.registration.library);
    let draft =
        Draft::new(fault.page, weight, message).notes(origin(driver).filter(|_| is_elsewhere));
    match driver.registration.source {
        Source::Variable(variable @ "OCL_ICD_VENDORS") if driver.file.is_none() => draft
            .note(format!(
                "{variable} takes one vendors folder, one vendor file (*.icd) or one library"
            ))
            .notes(library::one_value_only(&driver.registration.library))
            .notes(folder::overridden(examination))
            .help(format!("correct {variable}, or `unset {variable}`")),
        _ => draft
            .notes(fault.notes)
            .help(format!("{}, or {}", fault.help, disable(driver))),
    }
}

fn stopped(driver: &Driver, stop: Stop) -> Draft {
    let run = &driver.run;
    let device = run.devices().find(|device| device.test == Test::Begun);
    let on = device
        .map(|device| format!(" on {}", device.name))
        .unwrap_or_default();
    let message = format!("the driver {} {stop} {}{on}", title(driver), during(run));
    let (page, verb) = match stop {
        Stop::Hang(_) => (&DRIVER_HANG, "hangs"),
        Stop::Signal(_) => (&DRIVER_CRASH, "crashes"),
        Stop::Exit(_) => (&DRIVER_CRASH, "exits"),
    };
    let reach = match device {
        Some(_) => {
            format!("listing tools show the device as healthy, but a program that uses it {verb}")
        }
        None => {
            format!("the loader opens every registered driver, so any OpenCL program here {verb}")
        }
    };
    let hint = match stop {
        Stop::Signal(libc::SIGILL) => Some("it likely uses instructions that this processor lacks"),
        Stop::Hang(_) => Some(
            "the trial timed out and was ended at the time limit; `dmesg` may show a stuck GPU",
        ),
        _ => None,
    };
    Draft::new(
        page,
        if driver.is_registered() {
            Weight::Fatal
        } else {
            Weight::Loss
        },
        message,
    )
    .notes(driver.is_registered().then_some(reach))
    .notes(hint.map(Into::into))
    .notes(origin(driver))
    .help(format!(
        "update or reinstall this driver, or {}",
        disable(driver)
    ))
}

fn at_exit(driver: &Driver) -> Option<Draft> {
    let stop = driver.run.stop_at_exit.filter(|_| driver.is_registered())?;
    let page = if matches!(stop, Stop::Hang(_)) {
        &DRIVER_HANG
    } else {
        &DRIVER_CRASH
    };
    let message = format!(
        "the driver {} {stop} at exit, after its work was done",
        title(driver)
    );
    let draft = Draft::new(page, Weight::Warning, message)
        .note("a program gets its results, but does not end cleanly")
        .notes(printed(&driver.run));
    Some(draft.help(format!("update this driver, or {}", disable(driver))))
}

fn not_a_driver(driver: &Driver) -> Option<Draft> {
    let run = &driver.run;
    if driver.registration.source == Source::Loader {
        return None;
    }
    let needed = ["clGetExtensionFunctionAddress", "clIcdGetPlatformIDsKHR"];
    let lacking: Vec<_> = needed.into_iter().filter(|name| !run.has(name)).collect();
    if lacking.is_empty() {
        return None;
    }
    let name = driver
        .registration
        .library
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let what = match () {
        () if name.starts_with("libOpenCL") => Some("it is the loader itself, not a driver"),
        () if run.has("clGetLayerInfo") => Some("it is a layer, which belongs in OPENCL_LAYERS"),
        () => None,
    };
    let message = format!(
        "{} is not an OpenCL driver (ICD): it has no {}",
        title(driver),
        lacking.join(" and no ")
    );
    let draft = Draft::new(&NOT_A_DRIVER, Weight::Loss, message)
        .notes(what.map(Into::into))
        .notes(origin(driver));
    Some(draft.help(format!(
        "name the driver's own library there, or {}",
        disable(driver)
    )))
}

fn no_platform(examination: &Examination, driver: &Driver) -> Draft {
    let failure = driver.run.seen.failure.as_ref();
    let message = format!("the driver {} offers no platform", title(driver));
    let absent = gpu::absent_hardware(examination, driver);
    let weight = if absent.is_some() {
        Weight::Idle
    } else {
        Weight::Loss
    };
    let answer = match failure {
        Some(failure) => failure.to_string(),
        None => "clIcdGetPlatformIDsKHR lists 0 platforms, which programs see as CL_PLATFORM_NOT_FOUND_KHR (-1001)".into(),
    };
    Draft::new(&NO_PLATFORM, weight, message)
        .note(answer)
        .notes(absent)
        .notes(origin(driver))
        .help(gpu::find_hardware(examination, driver))
}

fn platform(examination: &Examination, driver: &Driver, platform: &SeenPlatform) -> Option<Draft> {
    let subject = format!(
        "the platform {} of {}",
        platform.identity.name,
        title(driver)
    );
    if let Some(lack) = examination.lack(driver, platform) {
        let help = match platform.has_icd_suffix {
            true => {
                "update the driver, or have ocl-icd take it on trust (`export OCL_ICD_ASSUME_ICD_EXTENSION=1`)"
            }
            false => "update the driver, or build it with ICD support",
        };
        let message = format!("the loader skips {subject}: it lacks {lack}");
        return Some(
            Draft::new(&NOT_A_DRIVER, Weight::Loss, message)
                .notes(origin(driver))
                .help(help),
        );
    }
    if !platform.devices.is_empty() {
        return None;
    }
    let failure = platform.failure.as_ref();
    let remark = match driver.family() {
        Some(Family::Clover) => {
            Some("Clover, Mesa's older driver, serves only some AMD GPUs".into())
        }
        _ => gpu::absent_hardware(examination, driver),
    };
    let answer = match failure {
        Some(failure) => Some(failure.to_string()),
        None => remark
            .is_none()
            .then(|| "clGetDeviceIDs lists 0 devices: CL_DEVICE_NOT_FOUND (-1)".into()),
    };
    // A driver that is not known here may be the very one that its user wants.
    let is_odd = failure.is_some()
        || matches!(
            driver.family(),
            None | Some(Family::Pocl | Family::IntelCpu)
        );
    let draft = Draft::new(
        &NO_DEVICE,
        if is_odd { Weight::Loss } else { Weight::Idle },
        format!("{subject} has no device"),
    )
    .notes(answer)
    .notes(remark);
    Some(match examination.working_devices() > 0 && !is_odd {
        true => draft,
        false => draft.help(gpu::find_hardware(examination, driver)),
    })
}
