//! Puts the source together: its types and tables, the kernel's head, its variables and its body.

use super::expressions::{literal, qualifier};
use super::schedule::Form;
use super::{Writer, name};
use crate::ir::*;
use crate::labels::{Labels, Named};
use crate::refusal::{Result, unsupported};
use clwhy_launch::il::IlKernel;
use clwhy_launch::instrumented::{ArgumentPart, Space};
use clwhy_launch::language::{FLOAT_LITERALS, Language, OPTION};
use clwhy_launch::program::{CompileTarget, Translation};
use itertools::Itertools;
use std::fmt::Write;

const EXTENSIONS: [&str; 5] = [
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
];

/// The latest language that the device is sure to have, and the build's options that apply to it.
fn options(wanted: &IlKernel) -> Vec<u8> {
    let language = match wanted.target.version.map(|it| it.major) {
        Some(..2) => Language::c(1, 2),
        Some(2) => Language::c(2, 0),
        _ => Language::c(3, 0),
    };
    let given = String::from_utf8_lossy(&wanted.program.options);
    let applies =
        |it: &&str| it.starts_with("-cl-") && !it.starts_with(OPTION) && *it != FLOAT_LITERALS;
    let own = format!("{OPTION}{}", language.name());
    given
        .split_whitespace()
        .filter(applies)
        .chain([&own[..]])
        .join(" ")
        .into()
}

/// By name, which is how the checks tell what it does.
fn sampler(bits: u64) -> String {
    let modes = [
        "NONE",
        "CLAMP_TO_EDGE",
        "CLAMP",
        "REPEAT",
        "MIRRORED_REPEAT",
    ];
    let mode = modes.get((bits >> 1 & 7) as usize).unwrap_or(&modes[0]);
    let is_normalized = if bits & 1 == 0 { "FALSE" } else { "TRUE" };
    let filter = if bits & 0x20 == 0 {
        "NEAREST"
    } else {
        "LINEAR"
    };
    format!("CLK_ADDRESS_{mode} | CLK_NORMALIZED_COORDS_{is_normalized} | CLK_FILTER_{filter}")
}

fn pragmas(target: &CompileTarget, arithmetic: Arithmetic) -> (String, &'static str) {
    let offered = target
        .extensions
        .split_whitespace()
        .filter(|it| EXTENSIONS.contains(it));
    let enabled = offered.map(|it| format!("#pragma OPENCL EXTENSION {it} : enable\n"));
    let floats = match arithmetic {
        Arithmetic::Exact => "#pragma OPENCL FP_CONTRACT OFF\n",
        Arithmetic::Contracted => "#pragma clang fp contract(fast)\n",
        Arithmetic::Reassociated => "#pragma clang fp contract(fast) reassociate(on)\n",
    };
    (enabled.collect(), floats)
}

