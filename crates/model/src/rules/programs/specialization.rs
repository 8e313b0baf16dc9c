use crate::rules::prelude::*;
use crate::spirv::Module;
use crate::state::objects::{Program, ProgramOrigin};

page! {
    /// A specialization constant is set that the program does not have, or with the wrong size.
    ///
    /// Only a program from SPIR-V has such constants. A boolean one takes 1 byte.
    "specialization-constant", [CL_INVALID_SPEC_ID, CL_INVALID_VALUE, CL_INVALID_PROGRAM], ["clSetProgramSpecializationConstant"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Specialization {
    NoModule(Named),
    Id { id: u32, offered: Vec<u32> },
    Size { id: u32, given: u64, needed: u64 },
}

pub fn check(program: Ref<Program>, id: u32, size: u64) -> Result<(), Specialization> {
    match &program.origin {
        ProgramOrigin::Il(Some(module)) => check_constant(module, id, size),
        ProgramOrigin::Il(None) => Ok(()),
        _ => Err(Specialization::NoModule(program.named())),
    }
}

fn check_constant(module: &Module, id: u32, given: u64) -> Result<(), Specialization> {
    match module.constants.iter().find(|(known, _)| *known == id) {
        None => Err(Specialization::Id {
            id,
            offered: module.constants.iter().map(|(id, _)| *id).collect(),
        }),
        Some(&(_, Some(needed))) if needed != given => {
            Err(Specialization::Size { id, given, needed })
        }
        Some(_) => Ok(()),
    }
}

impl Rule for Specialization {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::NoModule(program) => Diagnosis::new(format!("is given a program from {}, which has no specialization constants", program.born.call))
                .created(program)
                .help("they belong to programs from clCreateProgramWithIL; for source, pass `-D NAME=value` to the build"),
            Self::Id { id, offered } => Diagnosis::new(format!("sets the constant {id}, which the module does not have"))
                .note(format!("the ids of its constants: {}", list(offered, "and")))
                .help("pass the number of the constant's SpecId decoration; a constant that is never used may have been optimised away"),
            Self::Size { id, given, needed } => Diagnosis::new(format!("gives {} for the constant {id}, which takes {}", bytes(*given), bytes(*needed)))
                .help("pass a value of the constant's own type; a boolean is a cl_uchar"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{check_constant as check, *};

    #[test]
    fn a_constant_needs_its_own_id_and_size() {
        let module = Module::read(&crate::spirv::tests::sample()).unwrap();
        let said = |id, size| check(&module, id, size).unwrap_err().describe();
        assert!(check(&module, 7, 8).is_ok() && check(&module, 9, 1).is_ok());
        assert_eq!(
            said(7, 4).message,
            "gives 4 bytes for the constant 7, which takes 8 bytes"
        );
        assert_eq!(said(8, 8).notes, ["the ids of its constants: 7 and 9"]);
    }
}
