//! Narrows the real device's answers about its features to what the rehearsed device has too.

use super::{RehearsedDevice, amend};
use clwhy_api::queries::*;
use clwhy_api::{Answer, Query, Version};
use clwhy_launch::withheld::LANGUAGE_FEATURES;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// The bits of a `cl_version` below its major and its minor number.
const MAJOR_SHIFT: u32 = 22;
const MINOR_SHIFT: u32 = 12;

fn packed(version: Version) -> u32 {
    u32::from(version.major) << MAJOR_SHIFT | u32::from(version.minor) << MINOR_SHIFT
}

fn text(answer: &[u8]) -> String {
    String::from_utf8_lossy(answer)
        .trim_end_matches('\0')
        .into()
}

fn answer(text: &str) -> Vec<u8> {
    [text.as_bytes(), b"\0"].concat()
}

fn words_that(real: &[u8], stays: impl Fn(&str) -> bool) -> Vec<u8> {
    let real = text(real);
    answer(&Vec::from_iter(real.split_whitespace().filter(|it| stays(it))).join(" "))
}

/// Of a list of `cl_name_version`.
fn entries_that(real: &[u8], stays: impl Fn(&str, Version) -> bool) -> Vec<u8> {
    let stays = |[a, b, c, d, name @ ..]: &[u8; 68]| {
        let packed = u32::from_ne_bytes([*a, *b, *c, *d]);
        let version = Version::new((packed >> MAJOR_SHIFT) as u8, (packed >> MINOR_SHIFT) as u8);
        stays(
            &text(name.split(|it| *it == 0).next().unwrap_or_default()),
            version,
        )
    };
    let entries = real.as_chunks().0.iter();
    entries.filter(|it| stays(it)).flatten().copied().collect()
}

/// Of `SPIR-V_1.2`.
fn il_version(name: &str) -> Option<Version> {
    Version::parse(name.rsplit('_').next()?)
}

impl RehearsedDevice {
    /// The query whose text has the version that bounds this one's.
    fn version_behind(query: u32) -> Option<u32> {
        match query {
            CL_PLATFORM_VERSION | CL_PLATFORM_NUMERIC_VERSION => Some(CL_PLATFORM_VERSION),
            CL_DEVICE_VERSION | CL_DEVICE_NUMERIC_VERSION => Some(CL_DEVICE_VERSION),
            CL_DEVICE_OPENCL_C_VERSION | CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => {
                Some(CL_DEVICE_OPENCL_C_VERSION)
            }
            _ => None,
        }
    }

    pub fn narrows(&self, query: u32) -> bool {
        let is_text_or_list = matches!(
            query,
            CL_DRIVER_VERSION
                | CL_PLATFORM_EXTENSIONS
                | CL_PLATFORM_EXTENSIONS_WITH_VERSION
                | CL_DEVICE_EXTENSIONS
                | CL_DEVICE_EXTENSIONS_WITH_VERSION
                | CL_DEVICE_OPENCL_C_FEATURES
                | CL_DEVICE_OPENCL_C_ALL_VERSIONS
                | CL_DEVICE_IL_VERSION
                | CL_DEVICE_ILS_WITH_VERSION
        );
        self.has_dump()
            && (is_text_or_list
                || Self::version_behind(query).is_some()
                || self.capability(query).is_some())
    }

