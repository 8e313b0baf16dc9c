//! Asks every device all the queries of a profile, in a child process.

use crate::driver::{self, Conditions, Icd, Info, Job, Loader, Platform, Reporter};
use crate::profile::Device;
use clwhy_api::CallId;
use clwhy_api::queries::CL_PLATFORM_NAME;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::{io, thread};

/// The way to a list of platforms.
#[derive(Clone, Serialize, Deserialize)]
enum Source {
    Loader,
    /// One driver's library, without the loader.
    Driver(OsString),
}

impl Source {
    fn platforms(&self) -> Result<Vec<Platform>, String> {
        let listed = match self {
            Self::Loader => {
                let opened = Loader::open(None);
                opened
                    .map_err(|error| format!("there is no usable OpenCL loader: {error}"))?
                    .platforms()
            }
            Self::Driver(name) => match driver::open_library(name, false).ok().and_then(Icd::new) {
                Some(icd) => icd.platforms(),
                // A loader passes over such a library too.
                None => Ok(Vec::new()),
            },
        };
        listed.map_err(|failure| failure.to_string())
    }
}

/// Where another process finds a device again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    source: Source,
    platform: usize,
    device: usize,
}

impl Place {
    pub fn open(&self) -> Result<driver::LiveDevice, String> {
        let gone = || "the device is no longer listed".to_owned();
        let platform = *self
            .source
            .platforms()?
            .get(self.platform)
            .ok_or_else(gone)?;
        let devices = platform.devices().map_err(|failure| failure.to_string())?;
        devices.get(self.device).copied().ok_or_else(gone)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Listing(Source);

#[derive(Serialize, Deserialize)]
pub enum Listed {
    Device(Place, Vec<(u32, Vec<u8>)>),
    EmptyPlatform(String),
    Trouble(String),
}

impl Job for Listing {
    const NAME: &'static str = "list-devices";
    type Event = Listed;

    fn run(self, reporter: &Reporter<Listed>) {
        reporter.step("loading");
        let platforms = match self.0.platforms() {
            Ok(platforms) => platforms,
            Err(trouble) => return reporter.send(Listed::Trouble(trouble)),
        };
        for (index, platform) in platforms.into_iter().enumerate() {
            let name = platform.text(CL_PLATFORM_NAME).unwrap_or_default();
            reporter.step(format!("listing the devices of {name}"));
            match platform.devices() {
                Err(failure) => reporter.send(Listed::Trouble(format!("on {name}, {failure}"))),
                Ok(devices) if devices.is_empty() => reporter.send(Listed::EmptyPlatform(name)),
                Ok(devices) => {
                    for (position, device) in devices.into_iter().enumerate() {
                        reporter.step(format!("describing a device of {name}"));
                        let place = Place {
                            source: self.0.clone(),
                            platform: index,
                            device: position,
                        };
                        reporter.send(Listed::Device(place, answers(device)));
                    }
                }
            }
        }
    }
}

/// The raw answers to those queries that a profile asks of this device.
fn answers(device: driver::LiveDevice) -> Vec<(u32, Vec<u8>)> {
    let mut answers = Vec::new();
    Device::from_answers(|query| {
        let answer = match query.call {
            CallId::clGetPlatformInfo => device.platform.info(query.code),
            _ => device.info(query.code),
        };
        answer
            .ok()
            .inspect(|bytes| answers.push((query.code, bytes.clone())))
    });
    answers
}

pub struct Found {
    pub device: Device,
    pub place: Place,
}

/// Its texts are drivers' own: make them safe to print.
#[derive(Default)]
pub struct Survey {
    pub found: Vec<Found>,
    pub empty_platforms: Vec<String>,
    pub troubles: Vec<String>,
}

/// Lists the devices as a program sees them. If a driver brings that down, each of the
/// `registered` drivers is asked alone.
pub fn survey(conditions: &Conditions, registered: fn() -> Vec<OsString>) -> io::Result<Survey> {
    let mut together = Survey::default();
    let outcome = driver::run(&Listing(Source::Loader), conditions)?;
    together.take(outcome.events);
    let Some(stop) = outcome.stop else {
        return Ok(together);
    };
    together
        .troubles
        .push(format!("a driver {stop} while {}", outcome.step));

    let libraries = registered();
    let outcomes: Vec<_> = thread::scope(|scope| {
        let ask = |name: &OsString| {
            let job = Listing(Source::Driver(name.clone()));
            scope.spawn(move || driver::run(&job, conditions))
        };
        let threads: Vec<_> = libraries.iter().map(ask).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("running a job does not panic"))
            .collect()
    });
    let mut apart = Survey::default();
    for (name, outcome) in libraries.iter().zip(outcomes) {
        let outcome = outcome?;
        apart.take(outcome.events);
        if let Some(stop) = outcome.stop {
            apart.troubles.push(format!(
                "the driver {} {stop} while {}",
                name.display(),
                outcome.step
            ));
        }
    }
    if apart.found.len() < together.found.len() {
        return Ok(together);
    }
    if apart.troubles.is_empty() {
        apart.troubles = together.troubles;
    }
    Ok(apart)
}

impl Survey {
    fn take(&mut self, events: Vec<Listed>) {
        for event in events {
            match event {
                Listed::Device(place, answers) => {
                    let mut answers = BTreeMap::from_iter(answers);
                    let device = Device::from_answers(|query| answers.remove(&query.code));
                    self.found.push(Found { device, place });
                }
                Listed::EmptyPlatform(name) => self.empty_platforms.push(name),
                Listed::Trouble(trouble) => self.troubles.push(trouble),
            }
        }
    }
}
