//! Which libraries Khronos's loader opens on Windows: those of the display adapters, of Microsoft's
//! compatibility pack and of the registry's keys.

use super::{NamedBy, Registration, Vendors};
use crate::loader::LoaderFile;
use clwhy_sys::machine::{Entry, EntryData, Registry};
use std::path::PathBuf;

/// A library that the registry names to no effect.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub registration: Registration,
    pub reason: SkipReason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SkipReason {
    /// Its value is this number, not 0.
    Disabled(u32),
    /// Its value has this type, not `REG_DWORD`.
    Type(&'static str),
    /// It is the data of the value of this name, where it should be a value's name.
    AsData(String),
    /// The loader stops reading the key at the value of this name.
    Behind(String),
    UsersKey,
    For32Bit,
}

/// Adds to what a variable has registered.
pub fn add_drivers(vendors: &mut Vendors, registry: &Registry, loader: &LoaderFile) {
    vendors.path = Registry::VENDORS.into();
    for adapter in &registry.adapters {
        let named =
            |it: &PathBuf| Registration::new(NamedBy::Adapter(adapter.name.clone()), it.into());
        let list = match loader.reads_adapters {
            true => &mut vendors.registrations,
            false => &mut vendors.unreached,
        };
        match (&adapter.library, &adapter.library_32_bit) {
            // Two cards of one maker share their driver.
            (Some(library), _) if list.iter().any(|it| it.library == *library) => {}
            (Some(library), _) => list.push(named(library)),
            (None, only) => vendors.skipped.extend(only.iter().map(|it| Skipped {
                registration: named(it),
                reason: SkipReason::For32Bit,
            })),
        }
    }
    let pack = registry
        .compatibility_pack
        .iter()
        .filter(|_| loader.reads_compatibility_pack);
    let pack = pack.map(|it| Registration::new(NamedBy::CompatibilityPack, it.into()));
    vendors.registrations.extend(pack);

    let (numbered, skipped) = read(Registry::VENDORS, &registry.vendors);
    vendors.skipped.extend(skipped);
    for (number, registration) in numbered {
        match SkipReason::Disabled(number) {
            SkipReason::Disabled(0) => vendors.registrations.push(registration),
            reason => vendors.skipped.push(Skipped {
                registration,
                reason,
            }),
        }
    }
    for (key, entries, reason) in [
        (
            Registry::USERS_VENDORS,
            &registry.users_vendors,
            SkipReason::UsersKey,
        ),
        (
            Registry::VENDORS_32_BIT,
            &registry.vendors_32_bit,
            SkipReason::For32Bit,
        ),
    ] {
        let enabled = entries.iter().filter(|it| it.data == EntryData::Dword(0));
        vendors.skipped.extend(enabled.map(|it| Skipped {
            registration: Registration::new(NamedBy::Key(key), (&it.name).into()),
            reason: reason.clone(),
        }));
    }
    if loader.reads_layers_key {
        vendors
            .skipped
            .extend(read(Registry::LAYERS, &registry.layers).1);
    }
}

/// A layer's number is its place in the order.
pub fn layers(registry: &Registry) -> Vec<Registration> {
    let (mut numbered, _) = read(Registry::LAYERS, &registry.layers);
    numbered.sort_by_key(|it| it.0);
    numbered.into_iter().map(|it| it.1).collect()
}

/// The libraries that the loader gets from a key, each with its number, and those that it does not.
fn read(key: &'static str, entries: &[Entry]) -> (Vec<(u32, Registration)>, Vec<Skipped>) {
    let is_library = |text: &str| text.to_lowercase().ends_with(".dll");
    let named = |library: &str| Registration::new(NamedBy::Key(key), library.into());
    let (mut numbered, mut skipped, mut last_read) = (Vec::new(), Vec::new(), None);
    for Entry { name, data } in entries {
        let mut skip = |library: &str, reason| {
            let registration = named(library);
            skipped.push(Skipped {
                registration,
                reason,
            });
        };
        match (data, &last_read) {
            (EntryData::Dword(number), None) => numbered.push((*number, named(name))),
            (EntryData::Dword(_), Some(last)) => {
                skip(name, SkipReason::Behind(String::clone(last)))
            }
            (
                EntryData::Other {
                    type_name,
                    bytes,
                    text,
                },
                _,
            ) => {
                if is_library(name) {
                    skip(name, SkipReason::Type(type_name));
                } else if is_library(text) {
                    skip(text, SkipReason::AsData(name.clone()));
                }
                // The loader has room for a DWORD, and takes the failure to read more for the key's end.
                if *bytes > size_of::<u32>() {
                    last_read.get_or_insert(name.clone());
                }
            }
        }
    }
    (numbered, skipped)
}
