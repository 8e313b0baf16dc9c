use super::prelude::*;

page! {
    /// A driver does not start beside another copy of a library that it needs.
    ///
    /// A process holds one library of each name, and the program's came first. A driver from conda
    /// or from a vendor's installer often needs a newer `libstdc++.so.6` or `libtbb.so.12` than the
    /// system's. The loader skips the driver without a word. Only `clwhy run` can find this, since
    /// it depends on the program.
    "library-clash", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct LibraryClash<'a>(&'a Driver, System);

pub fn check(system: System, driver: &Driver) -> Option<LibraryClash<'_>> {
    (!driver.conflicts.is_empty()).then_some(LibraryClash(driver, system))
}

impl Rule for LibraryClash<'_> {
    fn describe(&self) -> Diagnosis {
        let (title, conflicts) = (title(self.0), &self.0.conflicts);
        let theirs = conflicts.iter().map(|it| it.of_program.display());
        let mut own = conflicts.iter().map(|it| it.of_driver.display());
        let (theirs, own) = (theirs.format(" or "), quoted(own.join(":")));
        let symptom =
            |run| linker_says(self.1, run).or(how_stopped(run).map(|how| format!("it {how}")));
        Diagnosis::new(format!("the driver {title} starts alone, but not beside {theirs}, which the program has loaded"))
            .notes(conflicts.iter().filter_map(|it| symptom(&it.run)))
            .help(match self.1 {
                System::Linux => format!("load the driver's own first, by adding {own} to LD_PRELOAD, or install a build of the driver for this system"),
                System::Windows => format!("replace the program's copy with the driver's own, {}", conflicts.iter().map(|it| it.of_driver.display()).join(" and ")),
            })
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
