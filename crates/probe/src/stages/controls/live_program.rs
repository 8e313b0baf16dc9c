//! Asks the driver about one of the program's programs.

use crate::runtime::driver::DriverRoute;
use clwhy_api::queries::*;
use clwhy_api::{Address, Functions, Handle, Question};
use std::time::{Duration, Instant};

/// A program that is live, with the way to its driver.
pub struct LiveProgram(pub DriverRoute, pub Handle);

impl LiveProgram {
    pub fn info(&self, name: u32) -> Question<'_, DriverRoute> {
        // SAFETY: the program is live.
        unsafe { self.0.clGetProgramInfo(self.1, name) }
    }

    pub fn build_info(&self, device: Handle, name: u32) -> Question<'_, DriverRoute> {
        // SAFETY: the program is live, and has named this device.
        unsafe { self.0.clGetProgramBuildInfo(self.1, device, name) }
    }

    pub fn device_text(&self, device: Handle, name: u32) -> String {
        // SAFETY: the program has named this device.
        let answer = unsafe { self.0.clGetDeviceInfo(device, name) };
        answer.text().unwrap_or_default()
    }

    /// Waits for the build on this device to end.
    pub fn status(&self, device: Handle) -> Option<i32> {
        let start = Instant::now();
        let status = self.build_info(device, CL_PROGRAM_BUILD_STATUS);
        loop {
            match status.number().ok()? {
                CL_BUILD_IN_PROGRESS if start.elapsed() < BUILD_TIME_LIMIT => {
                    std::thread::sleep(Duration::from_millis(1));
                }
                status => return Some(status),
            }
        }
    }

    /// One for each of the program's devices, or none.
    pub fn binaries(&self) -> Vec<Vec<u8>> {
        let sizes = self.info(CL_PROGRAM_BINARY_SIZES).words();
        let sizes = sizes.unwrap_or_default().into_iter();
        let mut binaries: Vec<_> = sizes.map(|size| vec![0; size as usize]).collect();
        let start = |it: &mut Vec<u8>| it.first_mut().map_or(0, |it| Address::of_mut(it).0);
        let mut starts: Vec<_> = binaries.iter_mut().map(start).collect();
        // The driver writes through these, each of which leads to as many bytes as it asked for.
        let fetched = self.info(CL_PROGRAM_BINARIES).fill(&mut starts);
        fetched.map_or(Vec::new(), |()| binaries)
    }

    /// PoCL's binary holds machine code for each kernel, which it makes only when it is asked. For a
    /// library of kernels that the program never launches, that takes minutes or never ends.
    pub fn has_costly_binary(&self, devices: &[Handle]) -> bool {
        let version = |device: &Handle| self.device_text(*device, CL_DEVICE_VERSION).to_lowercase();
        let kernels = || self.info(CL_PROGRAM_NUM_KERNELS).number::<u64>();
        devices.iter().any(|it| version(it).contains("pocl"))
            && kernels().is_ok_and(|it| it > FEW_KERNELS)
    }
}

const CL_BUILD_IN_PROGRESS: i32 = -3;

/// For a build that goes on in the background. Its callback may be waiting for the program.
const BUILD_TIME_LIMIT: Duration = Duration::from_secs(120);

/// Of a program whose binary PoCL is asked for.
const FEW_KERNELS: u64 = 4;
