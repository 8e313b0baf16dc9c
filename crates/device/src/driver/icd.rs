//! Does a loader's part, to use a driver without one.

use super::functions::{CallFailure, EntryPoints};
use super::platform::{Platform, platforms};
use clwhy_api::{Address, CallId, Functions, Handle, call_function};
use clwhy_sys::library::Library;
use serde::{Deserialize, Serialize};
use std::ffi::{CStr, CString};

/// `CL_ICD2_TAG_KHR`, which stands in two unused slots of a table to announce `cl_khr_icd` 2.0.
const ICD2_TAG: usize = 0x4F50_454E_434C_3331;
const FIND: &CStr = c"clIcdGetFunctionAddressForPlatformKHR";
const SET_DATA: &CStr = c"clIcdSetPlatformDispatchDataKHR";

/// How a loader comes by a platform's dispatch table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Dispatch {
    /// The driver has one that every loader can use.
    #[default]
    Own,
    /// The loader must build it, as `cl_khr_icd` 2.0 has it.
    OnlyManaged,
    /// The driver announces `cl_khr_icd` 2.0, but lacks this part of it.
    Incomplete(String),
}

/// What the library's `clGetExtensionFunctionAddress` gives for `name`.
pub fn extension(library: Library, name: &CStr) -> Option<usize> {
    let lookup = library.symbol("clGetExtensionFunctionAddress")?;
    // SAFETY: the function takes one C string.
    let function = unsafe { call_function(lookup, &[Address::of(name).0]) };
    (function != 0).then_some(function as usize)
}

pub struct Icd {
    library: Library,
    list: usize,
}

impl Icd {
    const LIST: &str = "clIcdGetPlatformIDsKHR";

    /// None for a library that does not offer `clIcdGetPlatformIDsKHR`.
    pub fn new(library: Library) -> Option<Self> {
        let offered = extension(library, c"clIcdGetPlatformIDsKHR");
        let list = offered.or_else(|| library.symbol(Self::LIST))?;
        Some(Self { library, list })
    }

    /// Having none is no failure.
    pub fn platforms(self) -> Result<Vec<(Platform, Dispatch)>, CallFailure> {
        let call = Self::LIST.into();
        let handles = platforms(EntryPoints::Only(self.list));
        let handles = handles.map_err(|it| CallFailure { call, ..it })?;
        Ok(handles.into_iter().map(|it| self.adopt(it)).collect())
    }

    fn adopt(&self, handle: Handle) -> (Platform, Dispatch) {
        // SAFETY: each object of an installable driver begins with its dispatch table.
        let own = EntryPoints::Table(unsafe { *(handle.0 as *const _) });
        let platform = |functions| Platform { functions, handle };
        if own.find(CallId::clGetPlatformIDs) != Some(ICD2_TAG) {
            return (platform(own), Dispatch::Own);
        }
        let managed = match own.find(CallId::clUnloadCompiler) {
            Some(ICD2_TAG) => self.build_table(handle),
            _ => Err("the tag in its table's clUnloadCompiler".into()),
        };
        match (managed, own.find(CallId::clGetDeviceIDs)) {
            (Ok(table), Some(_)) => (platform(table), Dispatch::Own),
            (Ok(table), None) => (platform(table), Dispatch::OnlyManaged),
            (Err(part), _) => (platform(own), Dispatch::Incomplete(part)),
        }
    }

    /// The error is the name of the function that the driver lacks for it.
    fn build_table(&self, platform: Handle) -> Result<EntryPoints, String> {
        let offered = |name: &CStr| {
            extension(self.library, name).ok_or_else(|| name.to_string_lossy().into_owned())
        };
        let (find, set_data) = (offered(FIND)?, offered(SET_DATA)?);
        let mut table = Vec::new();
        for call in CallId::ALL {
            if let (Some(slot), Ok(name)) = (call.spec().dispatch_slot, CString::new(call.name())) {
                table.resize(table.len().max(slot + 1), 0);
                // SAFETY: the function takes a platform and a C string.
                table[slot] =
                    unsafe { call_function(find, &[platform.0, name.as_ptr() as u64]) } as usize;
            }
        }
        // The driver's objects point to it for as long as the process lives.
        let table = table.leak().as_ptr();
        // SAFETY: the function takes a platform and a pointer, which it only stores.
        unsafe { call_function(set_data, &[platform.0, table as u64]) };
        Ok(EntryPoints::Table(table))
    }
}
