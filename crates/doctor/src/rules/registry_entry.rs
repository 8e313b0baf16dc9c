use super::prelude::*;
use crate::libraries::{self, has_slash};
use crate::vendors::{NamedBy, SkipReason, Skipped};
use clwhy_sys::machine::Registry;

page! {
    /// Windows's registry names a driver or a layer in a way that the loader skips.
    ///
    /// In `HKLM\SOFTWARE\Khronos\OpenCL\Vendors`, the DLL's path is the name of a value, whose type is
    /// `REG_DWORD` and whose data is 0. Another number disables the driver. At a value of more than
    /// four bytes, such as a string, the loader stops reading the key. It does not read `HKCU`, and
    /// `WOW6432Node` and an adapter's `OpenCLDriverNameWow` serve only 32-bit programs.
    "registry-entry", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct RegistryEntry<'a>(&'a Examination, &'a Skipped);

pub fn check(examination: &Examination) -> impl Iterator<Item = RegistryEntry<'_>> {
    let all = examination.vendors.skipped.iter();
    all.map(|it| RegistryEntry(examination, it))
        .filter(RegistryEntry::matters)
}

impl RegistryEntry<'_> {
    fn matters(&self) -> bool {
        let Self(
            examination,
            Skipped {
                registration,
                reason,
            },
        ) = self;
        let file = examination.search_path.locate(&registration.library);
        let file = file.as_deref().map(libraries::real);
        let mut opened = examination.registered().chain(&examination.layers);
        if file.is_some() && opened.any(|it| it.file.as_deref().map(libraries::real) == file) {
            return false;
        }
        match reason {
            // A 32-bit driver beside a 64-bit one is the rule.
            SkipReason::For32Bit => self.is_64_bit() || examination.registered().count() == 0,
            SkipReason::Disabled(_) => file.is_some(),
            _ => true,
        }
    }

    /// A 32-bit program comes to another file by a bare name, or by a path into the system's folder.
    fn is_64_bit(&self) -> bool {
        let (library, search_path) = (&self.1.registration.library, &self.0.search_path);
        has_slash(library)
            && !search_path.is_systems(library)
            && search_path.inspect(library).is_ok()
    }
}

impl Rule for RegistryEntry<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(
            examination,
            Skipped {
                registration,
                reason,
            },
        ) = self;
        let (library, namer) = (
            &registration.library,
            registration.namer().unwrap_or_default(),
        );
        let key = match registration.named_by {
            NamedBy::Key(Registry::LAYERS) => Registry::LAYERS,
            _ => Registry::VENDORS,
        };
        let (write, path) = (advice::write_entry(key, library), library.display());
        let skips =
            |why: &str| Diagnosis::new(format!("the loader skips {path} in {namer}: {why}"));
        let value = |name: &str| match name {
            "" => "the default value".into(),
            _ => format!("the value \"{name}\""),
        };
        match reason {
            SkipReason::Disabled(number) => skips(&format!(
                "its value is {number}, and only 0 enables a driver"
            ))
            .help(format!("if that is not meant, enable it ({write})")),
            SkipReason::Type(name) => skips(&format!("its value is a {name}, not a REG_DWORD"))
                .help(format!("write it again ({write})")),
            SkipReason::AsData(name) => skips(&format!(
                "it is the data of {}, where it must be a value's name",
                value(name)
            ))
            .help(format!(
                "delete that value ({}) and add the right one ({write})",
                advice::delete_entry(key, name.as_ref())
            )),
            SkipReason::Behind(name) => skips(&format!(
                "it stops reading the key at {}, which is longer than a REG_DWORD",
                value(name)
            ))
            .help(format!(
                "delete that value ({})",
                advice::delete_entry(key, name.as_ref())
            )),
            SkipReason::UsersKey => skips("it reads only the machine's key")
                .help(format!("register it there ({write})")),
            SkipReason::For32Bit if self.is_64_bit() => {
                skips("only 32-bit programs read that, and the DLL is 64-bit")
                    .note("a 32-bit installer or registry editor writes there")
                    .help(format!("register it for 64-bit programs ({write})"))
            }
            SkipReason::For32Bit => {
                let driver = Driver {
                    registration: registration.clone(),
                    ..Driver::default()
                };
                Diagnosis::new(format!("{namer} names {path} for 32-bit programs, and no driver is registered for 64-bit ones"))
                    .help(advice::reinstall(examination, &driver) + ", for 64-bit Windows")
            }
        }
    }

    fn class(&self) -> FaultClass {
        match self.1.reason {
            SkipReason::Disabled(_) if self.0.working_devices().count() > 0 => FaultClass::Harmless,
            _ if self.1.registration.named_by == NamedBy::Key(Registry::LAYERS) => {
                FaultClass::Likely
            }
            _ => FaultClass::Forbidden,
        }
    }
}
