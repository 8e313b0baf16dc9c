//! Device profiles: what a device answers to each query, asked live or read from a dump.
//!
//! A property has one type and one spelling whichever tool reported it, so equal devices compare
//! equal. A property that the source does not give is absent, never zero.

mod diff;
mod dump;
mod facts;
mod property;
mod stored;
mod table;
mod value;

pub use diff::Diff;
pub use dump::{MAX_DUMP_BYTES, ReadError, Reading, read};
pub use stored::StoredProfile;
pub(crate) use table::BOLD;
pub use table::{Rows, bytes};
pub use value::Value;
pub(crate) use value::integer;

use clwhy_api::constants::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use clwhy_api::queries::*;
use clwhy_api::{Origin, Query, Version};
use property::Property;
use serde::Serialize;
use std::collections::BTreeMap;
use stored::StoredDevice;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(into = "StoredProfile")]
pub struct Profile {
    pub devices: Vec<Device>,
}

impl Profile {
    pub const VERSION: u64 = 1;
}

/// One device's properties and those of its platform, by query code.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(into = "StoredDevice")]
pub struct Device {
    values: BTreeMap<u32, Value>,
    /// Its list of extensions may have lost its end.
    may_have_more_extensions: bool,
}

impl Device {
    /// Builds a device from a driver's raw answers; `ask` gives none for a query that fails.
    pub fn from_answers(mut ask: impl FnMut(&'static Query) -> Option<Vec<u8>>) -> Self {
        let mut device = Self::default();
        // Vendors reuse one another's codes, so an extension's queries wait for the list.
        let (core, extended): (Vec<_>, Vec<_>) =
            Property::all().partition(|property| !property.needs_extension());
        for property in core.into_iter().chain(extended) {
            if property.needs_extension() && device.lacks(property).is_some() {
                continue;
            }
            let answer = ask(property.query);
            if let Some(value) = answer.and_then(|bytes| Value::decode(property, &bytes)) {
                device.values.insert(property.code(), value);
            }
        }
        device
    }

    pub fn get(&self, query: u32) -> Option<&Value> {
        self.values.get(&query)
    }

    /// Also the bits of a field of flags.
    pub fn number(&self, query: u32) -> Option<u64> {
        match self.get(query)? {
            Value::Number(number) | Value::Flags { set: number, .. } => Some(*number),
            _ => None,
        }
    }

    pub fn text(&self, query: u32) -> Option<&str> {
        match self.get(query)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is(&self, query: u32) -> Option<bool> {
        match self.get(query)? {
            Value::Bool(answer) => Some(*answer),
            _ => None,
        }
    }

    /// None if the profile does not tell.
    pub fn has_extension(&self, name: &str) -> Option<bool> {
        let names = self.names(CL_DEVICE_EXTENSIONS)?;
        let is_listed = names.iter().any(|own| own.eq_ignore_ascii_case(name));
        (is_listed || !self.may_have_more_extensions).then_some(is_listed)
    }

    pub fn may_have_more_extensions(&self) -> bool {
        self.may_have_more_extensions
    }

    pub fn is_cpu(&self) -> bool {
        self.number(CL_DEVICE_TYPE) == Some(CL_DEVICE_TYPE_CPU)
    }

    pub fn is_gpu(&self) -> bool {
        self.number(CL_DEVICE_TYPE) == Some(CL_DEVICE_TYPE_GPU)
    }

    /// What to call the device in a terminal. AMD's own name for one is only that of its chip.
    pub fn title(&self) -> String {
        let board = self.text(CL_DEVICE_BOARD_NAME_AMD);
        let title = match (self.text(CL_DEVICE_NAME), board) {
            (Some(name), Some(board)) if name != board => format!("{name} ({board})"),
            (Some(name), _) | (None, Some(name)) => name.to_owned(),
            (None, None) => "a device with no name".to_owned(),
        };
        clwhy_report::plain(&title).to_string()
    }

    pub(crate) fn names(&self, query: u32) -> Option<&[String]> {
        match self.get(query)? {
            Value::Names(names) => Some(names),
            _ => None,
        }
    }

    /// The version or extension that `property` needs, if this device is known to lack it.
    fn lacks(&self, property: &Property) -> Option<Origin> {
        let is_lacking = match property.origin {
            Origin::Core(needed) => Version::parse(self.text(CL_DEVICE_VERSION)?)? < needed,
            Origin::Extension(name) => !self.has_extension(name)?,
        };
        is_lacking.then_some(property.origin)
    }

    fn properties(&self) -> impl Iterator<Item = (&'static Property, &Value)> {
        Property::all().filter_map(|property| Some((property, self.get(property.code())?)))
    }
}
