//! Calls that need what the rehearsed device lacks.

use crate::host::RehearsedDevice;
use crate::rules::general::unsupported_feature::{self, UnsupportedFeature};
use crate::rules::memory::svm_allocation;
use crate::{Check, FaultClass};
use clwhy_api::constants::{
    CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE,
};
use clwhy_api::queries::*;
use clwhy_api::status::{CL_INVALID_OPERATION, CL_INVALID_QUEUE_PROPERTIES};
use clwhy_api::{Address, Call, CallId, Origin, Status};

pub fn refusal(check: &Check, device: &RehearsedDevice) -> Option<Status> {
    let is_lacking = match check.call() {
        Call::clCreateCommandQueue(it) => return queue(device, it.properties),
        Call::clCreateCommandQueueWithProperties(it) => {
            let key = CL_QUEUE_PROPERTIES.into();
            return queue(device, check.memory().property(it.properties, key)?);
        }
        Call::clGetExtensionFunctionAddress(it) => hides_function(check, device, it.func_name),
        Call::clGetExtensionFunctionAddressForPlatform(it) => {
            hides_function(check, device, it.func_name)
        }
        Call::clSVMAlloc(it) => {
            let offered = device.capability(CL_DEVICE_SVM_CAPABILITIES)?;
            offered == 0 || svm_allocation::lacking_flag(it.flags, offered).is_some()
        }
        _ => {
            let is_explained =
                |it| unsupported_feature::check(check.host, check.called, it).is_err();
            unsupported_feature::is_denied(check.called, device)
                && check.devices().any(is_explained)
        }
    };
    is_lacking.then_some(CL_INVALID_OPERATION)
}

fn queue(device: &RehearsedDevice, flags: u64) -> Option<Status> {
    let offered = device.capability(match flags & CL_QUEUE_ON_DEVICE {
        0 => CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
        _ => CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
    })?;
    let optional = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    (flags & optional & !offered != 0).then_some(CL_INVALID_QUEUE_PROPERTIES)
}

/// Programs ask for a function to learn whether they may use it, so that is only noted.
fn hides_function(check: &Check, device: &RehearsedDevice, name: Address) -> bool {
    let spec = CallId::from_name(&check.memory().text(name)).map(CallId::spec);
    // A loader has those in its table on any machine.
    let origin = spec
        .filter(|it| it.dispatch_slot.is_none())
        .map(|it| it.origin);
    let Some(Origin::Extension(extension)) = origin else {
        return false;
    };
    let is_lacking = device.lacks_functions_of(extension);
    if is_lacking {
        let name = device.text(CL_DEVICE_NAME).unwrap_or_default();
        check.raise_as(
            FaultClass::Harmless,
            UnsupportedFeature::of_extension(name, extension).into(),
        );
    }
    is_lacking
}
