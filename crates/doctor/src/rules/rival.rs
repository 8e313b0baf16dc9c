//! Drivers that work alone and fail among a program's libraries.

use super::draft::{Draft, Weight, during, linker_says, page, quoted, title};
use crate::examination::Driver;
use crate::rivals::Rival;

page! {
    /// A driver does not start beside another copy of a library that it needs.
    ///
    /// A process holds one library of each name, and the program's came first. A driver from conda
    /// or from a vendor's installer often needs a newer `libstdc++.so.6` or `libtbb.so.12` than the
    /// system's. The loader skips the driver without a word. Only `clwhy run` can find this, since
    /// it depends on the program.
    LIBRARY_CLASH = "library-clash", CL_PLATFORM_NOT_FOUND_KHR
}

pub fn check(driver: &Driver) -> Option<Draft> {
    let rivals = &driver.rivals;
    if rivals.is_empty() {
        return None;
    }
    let copies = |path: fn(&Rival) -> String| Vec::from_iter(rivals.iter().map(path));
    let theirs = copies(|it| it.of_program.display().to_string());
    let own = copies(|it| it.of_driver.display().to_string());
    let message = format!(
        "the driver {} starts alone, but not beside {}, which the program has loaded",
        title(driver),
        theirs.join(" or ")
    );
    let help = format!(
        "load the driver's own first, by adding {} to LD_PRELOAD, or install a build of the driver for this system",
        quoted(own.join(":"))
    );
    let draft = Draft::new(&LIBRARY_CLASH, Weight::Fatal, message);
    Some(draft.notes(rivals.iter().filter_map(symptom)).help(help))
}

fn symptom(Rival { run, .. }: &Rival) -> Option<String> {
    linker_says(run).or(run.stop.map(|it| format!("it {it} {}", during(run))))
}
