//! Walks the chain from loader to kernel, and records what happens at each link.
//!
//! Each driver is first listed alone, while the loader lists them all. Each platform's devices
//! then work through the loader, side by side, as in a program. A healthy machine stops there,
//! after one build's time. Whatever failed is tried again alone, then with a remedy, then in pairs.

use super::Circumstances;
use super::environment::Environment;
use super::family::Family;
use super::libraries::SearchPath;
use super::loader::{LoaderFile, Make};
use super::machine::Machine;
use super::remedy::{self, Remedy};
use super::rivals::{self, Rival};
use super::run::{Identity, Run, SeenDevice, SeenPlatform, each};
use super::together::{self, Interference};
use super::trial::{ComputeMode, ComputeModes, Route, Trial};
use super::vendors::{Registration, Source, Vendors};
use clwhy_device::driver::{self, Conditions, Stop};
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A cached kernel would hide a broken compiler, and ours should not stay in the user's cache.
const NO_CACHES: [(&str, &str); 4] = [
    ("POCL_KERNEL_CACHE", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("NEO_CACHE_PERSISTENT", "0"),
];

#[derive(Debug, Default)]
pub struct Examination {
    pub(super) machine: Machine,
    pub(super) environment: Environment,
    pub(super) search_path: SearchPath,
    pub(super) conditions: Conditions,
    /// The attempt to open the loader.
    pub(super) opening: Driver,
    pub(super) loader: Option<LoaderFile>,
    pub(super) hidden_loaders: Vec<LoaderFile>,
    pub(super) vendors: Vendors,
    /// Those that are registered, then those that are only installed.
    pub(super) drivers: Vec<Driver>,
    pub(super) layers: Vec<Driver>,
    pub(super) interference: Vec<Interference>,
    pub(super) compute_modes: Vec<ComputeMode>,
}

/// A library and how it fared alone.
#[derive(Clone, Debug, Default)]
pub struct Driver {
    pub registration: Registration,
    pub file: Option<PathBuf>,
    pub run: Run,
    /// The earlier driver that is the same file.
    pub same_as: Option<usize>,
    /// A change under which it did better.
    pub cure: Option<Remedy>,
    pub rivals: Vec<Rival>,
}

impl Driver {
    pub fn family(&self) -> Option<Family> {
        Family::of(self.registration.meant())
    }

    pub fn is_registered(&self) -> bool {
        self.registration.source != Source::Nothing
    }

    /// Whether it is tried in its own right.
    pub fn is_tried(&self) -> bool {
        let by_loader = self.registration.source == Source::Loader;
        self.registration.flaw.is_none() && self.same_as.is_none() && !by_loader
    }
}

impl Examination {
    /// An error means that no child process could be started.
    pub fn make(circumstances: &Circumstances, time_limit: Duration) -> io::Result<Self> {
        let environment: Environment = match &circumstances.environment {
            Some(pairs) => pairs.iter().cloned().collect(),
            None => std::env::vars_os().collect(),
        };
        let mut machine = Machine::read(Path::new("/"));
        if let Some(limit) = circumstances.address_space_limit {
            machine.limits.address_space = Some(limit).filter(|&limit| limit != u64::MAX);
        }
        let conditions = Conditions {
            time_limit,
            environment: Some(environment.pairs()),
            changes: NO_CACHES
                .map(|(name, value)| (name.into(), Some(value.into())))
                .into(),
            address_space_limit: circumstances.address_space_limit,
        };
        let mut this = Self {
            search_path: SearchPath::read(&environment),
            machine,
            environment,
            conditions,
            ..Self::default()
        };
        this.find_loader(circumstances.loader.as_deref())?;
        this.find_drivers();
        let listing = this.list()?;
        let through_loader = this.exercise(listing)?;
        let cures = each(&this.drivers, |driver| remedy::find(&this, driver))?;
        (this.drivers.iter_mut().zip(cures)).for_each(|(driver, cure)| driver.cure = cure);
        for index in 0..this.drivers.len() {
            let rivals = rivals::find(&this, &this.drivers[index], &circumstances.libraries)?;
            this.drivers[index].rivals = rivals;
        }
        this.interference = together::investigate(&this, &through_loader)?;
        let fails = |d: &Driver| d.family() == Some(Family::Nvidia) && !d.run.is_clean();
        if this.drivers.iter().any(fails) {
            this.compute_modes = driver::run(&ComputeModes, &this.conditions)?.events;
        }
        Ok(this)
    }

    /// Lists each driver alone, and returns what the loader lists.
    fn list(&mut self) -> io::Result<Option<Run>> {
        let drivers = self
            .drivers
            .iter()
            .map(|d| d.is_tried().then(|| self.direct(&[d])));
        let layers = self
            .layers
            .iter()
            .map(|l| Some(Route::Open(l.registration.library.clone().into())));
        let routes: Vec<_> = drivers
            .chain(layers)
            .chain([self.through_loader()])
            .collect();
        let list = |route: &Option<Route>| {
            route
                .clone()
                .map(|r| self.try_out(r, Vec::new()))
                .transpose()
        };
        let mut runs = each(&routes, list)?;
        let listing = runs.pop().flatten();
        for (driver, run) in self.drivers.iter_mut().chain(&mut self.layers).zip(runs) {
            driver.run = run.unwrap_or_default();
            driver.file = driver
                .run
                .seen
                .opened
                .clone()
                .map(PathBuf::from)
                .or(driver.file.take());
        }
        if let Some(listing) = &listing {
            self.adopt_strangers(listing);
        }
        Ok(listing)
    }

    /// Records, as a driver, the platforms that the loader has from no source that is known here.
    fn adopt_strangers(&mut self, listing: &Run) {
        let known = self
            .drivers
            .iter()
            .flat_map(|driver| &driver.run.seen.platforms);
        let known: Vec<_> = known.map(|platform| &platform.identity).collect();
        let mut run = listing.clone();
        run.seen
            .platforms
            .retain(|platform| !known.contains(&&platform.identity));
        if self.make_of_loader() == Make::Driver
            || (run.seen.listed && !run.seen.platforms.is_empty())
        {
            self.drivers.push(Driver {
                run,
                ..self.opening.clone()
            });
        }
    }

    /// Puts every device to work, and returns the runs that went through the loader.
    fn exercise(&mut self, listing: Option<Run>) -> io::Result<Vec<Run>> {
        let whole = listing.iter().filter(|listing| listing.seen.listed);
        let platforms: BTreeSet<_> = whole.flat_map(Run::stocked).cloned().collect();
        let trials: Vec<_> = self
            .through_loader()
            .into_iter()
            .flat_map(|route| {
                platforms
                    .iter()
                    .map(move |platform| (route.clone(), platform))
            })
            .collect();
        let mut runs = each(&trials, |(route, platform)| {
            self.try_out(route.clone(), vec![(*platform).clone()])
        })?;
        let results: Vec<_> = platforms.iter().zip(&runs).collect();
        let alone = each(&self.drivers, |driver| self.settle(driver, &results))?;
        (self.drivers.iter_mut().zip(alone)).for_each(|(driver, run)| driver.run = run);
        runs.splice(0..0, listing);
        Ok(runs)
    }

    /// How a driver's devices fare: as they did through the loader, unless that leaves a doubt.
    fn settle(&self, driver: &Driver, results: &[(&Identity, &Run)]) -> io::Result<Run> {
        let mut run = driver.run.clone();
        let own: Vec<_> = driver.run.stocked().cloned().collect();
        if own.is_empty() || !run.seen.listed {
            return Ok(run);
        }
        let result =
            |platform: &Identity| results.iter().find(|(p, _)| *p == platform).map(|r| r.1);
        let has_company = self.drivers.len() + self.layers.len() > 1;
        // A hang is not worth waiting for twice, where there is nothing else to blame.
        let is_telling =
            |run: &Run| run.is_clean() || (!has_company && matches!(run.stop, Some(Stop::Hang(_))));
        if driver.is_tried()
            && !own
                .iter()
                .all(|platform| result(platform).is_some_and(is_telling))
        {
            return self.try_out(self.direct(&[driver]), own);
        }
        for platform in &mut run.seen.platforms {
            let Some(through) = result(&platform.identity) else {
                continue;
            };
            if let Some(same) = through
                .seen
                .platforms
                .iter()
                .find(|p| p.identity == platform.identity)
            {
                (platform.devices.iter_mut().zip(&same.devices))
                    .for_each(|(d, s)| d.test = s.test.clone());
            }
            if !through.is_clean() || (!has_company && through.stop_at_exit.is_some()) {
                (run.stop, run.stop_at_exit) = (through.stop, through.stop_at_exit);
                (run.step, run.printed) = (through.step.clone(), through.printed.clone());
            }
        }
        Ok(run)
    }

    pub(super) fn try_out(&self, route: Route, exercise: Vec<Identity>) -> io::Result<Run> {
        Run::of(&Trial { route, exercise }, &self.conditions)
    }

    pub(super) fn direct(&self, drivers: &[&Driver]) -> Route {
        let name = |driver: &&Driver| {
            let library = &driver.registration.library;
            self.beside_loader(library)
                .unwrap_or_else(|| library.clone())
                .into()
        };
        Route::Direct {
            libraries: drivers.iter().map(name).collect(),
            eagerly: self.make_of_loader() == Make::Khronos,
        }
    }

    pub(super) fn through_loader(&self) -> Option<Route> {
        self.loader
            .as_ref()
            .map(|loader| Route::Loader(loader.path.clone().into()))
    }

    pub(super) fn make_of_loader(&self) -> Make {
        self.loader
            .as_ref()
            .map(|loader| loader.make)
            .unwrap_or_default()
    }

    /// What a platform lacks for this loader to list it.
    pub(super) fn lack(&self, driver: &Driver, platform: &SeenPlatform) -> Option<&'static str> {
        let strict = self.make_of_loader() == Make::OclIcd
            && self
                .environment
                .filled("OCL_ICD_ASSUME_ICD_EXTENSION")
                .is_none();
        match () {
            () if driver.registration.source == Source::Loader => None,
            () if strict && !driver.run.has("clGetPlatformInfo") => {
                Some("an exported clGetPlatformInfo")
            }
            () if strict && !platform.has_icd_extension => Some("cl_khr_icd among its extensions"),
            () if !platform.has_icd_suffix => Some("an answer to CL_PLATFORM_ICD_SUFFIX_KHR"),
            () => None,
        }
    }

    /// The devices of registered drivers that a loader would list.
    pub(super) fn devices(&self) -> impl Iterator<Item = &SeenDevice> {
        let registered = self.drivers.iter().filter(|driver| driver.is_registered());
        registered.flat_map(move |driver| {
            let platforms = driver.run.seen.platforms.iter();
            let listed = platforms.filter(move |platform| self.lack(driver, platform).is_none());
            listed.flat_map(|platform| &platform.devices)
        })
    }

    pub(super) fn has_working_gpu(&self) -> bool {
        self.devices()
            .any(|device| device.is_gpu() && device.test.is_good())
    }

    pub(super) fn working_devices(&self) -> usize {
        self.devices()
            .filter(|device| device.test.is_good())
            .count()
    }
}
