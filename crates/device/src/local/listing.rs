//! Asks every device all the queries of a profile, in a child process.

use crate::driver::{self, Conditions, Icd, Info, Job, Loader, Platform, Reporter};
use crate::profile::Device;
use clwhy_api::CallId;
use clwhy_api::queries::CL_PLATFORM_NAME;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;

/// The way to a list of platforms.
#[derive(Clone, Serialize, Deserialize)]
enum PlatformSource {
    Loader,
    /// One driver's library, without the loader.
    Driver(OsString),
}

impl PlatformSource {
    fn platforms(&self) -> Result<Vec<Platform>, String> {
        let listed = match self {
            Self::Loader => Loader::open(None)
                .map_err(|error| format!("there is no usable OpenCL loader: {error}"))?
                .platforms(),
            Self::Driver(name) => match driver::open_library(name, false).ok().and_then(Icd::new) {
                Some(icd) => (icd.platforms()).map(|all| all.into_iter().map(|it| it.0).collect()),
                // A loader passes over such a library too.
                None => Ok(Vec::new()),
            },
        };
        listed.map_err(|failure| failure.to_string())
    }
}

/// Where another process finds a device again.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeviceLocator {
    source: PlatformSource,
    platform: usize,
    device: usize,
}

impl DeviceLocator {
    pub fn open(&self) -> Result<driver::LiveDevice, String> {
        const GONE: &str = "the device is no longer listed";
        let platforms = self.source.platforms()?;
        let devices = platforms.get(self.platform).ok_or(GONE)?.devices();
        let devices = devices.map_err(|failure| failure.to_string())?;
        Ok(*devices.get(self.device).ok_or(GONE)?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Listing(PlatformSource);

#[derive(Serialize, Deserialize)]
pub enum ListEvent {
    Device(DeviceLocator, BTreeMap<u32, Vec<u8>>),
    EmptyPlatform(String),
    Trouble(String),
}

impl Job for Listing {
    const NAME: &'static str = "list-devices";
    type Event = ListEvent;

    fn run(self, reporter: &Reporter<ListEvent>) {
        reporter.step("loading");
        let platforms = match self.0.platforms() {
            Ok(platforms) => platforms,
            Err(trouble) => return reporter.send(ListEvent::Trouble(trouble)),
        };
        for (index, platform) in platforms.into_iter().enumerate() {
            let name = platform.text(CL_PLATFORM_NAME).unwrap_or_default();
            reporter.step(format!("listing the devices of {name}"));
            match platform.devices() {
                Err(failure) => reporter.send(ListEvent::Trouble(format!("on {name}, {failure}"))),
                Ok(devices) if devices.is_empty() => reporter.send(ListEvent::EmptyPlatform(name)),
                Ok(devices) => {
                    for (position, device) in devices.into_iter().enumerate() {
                        reporter.step(format!("describing a device of {name}"));
                        let locator = DeviceLocator {
                            source: self.0.clone(),
                            platform: index,
                            device: position,
                        };
                        reporter.send(ListEvent::Device(locator, answers(device)));
                    }
                }
            }
        }
    }
}

/// The raw answers to those queries that a profile asks of this device.
fn answers(device: driver::LiveDevice) -> BTreeMap<u32, Vec<u8>> {
    let mut answers = BTreeMap::new();
    Device::from_answers(|query| {
        let answer = match query.call {
            CallId::clGetPlatformInfo => device.platform.info(query.code),
            _ => device.info(query.code),
        };
        answers.insert(query.code, answer.clone().ok()?);
        answer.ok()
    });
    answers
}

pub struct LocalDevice {
    pub device: Device,
    pub locator: DeviceLocator,
}

/// Its texts are drivers' own: make them safe to print.
#[derive(Default)]
pub struct DeviceList {
    pub found: Vec<LocalDevice>,
    pub empty_platforms: Vec<String>,
    pub troubles: Vec<String>,
}

/// Lists the devices as a program sees them. If a driver brings that down, each of the
/// `registered` drivers is asked alone.
pub fn survey(
    conditions: &Conditions,
    registered: fn() -> Vec<OsString>,
) -> io::Result<DeviceList> {
    let mut together = DeviceList::default();
    let outcome = driver::run(&Listing(PlatformSource::Loader), conditions)?;
    together.take(outcome.events);
    let Some(stop) = outcome.stop else {
        return Ok(together);
    };
    let trouble = format!("a driver {stop} while {}", outcome.step);
    together.troubles.push(trouble);

    let libraries = registered();
    let job = |name: &OsString| Listing(PlatformSource::Driver(name.clone()));
    let outcomes = driver::each(&libraries, |name| driver::run(&job(name), conditions))?;
    let mut apart = DeviceList::default();
    for (name, outcome) in libraries.iter().zip(outcomes) {
        apart.take(outcome.events);
        let (name, step) = (name.display(), outcome.step);
        let trouble = |stop| format!("the driver {name} {stop} while {step}");
        apart.troubles.extend(outcome.stop.map(trouble));
    }
    if apart.found.len() < together.found.len() {
        return Ok(together);
    }
    if apart.troubles.is_empty() {
        apart.troubles = together.troubles;
    }
    Ok(apart)
}

impl DeviceList {
    fn take(&mut self, events: Vec<ListEvent>) {
        for event in events {
            match event {
                ListEvent::Device(locator, mut answers) => {
                    let device = Device::from_answers(|query| answers.remove(&query.code));
                    self.found.push(LocalDevice { device, locator });
                }
                ListEvent::EmptyPlatform(name) => self.empty_platforms.push(name),
                ListEvent::Trouble(trouble) => self.troubles.push(trouble),
            }
        }
    }
}
