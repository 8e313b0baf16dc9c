use super::prelude::*;
use crate::environment::Environment;
use crate::examination::{USUAL_PATH, Workaround};

page! {
    /// A driver fails, or shows no device, because of an environment variable.
    ///
    /// The doctor tried the driver again with that one variable changed, and it did better.
    /// `CUDA_VISIBLE_DEVICES` and `ROCR_VISIBLE_DEVICES` hide GPUs from OpenCL too; a batch system
    /// sets them to the GPUs that the job asked for.
    "variable-breaks-driver", [CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the variable's name.
pub struct VariableBreaksDriver<'a>(&'a Environment, &'a str);

pub fn check<'a>(environment: &'a Environment, it: &'a Driver) -> Option<VariableBreaksDriver<'a>> {
    match it.workaround.as_ref()? {
        Workaround::Unset(name) => Some(VariableBreaksDriver(environment, name)),
        Workaround::UsualPath => Some(VariableBreaksDriver(environment, "PATH")),
        _ => None,
    }
}

impl Rule for VariableBreaksDriver<'_> {
    fn describe(&self) -> Diagnosis {
        let (name, setting) = (self.1, self.0.spell(self.1));
        if name == "PATH" {
            let message = format!("PoCL runs the linker (ld), which {setting} does not lead to");
            let help = format!("add the system's folders (`export PATH=\"$PATH:{USUAL_PATH}\"`)");
            return Diagnosis::new(message).help(help);
        }
        let message = format!("the cause is {setting}, for without it that does not happen");
        Diagnosis::new(message).help(format!("correct it, or {}", self.0.system.unset(name)))
    }
}