    pub(super) fn narrowed(&self, query: u32, real: Vec<u8>) -> Vec<u8> {
        let of_device = |name: &str| !self.lacks_extension(name);
        let of_platform = |name: &str| {
            self.text(CL_PLATFORM_EXTENSIONS).is_none() || !self.lacks_functions_of(name)
        };
        match query {
            CL_DRIVER_VERSION => self.marked(&text(&real)),
            CL_DEVICE_EXTENSIONS => words_that(&real, of_device),
            CL_DEVICE_EXTENSIONS_WITH_VERSION => entries_that(&real, |it, _| of_device(it)),
            CL_PLATFORM_EXTENSIONS => words_that(&real, of_platform),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => entries_that(&real, |it, _| of_platform(it)),
            CL_DEVICE_OPENCL_C_FEATURES => entries_that(&real, |it, _| self.may_have_feature(it)),
            CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
                entries_that(&real, |_, it| self.may_list_language(it))
            }
            CL_DEVICE_IL_VERSION => words_that(&real, |it| self.may_take_il(il_version(it))),
            CL_DEVICE_ILS_WITH_VERSION => entries_that(&real, |_, it| self.may_take_il(Some(it))),
            _ => match (Self::version_behind(query), self.capability(query)) {
                (Some(stated), _) => self.lower_version(stated, query, real),
                (_, Some(stated)) => amend(&real, |_, real| shared(query, real, stated)),
                _ => real,
            },
        }
    }

    /// Programs file their cached binaries under the driver's version. With one more number there, a
    /// binary that took a fallback for this device stays out of other runs.
    fn marked(&self, version: &str) -> Vec<u8> {
        let mark = FxBuildHasher.hash_one(&self.dump) % 1_000_000;
        answer(&format!("{}.{mark}", version.trim_end()))
    }

    fn may_have_feature(&self, name: &str) -> bool {
        let mut known = LANGUAGE_FEATURES
            .iter()
            .filter(|it| it.macros.contains(&name));
        self.lists(CL_DEVICE_OPENCL_C_FEATURES, name) != Some(false)
            && !known.any(|it| self.lacks(it))
    }

    fn may_list_language(&self, version: Version) -> bool {
        let listed = self.lists(CL_DEVICE_OPENCL_C_ALL_VERSIONS, &format!("{version}.0"));
        listed.unwrap_or(self.newest_language().is_none_or(|it| version <= it))
    }

    /// Some drivers list only the newest version that they take.
    fn may_take_il(&self, version: Option<Version>) -> bool {
        let stated = self.text(CL_DEVICE_IL_VERSION).unwrap_or_default();
        let newest = stated.split(' ').filter_map(il_version).max();
        !self.lacks_il() && (newest.is_none() || version <= newest)
    }

    /// The vendor's own words after the number stay.
    fn lower_version(&self, stated: u32, query: u32, real: Vec<u8>) -> Vec<u8> {
        let language = self
            .newest_language()
            .filter(|_| stated == CL_DEVICE_OPENCL_C_VERSION);
        let Some(there) = self.version(stated).or(language) else {
            return real;
        };
        if query != stated {
            return amend(&real, |_, here| here.min(packed(there).into()));
        }
        let words = text(&real);
        match Version::parse(&words).filter(|here| there < *here) {
            Some(here) => answer(&words.replacen(&here.to_string(), &there.to_string(), 1)),
            None => real,
        }
    }
}

/// What two devices with these answers have in common.
fn shared(query: u32, real: u64, stated: u64) -> u64 {
    match Query::find(query) {
        Some(it) if matches!(it.answer, Answer::Flags(_)) => real & stated,
        // A width is only advice, which any device can follow if it has the type.
        Some(it) if it.name.contains("_VECTOR_WIDTH_") && real != 0 => stated,
        _ => real.min(stated),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Fact;

    fn told(facts: &[(u32, &str)], query: u32, real: &str) -> String {
        let facts = facts
            .iter()
            .map(|&(query, it)| (query, Fact::Text(it.into())));
        let device = RehearsedDevice::new(Some(facts.collect()), None).unwrap();
        text(&device.narrowed(query, answer(real)))
    }

    #[test]
    fn spir_v_is_offered_up_to_the_dumps_version_unless_it_shows_that_there_is_none() {
        const REAL: &str = "SPIR-V_1.0 SPIR-V_1.2 SPIR-V_1.4";
        let il = |facts: &[_]| told(facts, CL_DEVICE_IL_VERSION, REAL);
        let old = (CL_DEVICE_VERSION, "OpenCL 1.2");
        assert_eq!(
            il(&[(CL_DEVICE_IL_VERSION, "SPIR-V_1.2")]),
            "SPIR-V_1.0 SPIR-V_1.2"
        );
        assert_eq!(il(&[(CL_DEVICE_IL_VERSION, "")]), "");
        assert_eq!(il(&[old, (CL_DEVICE_EXTENSIONS, "cl_khr_icd")]), "");
        assert_eq!(
            il(&[old, (CL_DEVICE_EXTENSIONS, "cl_khr_il_program")]),
            REAL
        );
        assert_eq!(il(&[old]), REAL);
    }

    #[test]
    fn a_version_is_only_ever_lowered_and_keeps_the_vendors_words() {
        let version = |there| {
            told(
                &[(CL_DEVICE_VERSION, there)],
                CL_DEVICE_VERSION,
                "OpenCL 3.0 x 3.0",
            )
        };
        assert_eq!(version("OpenCL 2.1 other"), "OpenCL 2.1 x 3.0");
        assert_eq!(version("OpenCL 3.1"), "OpenCL 3.0 x 3.0");
    }
}
