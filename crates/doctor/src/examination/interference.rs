//! Finds what is to blame when drivers do worse through the loader than each did alone.

use super::{Driver, Examination};
use crate::libraries::Defect;
use crate::trial::{DriverTrial, PlatformKey, Test, TrialRun};
use crate::vendors::{FileFlaw, NamedBy};
use clwhy_device::driver::each;
use itertools::Itertools;
use std::io;

#[derive(Debug)]
pub enum Culprit {
    /// Indexes of drivers, in the order of loading.
    Drivers(Vec<usize>),
    /// The last of these drivers fails with each of the others.
    LastDriver(Vec<usize>),
    /// Indexes of layers.
    Layers(Vec<usize>),
    Loader,
}

#[derive(Debug)]
pub struct Interference {
    pub culprit: Culprit,
    pub run: TrialRun,
    pub shortfall: Shortfall,
}

#[derive(Debug)]
pub enum Shortfall {
    Stopped,
    /// The platform of this name, or its devices, went missing.
    Lost(String),
    /// The test of the device of this name.
    Failed(String, Test),
}

/// What a set of drivers did alone.
struct Expectation {
    /// Each platform that a loader would list, with its number of devices.
    platforms: Vec<(PlatformKey, usize)>,
    working: Vec<PlatformKey>,
}

impl Expectation {
    fn of(examination: &Examination, drivers: &[&Driver]) -> Self {
        let (mut platforms, mut working, mut failing) = (Vec::new(), Vec::new(), Vec::new());
        for driver in drivers {
            let listed = driver.run.seen.platforms.iter();
            for platform in listed.filter(|p| examination.lack(driver, p).is_none()) {
                platforms.push((platform.identity.clone(), platform.devices.len()));
            }
            let own = driver.run.platforms_with_devices().cloned();
            match driver.run.is_clean() {
                true => working.extend(own),
                false => failing.extend(own),
            }
        }
        working.retain(|platform| !failing.contains(platform));
        Self { platforms, working }
    }

    fn broken_by(&self, run: &TrialRun) -> Option<Shortfall> {
        let seen = &run.seen;
        let platforms = seen.platforms.iter();
        let working = platforms.filter(|it| self.working.contains(&it.identity));
        let devices = working.flat_map(|it| &it.devices);
        let mut tried = devices.filter(|it| it.test != Test::Untried);
        match tried.find(|device| !device.test.is_good()) {
            Some(it) if it.test == Test::Begun => return Some(Shortfall::Stopped),
            Some(it) => return Some(Shortfall::Failed(it.name.clone(), it.test.clone())),
            None if run.stop.is_some() && !seen.listed => return Some(Shortfall::Stopped),
            None => {}
        }
        // A layer may rename what it passes on.
        let devices: usize = self.platforms.iter().map(|(_, devices)| devices).sum();
        if run.devices().count() >= devices {
            return None;
        }
        let is_lost = |(identity, devices): &&(PlatformKey, usize)| {
            let mut same = seen.platforms.iter().filter(|it| it.identity == *identity);
            *devices > 0 && same.all(|it| it.devices.len() < *devices)
        };
        let (lost, _) = self.platforms.iter().find(is_lost)?;
        Some(Shortfall::Lost(lost.name.clone()))
    }
}

pub fn investigate(
    examination: &Examination,
    through_loader: &[TrialRun],
) -> io::Result<Vec<Interference>> {
    let drivers = examination.drivers.iter().enumerate();
    let loaded = drivers.filter(|(_, driver)| driver.is_tried() && driver.is_registered());
    let (sound, fatal): (Vec<_>, Vec<_>) = loaded.partition(|(_, driver)| driver.run.seen.listed);
    let opened = sound.iter().filter(|(_, it)| it.run.seen.opened.is_some());
    let indexes = Vec::from_iter(opened.map(|(index, _)| *index));
    let expected = Expectation::of(examination, &examination.pick(&indexes));
    let broken = |run: &TrialRun| Some((run.clone(), expected.broken_by(run)?));
    let trouble = through_loader.iter().find_map(broken);
    if trouble.is_none() && !through_loader.is_empty() {
        return Ok(Vec::new());
    }

    let clashes = clashes(examination, &indexes)?;
    let stops = |it: &Driver| it.run.stop.is_some();
    // A loader waits for ever on a vendor file that is a pipe.
    let is_pipe = |it: &Driver| it.registration.flaw == Some(FileFlaw::File(Defect::Special));
    let explains = |it: &Driver| is_pipe(it) || !it.is_tried() && stops(it);
    let is_explained = !clashes.is_empty()
        || !fatal.is_empty()
        || examination.layers.iter().any(stops)
        || examination.drivers.iter().any(explains);
    let Some((run, shortfall)) = trouble.filter(|_| !is_explained) else {
        return Ok(clashes);
    };
    let culprit = layers(examination, &expected)?.map_or(Culprit::Loader, Culprit::Layers);
    Ok(vec![Interference {
        culprit,
        run,
        shortfall,
    }])
}

