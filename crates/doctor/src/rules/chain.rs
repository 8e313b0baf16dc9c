//! Applies the rules along the chain from loader to kernel.

use super::problem::{Problem, Problems, first, lost_gpu};
use super::shortage::Signs;
use super::words::{FailedDevices, address_space, linker_says, printed};
use super::*;
use crate::examination::{Culprit, Driver, Examination, Interference, Workaround};
use crate::family::DriverFamily;
use crate::generation::mesa_driver;
use crate::system::System;
use clwhy_model::FaultClass;
use clwhy_report::Finding;
use clwhy_sys::machine::{Gpu, Maker};

/// One finding for each broken link: the gravest first, and among equals in the order of the chain.
pub fn judge(examination: &Examination) -> Vec<Finding> {
    let mut found = Problems::default();
    found.add(first!(
        loader_missing::check(examination),
        loader_broken::check(examination),
        loader_hidden::check(examination),
    ));
    found.add(variable_ignored::check(examination));
    let before = found.0.len();
    found.add(driver_unregistered::check(examination));
    found.add(vendors_not_reached::check(examination));
    found.add(loader_too_old::check_adapters(examination));
    found.add(registry_entry::check(examination));
    found.add(display_adapter::check_without_driver(examination));
    if found.0.len() == before {
        found.add(no_vendor_files::check(examination));
    }
    found.add(vendor_file_name::check(examination));
    for driver in &examination.drivers {
        found.add(first!(
            vendor_file_broken::check(examination, driver),
            driver_duplicate::check(examination, driver),
        ));
        found.add(alone(examination, driver).0);
        found.add(library_clash::check(examination.system(), driver));
    }
    for layer in &examination.layers {
        found.add(layer_broken::check(examination, layer));
    }
    let is_too_old = (found.0.iter()).any(|it| it.page.name == loader_too_old::PAGE.name);
    for interference in &examination.interference {
        if !(is_too_old && matches!(interference.culprit, Culprit::Loader)) {
            found.add(together(examination, interference));
        }
    }
    found.add(gpu_without_driver::check(examination));
    let limit = address_space_limit::PAGE.name;
    if found.0.iter().all(|it| it.page.name != limit) {
        found.add(address_space_limit::check_harmless(examination));
    }
    found.add(process_limit::check_harmless(examination));

    let works = examination.working_devices().count() > 0;
    let is_explained = found.0.iter().any(Problem::explains_failure);
    let problems = found.0.into_iter();
    let mut findings = Vec::from_iter(problems.map(|it| it.finding(works, is_explained)));
    findings.sort_by_key(|it| std::cmp::Reverse(it.severity));
    findings
}

/// How far a driver gets alone, with the cause behind that where one is known.
fn alone(examination: &Examination, driver: &Driver) -> Problems {
    let (mut found, run) = (Problems::default(), &driver.run);
    let is_stub = examination.is_stub(driver);
    if driver.registration.flaw.is_some() || driver.same_as.is_some() || is_stub {
        return found;
    }
    // Beyond its missing vendor file, a driver matters only where a GPU would still go unused.
    if driver.is_registered() || driver.maker().is_some() {
        found = symptoms(examination, driver);
    }
    for symptom in &mut found.0 {
        symptom.words.notes.extend(printed(run));
        let limit = address_space(&examination.machine.limits).filter(|_| !run.is_clean());
        match cause(examination, driver) {
            Some(cause) => symptom.put_down_to(&cause),
            None => symptom.words.notes.extend(limit),
        }
    }
    for device in run.devices() {
        found.add(device_no_compiler::check(driver, device));
        found.add(device_fails::check_available(driver, device));
    }
    if found.0.is_empty() && driver.is_registered() {
        found.add(stop(examination.system(), driver));
    }
    found
}

fn stop(system: System, driver: &Driver) -> Option<Problem> {
    first!(
        driver_hang::check(system, driver),
        driver_crash::check(driver)
    )
}

fn symptoms(examination: &Examination, driver: &Driver) -> Problems {
    if let Some(problem) = unloadable::driver(examination, driver) {
        return Problems(vec![problem]);
    }
    let (mut found, run) = (Problems::default(), &driver.run);
    for alike in run.devices_by_result() {
        let devices = FailedDevices(&examination.machine, driver, &alike);
        let status = alike[0].test.status();
        let fails = device_fails::check(devices).map(Problem::from);
        found.add(fails.map(|it| Problem { status, ..it }));
        found.add(device_wrong_result::check(devices));
    }
    if run.stop.is_some() {
        found.add(stop(examination.system(), driver));
        return found;
    }
    found.add(first!(
        not_a_driver::check(driver),
        no_platform::check(examination, driver)
    ));
    for platform in &run.seen.platforms {
        found.add(first!(
            loader_too_old::check(examination, driver, platform),
            not_a_driver::check_platform(examination, driver, platform),
            no_device::check(examination, driver, platform),
        ));
    }
    found
}

