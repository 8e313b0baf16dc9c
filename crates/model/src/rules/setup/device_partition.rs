use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// A device cannot be split in the way that is asked for.
    "device-partition", [CL_INVALID_VALUE, CL_DEVICE_PARTITION_FAILED, CL_INVALID_DEVICE_PARTITION_COUNT], ["clCreateSubDevices"],
    setup: "cl_uint count;",
    wrong: "cl_device_partition_property how[] = {CL_DEVICE_PARTITION_EQUALLY, 100000, 0};\nclCreateSubDevices(device, how, 0, NULL, &count);",
    right: "cl_device_partition_property how[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};\nclCreateSubDevices(device, how, 0, NULL, &count);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DevicePartition {
    pub device: String,
    /// The scheme and its numbers.
    pub request: Vec<u64>,
    pub offered: Vec<u64>,
    pub compute_units: u64,
    pub most_sub_devices: u64,
    /// The affinity domains that it can be split by.
    pub domains: u64,
    /// Of the list that receives the sub-devices.
    pub room: Option<u32>,
}

impl DevicePartition {
    pub fn check(self) -> Result<(), Self> {
        if self.excess().is_some() {
            Err(self)
        } else {
            Ok(())
        }
    }

    fn excess(&self) -> Option<String> {
        let (scheme, numbers) = self
            .request
            .split_first()
            .map_or((0, &[][..]), |(a, b)| (*a, b));
        if scheme == 0 || !self.offered.contains(&scheme) {
            let offered = self
                .offered
                .iter()
                .filter(|it| **it != 0)
                .map(|it| PARTITION_PROPERTIES.spell(*it));
            return Some(format!(
                "by {}; the schemes that it offers: {}",
                PARTITION_PROPERTIES.spell(scheme),
                list(offered, "and")
            ));
        }
        if let Some(negative) = numbers
            .iter()
            .find(|it| (**it as i64) < 0 && scheme <= CL_DEVICE_PARTITION_BY_COUNTS)
        {
            return Some(format!("with a count of {}", *negative as i64));
        }
        let units = self.compute_units;
        let (wanted, parts) = match scheme {
            CL_DEVICE_PARTITION_EQUALLY => (
                *numbers.first().unwrap_or(&0),
                units.checked_div(*numbers.first().unwrap_or(&0)),
            ),
            CL_DEVICE_PARTITION_BY_COUNTS => (
                numbers.iter().copied().fold(0, u64::saturating_add),
                Some(numbers.len() as u64),
            ),
            CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => {
                let domain = numbers.first().copied().unwrap_or_default();
                let spell = |flags| AFFINITY_FLAGS.spell_flags(flags);
                return (!domain.is_power_of_two() || domain & self.domains == 0).then(|| {
                    format!(
                        "by the domain {}: CL_DEVICE_PARTITION_AFFINITY_DOMAIN is {}",
                        spell(domain),
                        spell(self.domains)
                    )
                });
            }
            _ => return None,
        };
        if !(1..=units).contains(&wanted) {
            return Some(format!(
                "with {}: CL_DEVICE_MAX_COMPUTE_UNITS is {units}",
                counted(wanted, "compute unit")
            ));
        }
        let (parts, most) = (parts?, self.most_sub_devices);
        if parts > most {
            return Some(format!(
                "into {parts} sub-devices: CL_DEVICE_PARTITION_MAX_SUB_DEVICES is {most}"
            ));
        }
        let room = self.room?;
        (parts > room.into())
            .then(|| format!("into {parts} sub-devices: num_devices has room for {room}"))
    }
}

impl Rule for DevicePartition {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new(format!("cannot partition \"{}\" {}", self.device, self.excess().unwrap_or_default()))
            .help("ask CL_DEVICE_PARTITION_PROPERTIES and CL_DEVICE_MAX_COMPUTE_UNITS first, and call once with a NULL list to learn the number")
    }
}
