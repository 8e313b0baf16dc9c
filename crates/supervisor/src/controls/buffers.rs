//! Chooses the launches whose memory is dumped, and names and types their files.

use super::folder::Folder;
use crate::selection::{Kernels, Launches};
use clwhy_capture::name_part;
use clwhy_capture::npy::Layout;
use clwhy_channel::controls::{Array, ControlReply, Moment};
use clwhy_launch::program::Translation;
use clwhy_launch::saving::Pointee;
use clwhy_model::{counted, list};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::Path;

pub struct BufferDumps {
    pub folder: Folder,
    kernels: Kernels,
    wanted: Launches,
    launches: BTreeMap<String, u64>,
    /// By the source and the kernel's name: clang takes long.
    pointees: FxHashMap<(Translation, String), Vec<Option<Pointee>>>,
    dumped: u64,
    held_back: u64,
    out_of_range: u64,
    files: u64,
}

impl BufferDumps {
    pub fn new(folder: Folder, kernels: Kernels, wanted: Launches) -> Self {
        Self {
            folder,
            kernels,
            wanted,
            launches: BTreeMap::new(),
            pointees: FxHashMap::default(),
            dumped: 0,
            held_back: 0,
            out_of_range: 0,
            files: 0,
        }
    }

    /// Returns the launch's number if it is to be dumped.
    pub fn count(&mut self, kernel: String, can_wait: bool) -> Option<u64> {
        let is_chosen = self.kernels.include(&kernel);
        let number = self.launches.entry(kernel).or_default();
        *number += 1;
        if !is_chosen {
            return None;
        }
        let is_wanted = self.wanted.0.contains(number);
        *match (is_wanted, can_wait) {
            (false, _) => &mut self.out_of_range,
            (true, false) => &mut self.held_back,
            (true, true) => &mut self.dumped,
        } += 1;
        (is_wanted && can_wait).then_some(*number)
    }

    fn pointee(&mut self, array: &Array, source: Translation) -> Option<String> {
        let known = self.pointees.entry((source, array.kernel.clone()));
        let pointees = known.or_insert_with_key(|(source, kernel)| {
            let found =
                crate::front_end::cached().map(|it| clwhy_kernel::pointees(&it, source, kernel));
            found.and_then(Result::ok).unwrap_or_default()
        });
        Some(pointees.get(array.index)?.as_ref()?.name.clone())
    }

    pub fn file(
        &mut self,
        array: Array,
        source: impl Fn(u64) -> Option<Translation>,
    ) -> ControlReply {
        let (parameter, size) = (array.parameter.as_ref(), array.memory.bytes());
        let layout = match &array.memory.image {
            Some(image) => Some(Layout::of_image(image)),
            None => parameter
                .and_then(|it| Layout::of_buffer(&it.declared, size))
                .or_else(|| {
                    let mut sources = array.builds.iter().filter_map(|it| source(*it));
                    let pointee = sources.find_map(|it| self.pointee(&array, it))?;
                    Layout::of_buffer(&pointee, size)
                }),
        };
        let name = match parameter.map_or("", |it| &it.name) {
            "" => format!("argument-{}", array.index),
            name => name_part(name),
        };
        let moment = match array.moment {
            Moment::Before => "before",
            Moment::After => "after",
        };
        let (kernel, launch) = (name_part(&array.kernel), array.launch);
        let name = format!("{kernel}.{launch}.{name}.{moment}.npy");
        self.files += 1;
        ControlReply::File {
            path: self.folder.file(&name),
            header: layout.unwrap_or_else(|| Layout::of_bytes(size)).header(),
        }
    }

    pub fn discard(&mut self, path: &Path, reason: &str) {
        self.files = self.files.saturating_sub(1);
        self.folder.discard(path, reason);
    }

    pub fn summary(&self) -> Vec<String> {
        const MOST_NAMED: usize = 12;
        let launches = |count| counted(count, "launch");
        let (files, folder) = (counted(self.files, "array"), &self.folder.name);
        let dumped = launches(self.dumped);
        let mut lines = vec![format!("dumped {files} of {dumped} to {folder}")];
        if self.out_of_range > 0 {
            let others = launches(self.out_of_range);
            lines[0] += &format!("; --dump-launches left out {others}");
        }
        if !self.launches.is_empty() && !self.launches.keys().any(|it| self.kernels.include(it)) {
            let names = self.launches.keys().map(|it| format!("`{it}`"));
            let more = (self.launches.len() > MOST_NAMED).then(|| "more".into());
            let names = list(names.take(MOST_NAMED).chain(more), "and");
            lines.push(format!(
                "--dump-kernel names none of the kernels that ran: {names}"
            ));
        }
        if self.held_back > 0 {
            let held_back = launches(self.held_back);
            lines.push(format!("could not dump {held_back}: held back by a user event or another API, or made in a callback"));
        }
        lines.extend(self.folder.complaint());
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn a_range_may_be_one_number_or_have_no_end() {
        let ranges = ["3", "100-", "ALL"].map(|it| it.parse::<Launches>().unwrap().0);
        assert_eq!(ranges, [3..=3, 100..=u64::MAX, 1..=u64::MAX]);
        for text in ["", "-", "-3", "x", "1-2-3"] {
            assert!(text.parse::<Launches>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn two_numbers_make_a_range_if_they_are_in_order(first in 0..20u64, last in 0..20u64) {
            let expected = (first > 0 && first <= last).then_some(Launches(first..=last));
            prop_assert_eq!(format!("{first}-{last}").parse().ok(), expected);
        }
    }
}
