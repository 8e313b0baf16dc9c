//! Records what is set on a kernel.

use crate::Check;
use crate::state::kernel_facts::Shape;
use crate::state::objects::{ArgumentCall, Kernel};
use crate::state::setting::Setting;
use clwhy_api::{CallId, args};
use clwhy_launch::Passed;

/// Past this, a size is a mistake that the driver has overlooked.
const LARGEST_VALUE: u64 = 1 << 24;

pub fn value(check: &Check, call: args::clSetKernelArg) {
    let Some(kernel) = check.get::<Kernel>(call.kernel) else {
        return;
    };
    let read = |from, into: &mut [u8]| check.host.read(from, into);
    let objects = &check.model.objects;
    let classified = objects.classify(check.cache, true, read, call, Some);
    let setting = classified.as_ref().map_or(Setting::Value, |it| it.setting);
    kernel.set(call.arg_index, setting);
    if setting == Setting::Value && check.model.host_memory.svm.exists() {
        kernel.keep_words(call, read);
    }
    if let Some(classified) = classified.filter(|_| !check.found_fault()) {
        kernel.facts.vet(call.arg_index, classified.shape);
    }
    if setting.is_whole() {
        return;
    }
    keep(check, &kernel, call.arg_index, || {
        if call.arg_value.is_null() {
            return Passed::Size(call.arg_size);
        }
        let size = call.arg_size.min(LARGEST_VALUE);
        let bytes = check.memory().all_bytes(call.arg_value, size);
        bytes.map_or(Passed::Unknown, |it| Passed::value(&it))
    });
}

pub fn pointer(check: &Check, call: args::clSetKernelArgSVMPointer) {
    let Some(kernel) = check.get::<Kernel>(call.kernel) else {
        return;
    };
    let setting = match check.id {
        CallId::clSetKernelArgDevicePointerEXT => Setting::DeviceAddress(call.arg_value),
        _ => Setting::Svm(call.arg_value),
    };
    kernel.set(call.arg_index, setting);
    if !check.found_fault() {
        kernel.facts.vet(call.arg_index, Shape::SVM);
    }
    keep(check, &kernel, call.arg_index, || {
        Passed::Pointer(check.id, call.arg_value)
    });
}

fn keep(check: &Check, kernel: &Kernel, index: u32, read: impl FnOnce() -> Passed) {
    if check.model.keeps_arguments {
        let passed = read();
        let site = passed.is_null().then(|| check.full_site());
        kernel.keep_call(index, ArgumentCall { passed, site });
    }
}

pub fn exec_info(check: &Check, call: args::clSetKernelExecInfo) {
    if let Some(kernel) = check.get::<Kernel>(call.kernel) {
        let size = call.param_value_size.min(LARGEST_VALUE);
        let value = check.memory().bytes(call.param_value, size);
        kernel.set_exec_info(call.param_name, value);
    }
}
