//! A kernel's further parameters, which `Kernel::plan` fills, and the code that it starts with.

use super::calls::Signals;
use super::spans::{flag, holder};
use super::{Body, Pass};
use crate::instrument::program::Function;
use crate::instrument::prove;
use crate::instrument::read::{Node, Shape};
use clwhy_api::twin::{Gap, Kernel, Local, Parameter, Proof, Region, Role, Space};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// What a kernel and all that it calls come to.
#[derive(Default)]
pub struct Reach {
    checked: u32,
    gaps: BTreeMap<Gap, u32>,
    pub votes: bool,
    signals: Signals,
}

impl Reach {
    pub fn of(kernel: usize, bodies: &[Body]) -> Self {
        let mut reach = Self::default();
        let (mut pending, mut seen) = (vec![kernel], BTreeSet::from([kernel]));
        while let Some(body) = pending.pop().map(|index| &bodies[index]) {
            pending.extend(body.callees.iter().filter(|&&callee| seen.insert(callee)));
            reach.checked += body.checked;
            reach.votes |= body.votes;
            reach.signals = reach.signals.join(body.signals);
            for (&gap, count) in &body.gaps {
                *reach.gaps.entry(gap).or_default() += count;
            }
        }
        reach
    }

    /// The checks of a deep twin that can be trusted here.
    fn deep_checks(&self) -> String {
        let sees_all = self.gaps.keys().all(|gap| *gap == Gap::TangledBarrier);
        // A kernel that stays as it is may hold barriers.
        let sees_barriers = !self.gaps.contains_key(&Gap::CalledKernel);
        let [global, local] = self.signals.leave_races_plain();
        let checks = [
            (global && sees_barriers, " | CLWHY_GLOBAL_RACES"),
            (local && sees_barriers, " | CLWHY_LOCAL_RACES"),
            (sees_all, " | CLWHY_UNWRITTEN_READS"),
        ];
        let trusted = checks.into_iter().filter(|check| check.0);
        trusted.fold("0".to_owned(), |all, (_, check)| all + check)
    }
}

fn role(parameter: &Node) -> Role {
    match &parameter.ty.shape {
        Shape::Pointer(pointee) => Role::Pointer(pointee.space.unwrap_or(Space::Global)),
        Shape::Image(_) => Role::Image,
        Shape::Sampler => Role::Sampler,
        _ => Role::Value,
    }
}

/// The parameters and then the variables in local memory, in the order of their shadows.
pub fn local_arrays<'a>(kernel: &Function<'a>) -> impl Iterator<Item = &'a Node> {
    let passed = kernel.node.parameters();
    let passed = passed.filter(|it| role(it) == Role::Pointer(Space::Local));
    passed.chain(kernel.locals())
}

impl Pass<'_> {
    pub(super) fn describe(&self, kernel: &Function, reach: &Reach) -> Kernel {
        let program = self.program;
        let parameters = kernel.node.parameters().map(|parameter| {
            let pointee = parameter.ty.pointee();
            let is_writable = role(parameter) != Role::Pointer(Space::Constant);
            let is_written = pointee.is_some_and(|it| !it.is_const || program.casts_const_away);
            Parameter {
                name: parameter.name.clone(),
                role: role(parameter),
                written: is_writable && is_written,
                grain: pointee.map_or(4, |pointee| program.grain(pointee)),
            }
        });
        let locals = kernel.locals().filter(|_| self.deep).map(|local| Local {
            bytes: local.ty.bytes(),
            grain: program.grain(&local.ty),
        });
        let hides_races = self.deep && reach.signals.leave_races_plain() != [true; 2];
        let gaps = reach.gaps.iter().map(|(&gap, &count)| (gap, count));
        Kernel {
            name: kernel.node.name.clone(),
            parameters: parameters.collect(),
            checked: reach.checked,
            unchecked: (gaps.chain(hides_races.then_some((Gap::OwnSynchronization, 1)))).collect(),
            locals: locals.collect(),
            proof: match self.deep {
                true => Proof::default(),
                false => prove::proof(program, kernel, &self.provable),
            },
        }
    }

    pub(super) fn kernel_parameters(&self, declaration: &Node) -> Vec<String> {
        let mut more = vec!["__global uint *clwhy_report".to_owned()];
        if self.deep {
            more.push("__global ulong *clwhy_shadow, ulong clwhy_share".to_owned());
        }
        for (index, role) in declaration.parameters().map(role).enumerate() {
            more.extend((role != Role::Value).then(|| format!("ulong clwhy_word{index}")));
            if let Role::Pointer(Space::Global | Space::Constant) = role {
                more.push(format!("ulong clwhy_before{index}"));
                more.extend(self.deep.then(|| format!(
                    "__global uchar *clwhy_written{index}, ulong clwhy_origin{index}, ulong clwhy_cell{index}"
                )));
            }
        }
        more
    }

    pub(super) fn prologue(&self, kernel: &Function, reach: &Reach) -> String {
        let mut text = "clwhy_state clwhy_own; CLWHY_STATE = &clwhy_own;\n".to_owned();
        text += "clwhy_begin(clwhy, clwhy_report);\n";
        if self.deep {
            let checks = reach.deep_checks();
            _ = writeln!(
                text,
                "clwhy_begin_deep(clwhy, clwhy_shadow, clwhy_share, {checks});"
            );
        }
        if reach.votes {
            // A vector keeps the alignment that the variables after it happened to have.
            text += "__local uint4 clwhy_votes; clwhy_open_votes(clwhy, &clwhy_votes);\n";
        }
        let mut slot = 0;
        for (index, parameter) in kernel.node.parameters().enumerate() {
            let Some(span) = self.span_of_argument(kernel, index, parameter) else {
                continue;
            };
            let holder = holder(parameter.id);
            _ = writeln!(text, "clwhy_span {holder} = {span};");
            if matches!(role(parameter), Role::Pointer(it) if self.hindsight.searched.contains(&it))
            {
                _ = writeln!(text, "clwhy->known[{slot}] = {holder};");
                slot += 1;
            }
        }
        text
    }

    fn span_of_argument(
        &self,
        kernel: &Function,
        index: usize,
        parameter: &Node,
    ) -> Option<String> {
        let region = Region::Argument(index as u32).number();
        let span = |start: &str, space| {
            format!(
                "clwhy_argument({start}, clwhy_word{index}, {region}, {})",
                flag(space)
            )
        };
        let at = format!("CLWHY_AT({})", parameter.name);
        Some(match role(parameter) {
            Role::Value => return None,
            Role::Image | Role::Sampler => span("0", None),
            Role::Pointer(Space::Local) if self.deep => {
                let array = local_arrays(kernel).position(|it| it.id == parameter.id)?;
                let shift = self.program.grain(parameter.ty.pointee()?).ilog2();
                let span = span(&at, Some(Space::Local));
                format!("clwhy_shade_local(clwhy, {span}, {array}, {shift})")
            }
            Role::Pointer(Space::Local) => span(&at, Some(Space::Local)),
            Role::Pointer(space) => {
                let span = span(&format!("{at} - clwhy_before{index}"), Some(space));
                let shadows =
                    format!("clwhy_written{index}, clwhy_origin{index}, clwhy_cell{index}");
                match self.deep {
                    true => format!("clwhy_shade_buffer(clwhy, {span}, {shadows})"),
                    false => span,
                }
            }
        })
    }
}
