//! The first part of an examination: finding the loader, and the drivers and layers that it will open.

use super::examination::{Driver, Examination};
use super::family::Family;
use super::libraries::{self, has_slash};
use super::loader::{LoaderFile, Make};
use super::trial::Route;
use super::vendors::{self, Registration, Source, Vendors};
use clwhy_device::driver::LOADER_NAME;
use std::io;
use std::path::{Path, PathBuf};

impl Examination {
    pub(super) fn find_loader(&mut self, chosen: Option<&Path>) -> io::Result<()> {
        let name = chosen.unwrap_or(Path::new(LOADER_NAME));
        let mut opening = self.located(Registration::new(Source::Loader, name.into()));
        opening.run = self.try_out(Route::Open(name.into()), Vec::new())?;
        opening.file = opening
            .run
            .seen
            .opened
            .clone()
            .map(PathBuf::from)
            .or(opening.file);
        let usable = opening
            .file
            .as_deref()
            .filter(|_| opening.run.has("clGetPlatformIDs"));
        self.loader = usable.map(LoaderFile::read);
        let found = opening.file.as_deref().map(libraries::real);
        let others = self.search_path.all(LOADER_NAME).into_iter();
        self.hidden_loaders = others
            .filter(|path| Some(libraries::real(path)) != found && libraries::inspect(path).is_ok())
            .map(|path| LoaderFile::read(&path))
            .collect();
        self.opening = opening;
        Ok(())
    }

    pub(super) fn find_drivers(&mut self) {
        let loader = self.loader.clone().unwrap_or_else(LoaderFile::assumed);
        self.vendors = Vendors::read(&loader, &self.environment);
        for registration in self.vendors.registrations.clone() {
            let mut driver = self.located(registration);
            let real = |d: &Driver| {
                d.file
                    .as_deref()
                    .filter(|_| d.is_tried())
                    .map(libraries::real)
            };
            let own = real(&driver);
            driver.same_as = self
                .drivers
                .iter()
                .position(|d| own.is_some() && real(d) == own);
            self.drivers.push(driver);
        }
        let installed = Family::ALL
            .into_iter()
            .filter_map(|family| self.unregistered(family));
        let installed: Vec<_> = installed.collect();
        self.drivers.extend(installed);
        let layers = vendors::layers(&loader, &self.environment).into_iter();
        self.layers = layers.map(|layer| self.located(layer)).collect();
    }

    /// A driver that no vendor file names, if it matters: it is for a GPU here, or there is no other.
    fn unregistered(&self, family: Family) -> Option<Driver> {
        let traits = family.traits();
        let vendors = &self.vendors;
        let mut named = (vendors.registrations.iter().chain(&vendors.overridden))
            .chain(&vendors.foreign)
            .chain(&vendors.unreached)
            .chain(&vendors.passed_over);
        let matters = match traits.maker {
            Some(maker) => self.machine.gpus.iter().any(|gpu| gpu.maker == maker),
            None => named.clone().next().is_none() && self.make_of_loader() != Make::Driver,
        };
        if !matters || named.any(|registration| Family::of(registration.meant()) == Some(family)) {
            return None;
        }
        let within = |folder: &&str| Path::new(folder).join(traits.library);
        let library = match self.search_path.locate(Path::new(traits.library)) {
            Some(_) => traits.library.into(),
            None => (traits.folders.iter().map(within))
                .find_map(|path| self.search_path.all(path).pop())?,
        };
        Some(self.located(Registration::new(Source::Nothing, library)))
    }

    fn located(&self, registration: Registration) -> Driver {
        let library = &registration.library;
        let file = self
            .search_path
            .locate(library)
            .or_else(|| self.beside_loader(library));
        Driver {
            registration,
            file,
            ..Driver::default()
        }
    }

    /// A loader's own search path serves the bare names that it opens.
    pub(super) fn beside_loader(&self, library: &Path) -> Option<PathBuf> {
        let folders = self.loader.iter().flat_map(|loader| &loader.run_path);
        let mut paths = folders.map(|folder| folder.join(library));
        paths.find(|path| !has_slash(library) && path.is_file())
    }
}
