//! Finds what is to blame when drivers do worse through the loader than each did alone.

use super::examination::{Driver, Examination};
use super::libraries::Defect;
use super::run::{Identity, Run, Test, each};
use super::trial::Trial;
use super::vendors::Flaw;
use std::io;

#[derive(Debug)]
pub enum Culprit {
    /// Indexes of drivers, in the order of loading.
    Drivers(Vec<usize>),
    /// One driver that fails with each of several others.
    OneDriver {
        driver: usize,
        others: Vec<usize>,
    },
    /// Indexes of layers.
    Layers(Vec<usize>),
    Loader,
}

#[derive(Debug)]
pub struct Interference {
    pub culprit: Culprit,
    pub run: Run,
    pub shortfall: Shortfall,
}

#[derive(Debug)]
pub enum Shortfall {
    Stopped,
    /// This platform, or its devices, went missing.
    Lost(Identity),
    /// The test of the device of this name.
    Failed(String, Test),
}

/// What a set of drivers did alone.
struct Promise {
    /// Each platform that a loader would list, with its number of devices.
    platforms: Vec<(Identity, usize)>,
    working: Vec<Identity>,
}

impl Promise {
    fn of(examination: &Examination, drivers: &[&Driver]) -> Self {
        let (mut platforms, mut working, mut failing) = (Vec::new(), Vec::new(), Vec::new());
        for driver in drivers {
            let listed = driver.run.seen.platforms.iter();
            for platform in listed.filter(|p| examination.lack(driver, p).is_none()) {
                platforms.push((platform.identity.clone(), platform.devices.len()));
            }
            let list = if driver.run.is_clean() {
                &mut working
            } else {
                &mut failing
            };
            list.extend(driver.run.stocked().cloned());
        }
        working.retain(|platform| !failing.contains(platform));
        Self { platforms, working }
    }

    fn broken_by(&self, run: &Run) -> Option<Shortfall> {
        let seen = &run.seen;
        let promised = seen
            .platforms
            .iter()
            .filter(|p| self.working.contains(&p.identity));
        let mut tried = promised
            .flat_map(|p| &p.devices)
            .filter(|d| d.test != Test::Untried);
        match tried.find(|device| !device.test.is_good()) {
            Some(device) if device.test == Test::Begun => return Some(Shortfall::Stopped),
            Some(device) => {
                return Some(Shortfall::Failed(device.name.clone(), device.test.clone()));
            }
            None if run.stop.is_some() && !seen.listed => return Some(Shortfall::Stopped),
            None => {}
        }
        // A layer may rename what it passes on.
        let devices: usize = self.platforms.iter().map(|(_, devices)| devices).sum();
        if run.devices().count() >= devices {
            return None;
        }
        let is_kept = |identity: &Identity, devices: usize| {
            let mut same = seen.platforms.iter().filter(|p| p.identity == *identity);
            devices == 0 || same.any(|platform| platform.devices.len() >= devices)
        };
        let lost = self
            .platforms
            .iter()
            .find(|(identity, devices)| !is_kept(identity, *devices));
        lost.map(|(identity, _)| Shortfall::Lost(identity.clone()))
    }
}

pub fn investigate(
    examination: &Examination,
    through_loader: &[Run],
) -> io::Result<Vec<Interference>> {
    let drivers = examination.drivers.iter().enumerate();
    let loaded = drivers.filter(|(_, driver)| driver.is_tried() && driver.is_registered());
    let (sound, fatal): (Vec<_>, Vec<_>) = loaded.partition(|(_, driver)| driver.run.seen.listed);
    let sound = sound
        .into_iter()
        .filter(|(_, driver)| driver.run.seen.opened.is_some());
    let (indexes, sound): (Vec<_>, Vec<_>) = sound.unzip();
    let promise = Promise::of(examination, &sound);
    let trouble = through_loader
        .iter()
        .find_map(|run| Some((run.clone(), promise.broken_by(run)?)));
    if trouble.is_none() && !through_loader.is_empty() {
        return Ok(Vec::new());
    }

    let clashes = clashes(examination, &indexes)?;
    let layer_is_fatal = examination
        .layers
        .iter()
        .any(|layer| layer.run.stop.is_some());
    // A loader waits for ever on a vendor file that is a pipe.
    let is_pipe = |driver: &Driver| driver.registration.flaw == Some(Flaw::File(Defect::Special));
    let is_explained = !clashes.is_empty()
        || !fatal.is_empty()
        || layer_is_fatal
        || examination.drivers.iter().any(is_pipe);
    let by_loader_alone = examination
        .drivers
        .iter()
        .any(|d| !d.is_tried() && d.run.stop.is_some());
    let Some((run, shortfall)) = trouble.filter(|_| !is_explained && !by_loader_alone) else {
        return Ok(clashes);
    };
    let culprit = layers(examination, &promise)?.map_or(Culprit::Loader, Culprit::Layers);
    Ok(vec![Interference {
        culprit,
        run,
        shortfall,
    }])
}

/// The pairs that fail together, or the whole set if only that does.
fn clashes(examination: &Examination, all: &[usize]) -> io::Result<Vec<Interference>> {
    let try_in_order = |order: &Vec<usize>| {
        let drivers: Vec<_> = order
            .iter()
            .map(|&index| &examination.drivers[index])
            .collect();
        let promise = Promise::of(examination, &drivers);
        let run = examination.try_out(examination.direct(&drivers), promise.working.clone())?;
        let culprit = Culprit::Drivers(order.clone());
        Ok(promise.broken_by(&run).map(|shortfall| Interference {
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
    let whole = if all.len() < 2 {
        None
    } else {
        try_both_ways(&all.to_vec())?
    };
    if whole.is_none() || all.len() == 2 {
        return Ok(whole.into_iter().collect());
    }
    let later = |(at, &first): (usize, &usize)| {
        all[at + 1..].iter().map(move |&second| vec![first, second])
    };
    let pairs: Vec<_> = all.iter().enumerate().flat_map(later).collect();
    let found: Vec<_> = each(&pairs, try_both_ways)?.into_iter().flatten().collect();
    Ok(if found.is_empty() {
        whole.into_iter().collect()
    } else {
        merged(found)
    })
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
        pairs.truncate(1);
        pairs[0].culprit = Culprit::OneDriver { driver, others };
    }
    pairs
}

/// The layers to blame, if all is well without any.
fn layers(examination: &Examination, promise: &Promise) -> io::Result<Option<Vec<usize>>> {
    let all: Vec<_> = (0..examination.layers.len()).collect();
    let Some(route) = examination.through_loader().filter(|_| !all.is_empty()) else {
        return Ok(None);
    };
    let trial = Trial {
        route,
        exercise: promise.working.clone(),
    };
    let fails_with = |layer: Option<&Driver>| {
        let mut conditions = examination.conditions.clone();
        let value = layer.map(|layer| layer.registration.library.clone().into());
        conditions.changes.push(("OPENCL_LAYERS".into(), value));
        conditions
            .changes
            .push(("OPENCL_LAYER_PATH".into(), Some("/dev/null".into())));
        Ok(promise.broken_by(&Run::of(&trial, &conditions)?).is_some())
    };
    if fails_with(None)? {
        return Ok(None);
    }
    if all.len() == 1 {
        return Ok(Some(all));
    }
    let failures = each(&examination.layers, |layer| fails_with(Some(layer)))?;
    let guilty = failures.iter().position(|&fails| fails);
    Ok(Some(guilty.map_or(all, |index| vec![index])))
}
