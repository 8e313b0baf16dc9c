//! The probe's own calls to the driver. They take the route of the program's call, and are not
//! checked, logged or counted.

use crate::call::CallInProgress;
use crate::thread::Active;
use crate::{os, routes};
use clwhy_api::constants::CL_DEVICE_TYPE_ALL;
use clwhy_api::signature::Translation;
use clwhy_api::{CallId, Handle, Words};

/// No honest answer is longer.
const LONGEST_ANSWER: u64 = 1 << 26;

impl CallInProgress<'_> {
    /// # Safety
    /// The arguments must be fit for the call.
    pub unsafe fn invoke(&self, call: CallId, arguments: &[u64]) -> Option<u64> {
        let target = Some(routes::target(self.route, call)).filter(|target| *target != 0)?;
        let mut words = Words::default();
        words.get_mut(..arguments.len())?.copy_from_slice(arguments);
        let _restore = self.thread.activate(Active::PROBE);
        // SAFETY: the target is this call's, and the caller vouches for the arguments.
        Some(unsafe { os::forward(target, &words) })
    }

    /// For calls that end with the room, the destination and where the needed room goes.
    fn fill(&self, call: CallId, leading: &[u64], room: u64, destination: *mut u8) -> Option<u64> {
        let mut needed = 0u64;
        let arguments = [leading, &[room, destination as u64, &raw mut needed as u64]].concat();
        // SAFETY: the model asks only about objects that are live or that the driver has just been
        // given, and both callers pass a destination with this much room.
        let status = unsafe { self.invoke(call, &arguments) }?;
        (status as i32 == 0).then_some(needed)
    }

    pub fn needed_room(&self, call: CallId, leading: &[u64]) -> Option<u64> {
        self.fill(call, leading, 0, std::ptr::null_mut())
    }

    /// Asks for the number of elements, and then for them.
    pub fn fetch(&self, call: CallId, leading: &[u64], element_size: u64) -> Option<Vec<u8>> {
        let count = self
            .needed_room(call, leading)
            .filter(|count| *count <= LONGEST_ANSWER)?;
        let mut bytes = vec![0; (count * element_size) as usize];
        if count > 0 {
            self.fill(call, leading, count, bytes.as_mut_ptr())?;
        }
        Some(bytes)
    }

    pub fn all_devices(&self, platform: Handle) -> Vec<Handle> {
        let bytes = self
            .fetch(CallId::clGetDeviceIDs, &[platform.0, CL_DEVICE_TYPE_ALL], 8)
            .unwrap_or_default();
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|word| Handle(u64::from_ne_bytes(*word)))
            .collect()
    }

    pub fn supported_formats(
        &self,
        context: Handle,
        flags: u64,
        mem_type: u32,
    ) -> Option<Vec<[u32; 2]>> {
        let bytes = self.fetch(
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

    pub fn lend_twin(
        &self,
        [context, device]: [Handle; 2],
        translation: &Translation,
        name: &str,
        inspect: &mut dyn FnMut(Handle),
    ) -> Option<()> {
        let source = [&translation.source[..], b"\0"].concat();
        let options = [&translation.options[..], b" -cl-kernel-arg-info -w\0"].concat();
        let name = [name.as_bytes(), b"\0"].concat();
        let (strings, devices) = ([source.as_ptr()], [device.0]);
        let is_made = |handle: &u64| *handle != 0;
        // SAFETY: the context and the device are those of a live kernel, each pointer leads to a
        // local that outlives its call, and each new object is released once.
        unsafe {
            let program = self
                .invoke(
                    CallId::clCreateProgramWithSource,
                    &[context.0, 1, strings.as_ptr() as u64],
                )
                .filter(is_made)?;
            let built = self.invoke(
                CallId::clBuildProgram,
                &[program, 1, devices.as_ptr() as u64, options.as_ptr() as u64],
            );
            if built.is_some_and(|status| status as i32 == 0)
                && let Some(kernel) = self
                    .invoke(CallId::clCreateKernel, &[program, name.as_ptr() as u64])
                    .filter(is_made)
            {
                inspect(Handle(kernel));
                self.invoke(CallId::clReleaseKernel, &[kernel]);
            }
            self.invoke(CallId::clReleaseProgram, &[program]).map(drop)
        }
    }
}
