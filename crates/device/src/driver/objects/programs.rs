//! Programs that are not simply built from source.

use super::{CallFailure, Context, NULL, Program, c_string};
use clwhy_api::{Address, CallId, Functions};

impl Context {
    pub fn program_of_il(&self, module: &[u8]) -> Result<Program, CallFailure> {
        // SAFETY: the driver reads as many bytes as the slice has.
        let made = unsafe {
            self.0
                .cl
                .clCreateProgramWithIL(self.0.handle, Address::of(module), module.len() as u64)
        }?;
        Ok(Program(self.0.sibling(made, CallId::clReleaseProgram)))
    }

    pub fn program_of_binary(&self, binary: &[u8]) -> Result<Program, CallFailure> {
        let (Self(it), size, start) = (self, binary.len() as u64, Address::of(binary));
        // SAFETY: each list has one entry, for the one device.
        let made = unsafe {
            it.cl.clCreateProgramWithBinary(
                it.handle,
                &[it.device],
                Address::of(&size),
                Address::of(&start),
                NULL,
            )
        }?;
        Ok(Program(it.sibling(made, CallId::clReleaseProgram)))
    }

    pub fn link(&self, units: &[Program], options: &str) -> Result<Program, CallFailure> {
        let (Self(it), units) = (self, Vec::from_iter(units.iter().map(|it| it.0.handle)));
        // SAFETY: the handles are live.
        let made = unsafe {
            it.cl.clLinkProgram(
                it.handle,
                &[it.device],
                &c_string(options),
                &units,
                NULL,
                NULL,
            )
        }?;
        Ok(Program(it.sibling(made, CallId::clReleaseProgram)))
    }
}

impl Program {
    pub fn compile(&self, options: &str) -> Result<(), CallFailure> {
        let Self(it) = self;
        // SAFETY: the handles are live, and there are no headers.
        Ok(unsafe {
            it.cl.clCompileProgram(
                it.handle,
                &[it.device],
                &c_string(options),
                &[],
                NULL,
                NULL,
                NULL,
            )
        }?)
    }
}
