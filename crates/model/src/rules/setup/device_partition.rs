use crate::rules::prelude::*;
use clwhy_api::constants::*;
use clwhy_api::queries::*;

page! {
    /// A device cannot be split in the way that is asked for.
    "device-partition", [CL_INVALID_VALUE, CL_DEVICE_PARTITION_FAILED, CL_INVALID_DEVICE_PARTITION_COUNT], ["clCreateSubDevices"],
    setup: "cl_uint count;",
    wrong: "cl_device_partition_property how[] = {CL_DEVICE_PARTITION_EQUALLY, 100000, 0};\nclCreateSubDevices(device, how, 0, NULL, &count);",
    right: "cl_device_partition_property how[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};\nclCreateSubDevices(device, how, 0, NULL, &count);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DevicePartition {
    device: String,
    /// The scheme and its numbers.
    request: Vec<u64>,
    offered: Vec<u64>,
    compute_units: u64,
    most_sub_devices: u64,
    /// The affinity domains that it can be split by.
    domains: u64,
    /// Of the list that receives the sub-devices.
    room: Option<u32>,
}

/// For a request that the driver has refused.
pub fn check(
    driver: &dyn Driver,
    device: &DeviceFacts,
    request: Vec<u64>,
    room: Option<u32>,
) -> Result<(), DevicePartition> {
    let ask = driver.ask(device.handle);
    let units = ask.number(CL_DEVICE_MAX_COMPUTE_UNITS);
    let most = ask.number(CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
    let Some((compute_units, most_sub_devices)) = units.zip(most) else {
        return Ok(());
    };
    let fault = DevicePartition {
        device: device.name.clone(),
        request,
        offered: ask.words(CL_DEVICE_PARTITION_PROPERTIES),
        compute_units,
        most_sub_devices,
        domains: ask.number(CL_DEVICE_PARTITION_AFFINITY_DOMAIN).unwrap_or(0),
        room,
    };
    fault_if(fault.flaw().is_some(), || fault)
}

impl DevicePartition {
    fn flaw(&self) -> Option<String> {
        let (&scheme, numbers) = self.request.split_first().unwrap_or((&0, &[]));
        if scheme == 0 || !self.offered.contains(&scheme) {
            let spell = |it: &u64| PARTITION_PROPERTIES.spell(*it);
            let offered = self.offered.iter().filter(|it| **it != 0).map(spell);
            let (scheme, offered) = (spell(&scheme), list(offered, "and"));
            return Some(format!(
                "by {scheme}; the schemes that it offers: {offered}"
            ));
        }
        let negative = numbers.iter().map(|it| *it as i64).find(|it| *it < 0);
        if let Some(count) = negative.filter(|_| scheme <= CL_DEVICE_PARTITION_BY_COUNTS) {
            return Some(format!("with a count of {count}"));
        }
        let (units, first) = (self.compute_units, *numbers.first().unwrap_or(&0));
        let (wanted, parts) = match scheme {
            CL_DEVICE_PARTITION_EQUALLY => (first, units.checked_div(first)),
            CL_DEVICE_PARTITION_BY_COUNTS => (
                numbers.iter().copied().fold(0, u64::saturating_add),
                Some(numbers.len() as u64),
            ),
            CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => {
                let is_offered = first.is_power_of_two() && first & self.domains != 0;
                let [domain, all] = [first, self.domains].map(|it| AFFINITY_FLAGS.spell_flags(it));
                let flaw =
                    format!("by the domain {domain}: CL_DEVICE_PARTITION_AFFINITY_DOMAIN is {all}");
                return (!is_offered).then_some(flaw);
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
        Diagnosis::new(format!("cannot partition \"{}\" {}", self.device, self.flaw().unwrap_or_default()))
            .help("ask CL_DEVICE_PARTITION_PROPERTIES and CL_DEVICE_MAX_COMPUTE_UNITS first, and call once with a NULL list to learn the number")
    }
}
