//! Typed questions to the driver. They are asked when an object is created or a call has failed.

use super::lifted::{Lift, LiftMethod};
use super::rehearsed::{RehearsedDevice, encode};
use clwhy_api::queries::*;
use clwhy_api::{CallId, Handle, Query};

/// The driver that the call in progress goes to.
pub trait Driver {
    /// Asks the driver: `call` with `subject` as its first arguments, then the query `name`.
    fn query(&self, call: CallId, subject: &[u64], name: u32) -> Option<Vec<u8>>;

    /// Asks the driver how many bytes that answer has.
    fn answer_size(&self, call: CallId, subject: &[u64], name: u32) -> Option<u64>;

    /// The platform's devices of every type.
    fn devices(&self, platform: Handle) -> Vec<Handle>;

    /// The channel orders and types that `clGetSupportedImageFormats` lists.
    fn image_formats(&self, context: Handle, flags: u64, mem_type: u32) -> Option<Vec<[u32; 2]>>;

    /// The device that the real one stands in for. None again once the driver has refused the call.
    fn rehearsed(&self) -> Option<&RehearsedDevice>;

    /// Whether memory is committed by the call that creates it.
    fn allocates_eagerly(&self) -> bool;

    /// None unless limits are to be lifted.
    fn lifts(&self) -> Option<&[Lift]>;
}

/// An object, or a pair such as a kernel and a device, that queries can be put to.
#[derive(Clone, Copy)]
pub struct Queryable<'a> {
    host: &'a dyn Driver,
    first: Handle,
    second: Option<u64>,
    rehearsed: Option<&'a RehearsedDevice>,
}

impl dyn Driver + '_ {
    /// In a rehearsal, a device's limits, features and identity are those of the rehearsed device.
    pub(crate) fn ask(&self, object: Handle) -> Queryable<'_> {
        Queryable {
            host: self,
            first: object,
            second: None,
            rehearsed: self.rehearsed(),
        }
    }
}

impl<'a> Queryable<'a> {
    /// Of a device. None unless it has had a trial.
    pub fn lift(self) -> Option<&'a Lift> {
        let mut all = self.host.lifts()?.iter();
        let device = [self.text(CL_DEVICE_NAME)?, self.text(CL_DRIVER_VERSION)?];
        all.find(|it| it.device == device)
    }

    /// Of a device. None where limits are lifted already, or another device is rehearsed.
    pub fn untried_lift(self) -> Option<LiftMethod> {
        let platform = Handle(self.number(CL_DEVICE_PLATFORM)?);
        let platform = self.host.ask(platform).text(CL_PLATFORM_NAME)?;
        LiftMethod::of(&platform, self.number(CL_DEVICE_TYPE)?)
            .filter(|_| self.host.lifts().is_none() && self.rehearsed.is_none())
    }

    pub fn on(self, device: Handle) -> Self {
        let second = Some(device.0);
        Self { second, ..self }
    }

    pub fn argument(self, index: u32) -> Self {
        let second = Some(index.into());
        Self { second, ..self }
    }

    /// The driver's own answers, even in a rehearsal.
    pub fn real(self) -> Self {
        let rehearsed = None;
        Self { rehearsed, ..self }
    }

    pub(crate) fn bytes(self, name: u32) -> Option<Vec<u8>> {
        if let Some(device) = self.rehearsed {
            if name == CL_KERNEL_WORK_GROUP_SIZE {
                let required = self.words(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
                let limit = device.kernel_limit(&required).unwrap_or(u64::MAX);
                return Some(encode(&[self.real().number(name)?.min(limit)]));
            }
            return device.answer(name, || self.real().bytes(name));
        }
        if name == CL_DEVICE_MAX_MEM_ALLOC_SIZE
            && let Some(lift) = self.lift()
        {
            return Some(encode(&[lift.limit]));
        }
        let call = Query::find(name)?.call;
        match self.second {
            Some(second) => self.host.query(call, &[self.first.0, second], name),
            None => self.host.query(call, &[self.first.0], name),
        }
    }

    /// An answer of 32 or 64 bits.
    pub fn number(self, name: u32) -> Option<u64> {
        let bytes = self.bytes(name)?;
        match bytes.len() {
            4 => Some(u32::from_ne_bytes(bytes.try_into().ok()?).into()),
            _ => Some(u64::from_ne_bytes(bytes.try_into().ok()?)),
        }
    }

    pub fn int(self, name: u32) -> Option<i32> {
        self.number(name).map(|number| number as i32)
    }

    pub fn words(self, name: u32) -> Vec<u64> {
        let bytes = self.bytes(name).unwrap_or_default();
        let (words, _) = bytes.as_chunks();
        words.iter().copied().map(u64::from_ne_bytes).collect()
    }

    pub fn uints(self, name: u32) -> Vec<u32> {
        let bytes = self.bytes(name).unwrap_or_default();
        let (uints, _) = bytes.as_chunks();
        uints.iter().copied().map(u32::from_ne_bytes).collect()
    }

    /// The packed version of one entry in a list of `cl_name_version`.
    pub fn version_of(self, name: u32, wanted: &str) -> Option<u32> {
        let bytes = self.bytes(name)?;
        let (entries, _) = bytes.as_chunks::<68>();
        entries.iter().find_map(|entry| {
            let (version, name) = entry.split_first_chunk()?;
            let name = name.split(|byte| *byte == 0).next()?;
            (name == wanted.as_bytes()).then(|| u32::from_ne_bytes(*version))
        })
    }

    pub fn handles(self, name: u32) -> Vec<Handle> {
        self.words(name).into_iter().map(Handle).collect()
    }

    pub fn text(self, name: u32) -> Option<String> {
        let bytes = self.bytes(name)?;
        let text = String::from_utf8_lossy(&bytes);
        Some(text.trim_end_matches('\0').trim().to_owned())
    }
}