/// What a workaround has proved comes before what is inferred.
fn cause(examination: &Examination, driver: &Driver) -> Option<Problem> {
    let (machine, environment) = (&examination.machine, &examination.environment);
    let (workaround, signs) = (driver.workaround.as_ref(), Signs::of(machine, driver));
    let mut cause = first!(
        address_space_limit::check_proved(&machine.limits, driver),
        cache_folder::check(environment, driver),
        variable_breaks_driver::check(environment, driver),
        gpu_kernel_module::check_rusticl(examination, driver),
        rusticl_not_enabled::check(environment, &machine.gpus, &driver.run),
        device_fails::check_linker(examination, driver),
        gpu_obstacle(examination, driver),
        library_dependency::check_delayed(examination, driver),
        device_busy::check(
            examination.system(),
            &examination.compute_modes,
            &driver.run
        ),
        address_space_limit::check_likely(&machine.limits, &signs),
        process_limit::check_likely(&machine.limits, &signs),
    )?;
    // A GPU that a variable hides is no surprise to its owner.
    let is_accident = workaround.is_none_or(|it| *it == Workaround::LiftAddressSpace);
    if is_accident && cause.class == FaultClass::Forbidden && driver.has_hardware(machine) {
        cause.class = lost_gpu(examination);
    }
    Some(cause)
}

/// What stands between a driver that loads and the GPUs that it is for, if that holds for them all.
fn gpu_obstacle(examination: &Examination, driver: &Driver) -> Option<Problem> {
    let (machine, run) = (&examination.machine, &driver.run);
    let family = driver.family().filter(|_| run.seen.opened.is_some())?;
    let is_for = |gpu: &&Gpu| match family {
        DriverFamily::Rusticl => mesa_driver(gpu).is_some() && !run.has_devices(),
        _ => driver.maker() == Some(gpu.maker),
    };
    let obstacle = |gpu: &Gpu| {
        if examination.system() == System::Windows {
            return first!(display_adapter::check(examination, gpu));
        }
        let node = || device_node::check(machine, gpu, Some(family));
        let too_old = || gpu_generation::check(examination, driver, gpu);
        // These may list a GPU that they cannot reach.
        if family.is_of_board() {
            let module = || gpu_kernel_module::check_board(examination, driver, gpu);
            return first!(
                too_old(),
                module().filter(|_| family == DriverFamily::Mali),
                gpu_firmware::check(machine, gpu),
                node(),
                driver_variant::check(driver, gpu),
                module(),
            );
        }
        if family == DriverFamily::Rusticl || run.has_devices() {
            return first!(node());
        }
        first!(
            too_old().filter(|_| gpu.maker == Maker::Nvidia),
            gpu_kernel_module::check(machine, gpu),
            gpu_kernel_module::check_version(machine, driver),
            node(),
            too_old(),
        )
    };
    let obstacles: Option<Vec<_>> = machine.gpus.iter().filter(is_for).map(obstacle).collect();
    obstacles?.into_iter().next()
}

/// What is to blame where drivers that work alone fail through the loader.
fn together(examination: &Examination, interference: &Interference) -> Option<Problem> {
    const OLDER_COPY: &str = "a process has one copy of that library, and an older one was loaded first; LD_PRELOAD can put the newer one first";
    let mut problem = first!(
        drivers_clash::check(examination, interference),
        layer_broken::check_together(&examination.layers, interference),
        loader_broken::check_together(examination, interference),
    )?;
    let (run, notes) = (&interference.run, &mut problem.words.notes);
    let refusal = run.seen.refusal.as_deref().unwrap_or_default();
    let limit = address_space(&examination.machine.limits);
    notes.extend(linker_says(examination.system(), run));
    notes.extend(refusal.contains("version `").then(|| OLDER_COPY.into()));
    notes.extend(run.seen.failure.iter().map(ToString::to_string));
    notes.extend(printed(run));
    notes.extend(limit.map(|it| format!("{it}, which may be the cause")));
    Some(problem)
}
