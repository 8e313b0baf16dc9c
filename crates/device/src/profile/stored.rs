//! A profile as JSON. `dump` reads it back.

use super::property::Property;
use super::{Device, Profile, Value};
use serde::Serialize;
use std::collections::BTreeMap;

/// A device profile of clwhy.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StoredProfile {
    #[cfg_attr(feature = "schema", schemars(extend("const" = Profile::VERSION)))]
    version: u64,
    devices: Vec<StoredDevice>,
}

/// The answer to each query, under the query's name.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(extend("patternProperties" = {"^CL_": answer_schema()})))]
pub(super) struct StoredDevice {
    #[serde(flatten)]
    #[cfg_attr(feature = "schema", schemars(skip))]
    answers: serde_json::Map<String, serde_json::Value>,
    /// By query, the flags that the source said nothing about.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unstated: BTreeMap<&'static str, Vec<String>>,
    /// True if the source's list of extensions may have been cut short.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    may_have_more_extensions: bool,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(super) enum StoredValue {
    Bool(bool),
    Number(u64),
    Numbers(Vec<u64>),
    Text(String),
    Names(Vec<String>),
}

#[cfg(feature = "schema")]
fn answer_schema() -> schemars::Schema {
    <StoredValue as schemars::JsonSchema>::json_schema(&mut Default::default())
}

impl StoredValue {
    pub fn new(value: &Value, property: &Property) -> Self {
        match value.clone() {
            Value::Bool(answer) => Self::Bool(answer),
            Value::Number(number) => Self::Number(number),
            Value::Numbers(numbers) => Self::Numbers(numbers),
            Value::Text(text) => Self::Text(text),
            Value::Names(names) => Self::Names(names),
            Value::Flags { set, .. } => Self::Names(property.flag_names(set)),
        }
    }
}

impl From<Profile> for StoredProfile {
    fn from(profile: Profile) -> Self {
        let devices = profile.devices.into_iter().map(Into::into).collect();
        let version = Profile::VERSION;
        Self { version, devices }
    }
}

impl From<Device> for StoredDevice {
    fn from(device: Device) -> Self {
        let (mut answers, mut unstated) = (serde_json::Map::new(), BTreeMap::new());
        for (property, value) in device.properties() {
            let answer = serde_json::json!(StoredValue::new(value, property));
            answers.insert(property.name().into(), answer);
            if let Value::Flags { unstated: bits, .. } = value
                && *bits != 0
            {
                unstated.insert(property.name(), property.flag_names(*bits));
            }
        }
        Self {
            answers,
            unstated,
            may_have_more_extensions: device.may_have_more_extensions,
        }
    }
}
