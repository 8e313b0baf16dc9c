//! The display adapters, with the OpenCL libraries that their drivers have registered.

use super::first_string;
use crate::machine::{Adapter, Gpu, Maker, Pci};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use windows_registry::{Key, LOCAL_MACHINE};
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::{
    CM_PROB_NEED_RESTART, DIGCF_PRESENT, DN_NEED_RESTART, GUID_DEVCLASS_DISPLAY,
    GUID_DEVCLASS_SOFTWARECOMPONENT, HDEVINFO, SP_DEVINFO_DATA, SetupDiDestroyDeviceInfoList,
    SetupDiEnumDeviceInfo, SetupDiGetClassDevsW, SetupDiGetDevicePropertyW,
};
use windows_sys::Win32::Devices::Properties::{
    DEVPKEY_Device_Address, DEVPKEY_Device_BusNumber, DEVPKEY_Device_DevNodeStatus,
    DEVPKEY_Device_DeviceDesc, DEVPKEY_Device_Driver, DEVPKEY_Device_DriverVersion,
    DEVPKEY_Device_InstanceId, DEVPKEY_Device_Parent, DEVPKEY_Device_ProblemCode,
    DEVPKEY_Device_Service,
};
use windows_sys::Win32::Foundation::DEVPROPKEY;
use windows_sys::core::GUID;

pub fn all() -> Vec<Adapter> {
    let [displays, components] =
        [GUID_DEVCLASS_DISPLAY, GUID_DEVCLASS_SOFTWARECOMPONENT].map(Class::present);
    let adapter = |display: Device| {
        let id = display.text(DEVPKEY_Device_InstanceId);
        let is_child = |it: &Device| it.text(DEVPKEY_Device_Parent).eq_ignore_ascii_case(&id);
        let children = components.devices().filter(is_child);
        let keys = [display]
            .into_iter()
            .chain(children)
            .filter_map(Device::key);
        let keys = Vec::from_iter(keys);
        let library = |name| keys.iter().find_map(|key| library(key, name));
        let problem = Some(display.number(DEVPKEY_Device_ProblemCode)).filter(|it| *it != 0);
        Adapter {
            name: display.text(DEVPKEY_Device_DeviceDesc),
            gpu: gpu(display, &id),
            driver_version: display.text(DEVPKEY_Device_DriverVersion),
            problem,
            needs_restart: problem == Some(CM_PROB_NEED_RESTART)
                || display.number(DEVPKEY_Device_DevNodeStatus) & DN_NEED_RESTART != 0,
            library: library("OpenCLDriverName"),
            library_32_bit: library("OpenCLDriverNameWow"),
        }
    };
    displays.devices().map(adapter).collect()
}

/// Of several strings, a loader takes the first.
fn library(key: &Key, name: &str) -> Option<PathBuf> {
    let first = key.get_multi_string(name).ok()?.into_iter().next()?;
    (!first.is_empty()).then(|| first.into())
}

/// `id` begins like `PCI\VEN_10DE&DEV_2330`.
fn gpu(device: Device, id: &str) -> Option<Gpu> {
    let id = id.to_uppercase();
    let number = |label| u16::from_str_radix(id.split_once(label)?.1.get(..4)?, 16).ok();
    let (vendor, device_id) = (number(r"PCI\VEN_")?, number("&DEV_")?);
    let [bus, place] =
        [DEVPKEY_Device_BusNumber, DEVPKEY_Device_Address].map(|it| device.number(it));
    let address = format!("0000:{bus:02x}:{:02x}.{:x}", place >> 16, place & 0xffff);
    Some(Gpu {
        maker: Maker::on_pci(vendor.into())?,
        pci: Some(Pci { address, device_id }),
        on_chip: None,
        module: Some(device.text(DEVPKEY_Device_Service)).filter(|it| !it.is_empty()),
        render_node: None,
    })
}

/// The devices of one class. A list that could not be had is an invalid handle, which has none.
struct Class(HDEVINFO);

impl Class {
    fn present(class: GUID) -> Self {
        // SAFETY: the class outlives the call, and the other pointers are optional.
        Self(unsafe { SetupDiGetClassDevsW(&class, null(), null_mut(), DIGCF_PRESENT) })
    }

    fn devices(&self) -> impl Iterator<Item = Device<'_>> {
        (0..).map_while(|index| {
            let mut data = SP_DEVINFO_DATA {
                cbSize: size_of::<SP_DEVINFO_DATA>() as u32,
                ..SP_DEVINFO_DATA::default()
            };
            // SAFETY: the structure states its own size.
            let exists = unsafe { SetupDiEnumDeviceInfo(self.0, index, &mut data) } != 0;
            exists.then_some(Device(self, data))
        })
    }
}

impl Drop for Class {
    fn drop(&mut self) {
        // SAFETY: no device outlives its class.
        unsafe { SetupDiDestroyDeviceInfoList(self.0) };
    }
}

#[derive(Clone, Copy)]
struct Device<'a>(&'a Class, SP_DEVINFO_DATA);

impl Device<'_> {
    /// All zeros if it has none.
    fn property(self, key: DEVPROPKEY) -> [u16; 512] {
        let (mut value, mut kind, mut size) = ([0; _], 0, 0);
        let (place, room) = (value.as_mut_ptr().cast(), size_of_val(&value) as u32);
        let Self(Class(list), data) = self;
        // SAFETY: the device is of this list, and the value has that room.
        unsafe {
            SetupDiGetDevicePropertyW(*list, &data, &key, &mut kind, place, room, &mut size, 0)
        };
        value
    }

    fn text(self, key: DEVPROPKEY) -> String {
        first_string(&self.property(key))
    }

    fn number(self, key: DEVPROPKEY) -> u32 {
        let [low, high, ..] = self.property(key);
        u32::from(high) << 16 | u32::from(low)
    }

    /// The key that its driver's installation wrote.
    fn key(self) -> Option<Key> {
        let name = Some(self.text(DEVPKEY_Device_Driver)).filter(|it| !it.is_empty())?;
        let path = format!(r"SYSTEM\CurrentControlSet\Control\Class\{name}");
        LOCAL_MACHINE.open(path).ok()
    }
}