impl Writer<'_> {
    pub(super) fn file(mut self, wanted: &IlKernel) -> Result<(Translation, Labels)> {
        let is_word = wanted
            .name
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'_');
        if !is_word || wanted.name.starts_with(|it: char| it.is_ascii_digit()) {
            return Err(unsupported("a name that OpenCL C does not allow"));
        }
        let (kernel, body, parts) = (self.kernel, self.body()?, self.parts());
        let all = kernel
            .parameters
            .iter()
            .map(|it| it.value)
            .chain(parts.iter().map(|it| it.0));
        let parameters: Vec<_> = all.collect();
        let head = parameters.iter().map(|it| self.parameter(*it)).join(", ");
        let (outer, inner) = self.variables();
        let (extensions, floats) = pragmas(&wanted.target, kernel.arithmetic);
        // A struct comes after the number that it is made of.
        let types = self
            .declarations
            .values()
            .map(|it| &it.0)
            .sorted_by_key(|it| it.contains("struct"));
        let attributes = kernel
            .attributes
            .iter()
            .map(|it| format!("__attribute__(({it})) "));
        let text = format!(
            "{extensions}{floats}{}\n{outer}{}__kernel void {}({head}) {{\n{inner}{body}}}\n",
            types.format("\n"),
            String::from_iter(attributes),
            wanted.name,
        );
        let labels = Labels {
            lines: self.lines(&text),
            parameters: parameters.into_iter().map(name).collect(),
            parts: parts.into_iter().map(|it| it.1).collect(),
            named: self.named().collect(),
            roots: self.roots().collect(),
            types: self
                .declarations
                .into_iter()
                .map(|(name, it)| (name, it.1))
                .collect(),
        };
        let translation = Translation {
            source: text.into(),
            options: options(wanted),
            target: wanted.target.clone(),
            ..Translation::default()
        };
        Ok((translation, labels))
    }

    fn parts(&self) -> Vec<(Value, ArgumentPart)> {
        let parts = self
            .schedule
            .floating
            .iter()
            .filter_map(|it| match self.kernel[*it].op {
                Op::Part(part) => Some((*it, part)),
                _ => None,
            });
        parts.collect()
    }

    /// Its elements' type, and how many it has.
    fn array(&mut self, address: Value, variable: &Variable) -> (String, u64) {
        let count = variable.size / self.pointers.element(address).size();
        (self.element(address), count.max(1))
    }

    fn parameter(&mut self, value: Value) -> String {
        let Op::Address(variable) = self.kernel[value].op else {
            return format!("{} {}", self.type_of(value), name(value));
        };
        let (element, count) = self.array(value, &self.kernel.variables[variable]);
        let ty = format!("sv_argument{}", value.0);
        let definition = format!("typedef struct {{ {element} sv_all[{count}]; }} {ty};");
        self.declarations
            .insert(ty.clone(), (definition, String::new()));
        format!("{ty} {}", name(value))
    }

    /// The declarations before the kernel, and those at its top.
    fn variables(&mut self) -> (String, String) {
        let (kernel, mut outer, mut inner) = (self.kernel, String::new(), String::new());
        for value in self.schedule.floating.clone() {
            let own = name(value);
            _ = match kernel[value].op {
                Op::Constant(bits) if kernel[value].ty == Type::Sampler => {
                    writeln!(outer, "__constant sampler_t {own} = {};", sampler(bits))
                }
                Op::Unset(_) => writeln!(inner, "{} {own};", self.type_of(value)),
                Op::Address(variable) => match &kernel.variables[variable] {
                    Variable {
                        contents: Contents::Argument(_),
                        ..
                    } => Ok(()),
                    it @ Variable {
                        contents: Contents::Bytes(bytes),
                        ..
                    } => {
                        let ty = self.pointers.element(value).scalar;
                        let entry = |bytes: &[u8]| {
                            literal(
                                ty,
                                bytes
                                    .iter()
                                    .rev()
                                    .fold(0, |high, low| high << 8 | u64::from(*low)),
                            )
                        };
                        let entries = bytes
                            .chunks(ty.bytes.into())
                            .map(entry)
                            .pad_using(1, |_| "0".into())
                            .join(", ");
                        writeln!(
                            outer,
                            "const {} = {{ {entries} }};",
                            self.variable(value, it)
                        )
                    }
                    it => writeln!(inner, "{};", self.variable(value, it)),
                },
                _ => Ok(()),
            };
        }
        for value in self.schedule.values.clone() {
            if self.schedule.forms[value.0] == Form::Hoisted {
                _ = writeln!(inner, "{} {} = 0;", self.type_of(value), name(value));
            }
        }
        (outer, inner)
    }

    fn variable(&mut self, address: Value, variable: &Variable) -> String {
        let (element, count) = self.array(address, variable);
        let space = qualifier(Some(variable.space).filter(|it| *it != Space::Private));
        let alignment = variable
            .alignment
            .max(self.pointers.element(address).size());
        format!(
            "{space}{element} {}[{count}] __attribute__((aligned({alignment})))",
            name(address)
        )
    }

    fn named(&self) -> impl Iterator<Item = (String, Named)> {
        let kernel = self.kernel;
        let parameters = kernel
            .parameters
            .iter()
            .map(|it| (it.value, &it.declaration, ""));
        let others = self
            .schedule
            .floating
            .iter()
            .filter_map(|&value| match kernel[value].op {
                Op::Address(it) | Op::Unset(it) => {
                    let it = &kernel.variables[it];
                    Some((value, &it.declaration, &it.declared[..]))
                }
                // An integer that is passed for a pointer keeps its name.
                Op::Part(part) => {
                    let whole = kernel.parameters.get(part.index as usize)?;
                    kernel[whole.value]
                        .ty
                        .integer()
                        .map(|_| (value, &whole.declaration, ""))
                }
                _ => None,
            });
        parameters
            .chain(others)
            .map(|(value, declaration, declared)| {
                let named = Named {
                    declaration: declaration.clone(),
                    declared: declared.into(),
                };
                (name(value), named)
            })
    }

    fn roots(&self) -> impl Iterator<Item = (String, String)> {
        let values = self.schedule.values.iter();
        values.filter_map(|it| Some((name(*it), name(self.pointers.root(*it)?))))
    }
}