/// The pairs that fail together, or the whole set if only that does.
fn clashes(examination: &Examination, all: &[usize]) -> io::Result<Vec<Interference>> {
    let try_in_order = |order: &Vec<usize>| {
        let drivers = examination.pick(order);
        let expected = Expectation::of(examination, &drivers);
        let run = examination.try_out(examination.direct(&drivers), expected.working.clone())?;
        let culprit = Culprit::Drivers(order.clone());
        Ok(expected.broken_by(&run).map(|shortfall| Interference {
            culprit,
            run,
            shortfall,
        }))
    };
    // A loader takes a folder's files in no set order, and the order can decide a clash.
    let try_both_ways = |set: &Vec<usize>| match try_in_order(set)? {
        None => try_in_order(&set.iter().rev().copied().collect()),
        found => Ok(found),
    };
    if all.len() < 2 {
        return Ok(Vec::new());
    }
    let whole = try_both_ways(&all.to_vec())?;
    if whole.is_none() || all.len() == 2 {
        return Ok(whole.into_iter().collect());
    }
    let pairs = all.iter().copied().combinations(2).collect_vec();
    let found: Vec<_> = each(&pairs, try_both_ways)?.into_iter().flatten().collect();
    match found.is_empty() {
        true => Ok(whole.into_iter().collect()),
        false => Ok(merged(found)),
    }
}

/// Pairs that all have one driver in common are one fault.
fn merged(mut pairs: Vec<Interference>) -> Vec<Interference> {
    let members = pairs.iter().flat_map(|pair| match &pair.culprit {
        Culprit::Drivers(members) => members.clone(),
        _ => Vec::new(),
    });
    let mut others: Vec<_> = members.collect();
    let in_all =
        |driver: &&usize| others.iter().filter(|other| other == driver).count() == pairs.len();
    if let Some(&driver) = others.iter().find(in_all).filter(|_| pairs.len() > 1) {
        others.retain(|&other| other != driver);
        others.push(driver);
        pairs.truncate(1);
        pairs[0].culprit = Culprit::LastDriver(others);
    }
    pairs
}

/// The layers to blame, if all is well without any.
fn layers(examination: &Examination, expected: &Expectation) -> io::Result<Option<Vec<usize>>> {
    let all: Vec<_> = (0..examination.layers.len()).collect();
    let Some(route) = examination.through_loader().filter(|_| !all.is_empty()) else {
        return Ok(None);
    };
    let trial = DriverTrial {
        route,
        exercise: expected.working.clone(),
    };
    let fails_with = |layer: Option<&Driver>| {
        let mut conditions = examination.conditions.clone();
        let value = layer.map(|layer| layer.registration.library.clone().into());
        conditions.changes.extend([
            ("OPENCL_LAYERS".into(), value),
            ("OPENCL_LAYER_PATH".into(), Some("/dev/null".into())),
        ]);
        TrialRun::of(&trial, &conditions).map(|run| expected.broken_by(&run).is_some())
    };
    if fails_with(None)? {
        // No trial can do without the registry's layers, so they remain the suspects.
        let is_suspect = |index: &usize| {
            let layer = &examination.layers[*index];
            matches!(layer.registration.named_by, NamedBy::Key(_))
                && layer.run.has("clGetLayerInfo")
        };
        let suspects = Vec::from_iter(all.into_iter().filter(is_suspect));
        return Ok(Some(suspects).filter(|it| !it.is_empty()));
    }
    if all.len() == 1 {
        return Ok(Some(all));
    }
    let failures = each(&examination.layers, |layer| fails_with(Some(layer)))?;
    let guilty = failures.iter().position(|&fails| fails);
    Ok(Some(guilty.map_or(all, |index| vec![index])))
}
