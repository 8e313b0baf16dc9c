//! The reader of SPIR-V, and the lifter.
#![no_main]

use clwhy_launch::il::{IlKernel, IlProgram, Words};

const ENTRY_POINT: u32 = 15;

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    let Ok(words) = Words::read(module) else {
        return;
    };
    for entry in words
        .instructions()
        .filter(|it| it.opcode == ENTRY_POINT)
        .take(4)
    {
        let name = entry
            .operands
            .iter()
            .skip(2)
            .flat_map(|it| it.to_le_bytes());
        let kernel = IlKernel {
            name: name.take_while(|it| *it != 0).map(char::from).collect(),
            program: IlProgram {
                modules: vec![module.into()],
                options: Vec::new(),
            },
            ..IlKernel::default()
        };
        _ = clwhy_spirv::lift(&kernel, true);
    }
});
