//! The first part of an examination: finding the loader, and the drivers and layers that it will open.

use super::{Driver, Examination};
use crate::family::DriverFamily;
use crate::libraries::{self, has_slash};
use crate::loader::{LoaderFile, LoaderKind};
use crate::system::System;
use crate::trial::Route;
use crate::vendors::{self, NamedBy, Registration, Skipped, Vendors};
use clwhy_sys::library::LOADER_NAME;
use clwhy_sys::paths::file_name;
use std::io;
use std::path::{Path, PathBuf};

impl Examination {
    pub(super) fn find_loader(&mut self, chosen: Option<&Path>) -> io::Result<()> {
        let name = chosen.unwrap_or(Path::new(LOADER_NAME));
        let mut opening = self.located(Registration::new(NamedBy::Loader, name.into()));
        opening.set_run(self.try_out(Route::Open(name.into()), Vec::new())?);
        let system = self.system();
        let read = |path: &Path| LoaderFile::read(system, path);
        if opening.run.has("clGetPlatformIDs") {
            self.loader = opening.file.as_deref().map(read);
        }
        let found = opening.file.as_deref().map(libraries::real);
        let others = self.search_path.all(LOADER_NAME).into_iter();
        self.hidden_loaders = others
            .filter(|path| {
                Some(libraries::real(path)) != found && libraries::inspect(system, path).is_ok()
            })
            .map(|path| read(&path))
            .collect();
        self.opening = opening;
        Ok(())
    }

    pub(super) fn find_drivers(&mut self) {
        let loader = self
            .loader
            .clone()
            .unwrap_or_else(|| LoaderFile::assumed(self.system()));
        self.vendors = Vendors::read(&loader, &self.environment, &self.machine);
        for registration in self.vendors.registrations.clone() {
            let mut driver = self.located(registration);
            let real = |it: &Driver| it.file.as_deref().map(libraries::real);
            if let Some(own) = real(&driver).filter(|_| driver.is_tried()) {
                let is_same = |it: &Driver| it.is_tried() && real(it).as_ref() == Some(&own);
                driver.same_as = self.drivers.iter().position(is_same);
            }
            self.drivers.push(driver);
        }
        let installed = DriverFamily::ALL.map(|family| self.unregistered(family));
        self.drivers.extend(installed.into_iter().flatten());
        let layers = vendors::layers(&loader, &self.environment, &self.machine).into_iter();
        self.layers = layers.map(|layer| self.located(layer)).collect();
    }

    /// A driver that no vendor file names, if it matters: it is for a GPU here, or there is no other.
    fn unregistered(&self, family: DriverFamily) -> Option<Driver> {
        let facts = family.facts();
        let vendors = &self.vendors;
        // A skipped entry has its own finding, but one for the 32-bit DLL says nothing of this one.
        let is_for_64_bit = |it: &&Skipped| {
            let name = file_name(&it.registration.library);
            facts
                .dlls
                .first()
                .is_some_and(|dll| dll.eq_ignore_ascii_case(&name))
        };
        let skipped = vendors.skipped.iter().filter(is_for_64_bit);
        let mut named = (vendors.registrations.iter().chain(&vendors.overridden))
            .chain(&vendors.foreign)
            .chain(&vendors.unreached)
            .chain(&vendors.passed_over)
            .chain(skipped.map(|it| &it.registration));
        let is_its = |it: &Registration| {
            let file = self
                .search_path
                .locate(it.meant())
                .map(|it| libraries::real(&it));
            it.family()
                .or_else(|| DriverFamily::of(&file?).filter(|it| it.is_of_board()))
                == Some(family)
        };
        let matters = match facts.maker {
            Some(maker) => self.machine.has_gpu_of(maker),
            None => named.clone().next().is_none() && self.loader_kind() != LoaderKind::Driver,
        };
        if !matters || self.opening.behind == Some(family) || named.any(is_its) {
            return None;
        }
        let within = |folder: &&str| Path::new(folder).join(facts.library);
        let library = match self.search_path.locate(Path::new(facts.library)) {
            _ if self.system() == System::Windows => {
                self.search_path.locate(Path::new(facts.dlls.first()?))?
            }
            Some(_) => facts.library.into(),
            None if family.is_of_board() => self.search_path.any_of(family)?,
            None => (facts.folders.iter().map(within))
                .find_map(|path| self.search_path.all(path).pop())?,
        };
        Some(self.located(Registration::new(NamedBy::Nothing, library)))
    }

    fn located(&self, registration: Registration) -> Driver {
        let library = &registration.library;
        let searched = self.search_path.locate(library);
        Driver {
            file: searched.or_else(|| self.beside_loader(library)),
            registration,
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
