//! A build that fails for want of memory. Compilers give the sum, but not the variables.

use super::ahead::Needs;
use crate::build::log::CompilerLog;
use crate::host::{Build, Sources};
use crate::rules::launch::constant_memory;
use crate::rules::launch::wording::{KernelSubject, Occasion};
use crate::rules::programs::build_failed::BuildFailed;
use crate::state::capacity::Capacity;
use crate::{Fault, FaultClass};
use clwhy_launch::footprint::Footprint;
use clwhy_launch::program::Translation;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Space {
    Private,
    Local,
    Constant,
}

/// What NVIDIA's, AMD's and Intel's compilers say. To NVIDIA, local data is private memory.
fn lacking(log: &str) -> Option<Space> {
    const PHRASES: [(&str, Space); 8] = [
        ("too much shared data", Space::Local),
        ("too much global constant data", Space::Constant),
        ("too much local data", Space::Private),
        ("local memory (", Space::Local),
        ("local memory limit exceeded", Space::Local),
        ("stack frame size (", Space::Private),
        ("stack size limit exceeded", Space::Private),
        ("scratch space exceeds", Space::Private),
    ];
    let mut errors = log.lines().filter(|line| line.contains("error"));
    errors.find_map(|line| Some(PHRASES.iter().find(|it| line.contains(it.0))?.1))
}

pub fn explain(
    host: &dyn Sources,
    build: &Build,
    device: &Capacity,
    log: &CompilerLog,
) -> Option<Fault> {
    let space = lacking(&log.text)?;
    blame(space, build.footprints(host).ok()?, device)
}

/// The fault of a failed build that no program made.
pub fn failed_build(
    log: &str,
    translation: &Translation,
    device: &Capacity,
    kernels: &[Footprint],
) -> Fault {
    let short = lacking(log).and_then(|space| blame(space, kernels, device));
    short.unwrap_or_else(|| {
        let log = CompilerLog::new(log.into(), Some(translation));
        BuildFailed::on(log, Some((&device.name, &translation.target))).into()
    })
}

fn blame(space: Space, kernels: &[Footprint], device: &Capacity) -> Option<Fault> {
    let is_wrong = |it: &Fault| it.class() == FaultClass::Wrong;
    let of_one = |it: &Footprint| {
        let subject = KernelSubject::new(Occasion::FailedBuild, &it.kernel, Ok(it.clone()));
        let needs = Needs::new(subject, device, None);
        match space {
            Space::Private => needs.check_private().err().filter(is_wrong),
            Space::Local => needs.check_local().err(),
            Space::Constant => needs.check_constant().err(),
        }
    };
    let of_all = || constant_memory::check_shared_tables(kernels, device.constant).err();
    kernels.iter().find_map(of_one).or_else(|| match space {
        Space::Constant => of_all().map(Fault::from),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use clwhy_launch::footprint::Variable;

    #[test]
    fn each_compilers_complaint_names_its_memory() {
        let logs = [
            "ptxas error   : Entry function 'k' uses too much shared data (0x20000 bytes, 0xc000 max)",
            "ptxas error   : File uses too much global constant data (0x18000 bytes, 0x10000 max)",
            "error: <unknown>:0:0: stack frame size (400016) exceeds limit (131056) in function 'k'",
            "warning: stack frame size (9000) exceeds limit (8192)\nerror: no such name",
        ];
        let spaces = [
            Some(Space::Local),
            Some(Space::Constant),
            Some(Space::Private),
            None,
        ];
        assert_eq!(logs.map(lacking), spaces);
    }

    #[test]
    fn tables_that_fit_each_kernel_can_overflow_the_program() {
        let kernel = |name: &str| Footprint {
            kernel: name.into(),
            constant: vec![Variable {
                name: format!("{name}_table"),
                bytes: 40000,
                ..Variable::default()
            }],
            ..Footprint::default()
        };
        let device = Capacity {
            constant: 65536,
            ..Capacity::default()
        };
        assert!(blame(Space::Constant, &[kernel("a"), kernel("a")], &device).is_none());
        let fault = blame(Space::Constant, &[kernel("a"), kernel("b")], &device).unwrap();
        assert!(fault.describe().message.contains("80000 bytes"));
    }
}
