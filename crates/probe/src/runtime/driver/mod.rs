//! The probe's own calls to the driver. They take the route of the program's call, and are not
//! checked, logged or counted.

mod context;
mod route;

pub use context::{Driver, Own, address, list, terminated};
pub use route::Route;

use crate::runtime::CallInProgress;
use clwhy_api::constants::CL_DEVICE_TYPE_ALL;
use clwhy_api::{CallId, Handle};
use clwhy_launch::program::Translation;

impl CallInProgress<'_> {
    pub fn driver(&self) -> Route {
        Route {
            index: self.route,
            thread: Some(self.thread),
        }
    }

    /// # Safety
    /// The arguments must be fit for the call.
    pub unsafe fn invoke(&self, call: CallId, arguments: &[u64]) -> Option<u64> {
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.driver().invoke(call, arguments) }
    }

    pub fn all_devices(&self, platform: Handle) -> Vec<Handle> {
        let leading = [platform.0, CL_DEVICE_TYPE_ALL];
        let devices = self.driver().words(CallId::clGetDeviceIDs, &leading, 8);
        devices.into_iter().map(Handle).collect()
    }

    pub fn supported_formats(
        &self,
        context: Handle,
        flags: u64,
        mem_type: u32,
    ) -> Option<Vec<[u32; 2]>> {
        let bytes = self.driver().fetch(
            CallId::clGetSupportedImageFormats,
            &[context.0, flags, mem_type.into()],
            8,
        )?;
        let fields: Vec<_> = bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_ne_bytes)
            .collect();
        Some(fields.as_chunks().0.to_vec())
    }

    /// An event that has ended with this error. It is never freed, so its handle is never reused.
    pub fn failed_event(&self, context: Handle, status: clwhy_api::Status) -> Option<u64> {
        // SAFETY: the context is that of a live queue, and the event is new.
        unsafe {
            let event = self
                .invoke(CallId::clCreateUserEvent, &[context.0])
                .filter(|it| *it != 0)?;
            self.invoke(CallId::clSetUserEventStatus, &[event, status.0 as u64]);
            self.invoke(CallId::clRetainEvent, &[event]).map(|_| event)
        }
    }

    pub fn with_argument_info(
        &self,
        [context, device]: [Handle; 2],
        translation: &Translation,
        name: &str,
        inspect: &mut dyn FnMut(Handle),
    ) -> Option<()> {
        let program = Driver::new(self.route, context.0).program(&translation.source)?;
        let options = [&translation.options[..], b" -cl-kernel-arg-info -w"].concat();
        (program.build(CallId::clBuildProgram, device.0, &options)).ok()?;
        let kernel = program.kernel(name)?;
        inspect(Handle(kernel.handle));
        Some(())
    }
}
