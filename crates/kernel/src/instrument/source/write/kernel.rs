//! A kernel's further parameters, which `Kernel::plan` fills, and the code that it starts with.

use super::calls::Signals;
use super::spans::{flag, holder};
use super::{Body, Pass};
use crate::instrument::source::program::Function;
use crate::instrument::source::prove;
use crate::instrument::source::read::{Node, Shape};
use clwhy_launch::instrumented::{
    Effects, InstrumentedKernel, InstrumentedParameter, LocalArray, Region, Role, Space,
    WhyUnchecked,
};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// What a kernel and all that it calls come to.
#[derive(Default)]
pub struct Closure {
    /// The kernel's index among the functions, and those of all that it comes to.
    pub kernel: usize,
    pub functions: BTreeSet<usize>,
    sites: Vec<u32>,
    prints: bool,
    reaches_out: bool,
    checked: u32,
    pub watches: u32,
    gaps: BTreeMap<WhyUnchecked, u32>,
    pub votes: bool,
    signals: Signals,
}

impl Closure {
    pub fn of(kernel: usize, bodies: &[Body]) -> Self {
        let mut reach = Self::default();
        let (mut pending, mut seen) = (vec![kernel], BTreeSet::from([kernel]));
        while let Some(body) = pending.pop().map(|index| &bodies[index]) {
            pending.extend(body.callees.iter().filter(|&&callee| seen.insert(callee)));
            reach.checked += body.checked;
            reach.watches += body.watches;
            reach.sites.extend(body.sites.clone());
            reach.votes |= body.votes;
            reach.prints |= body.prints;
            reach.reaches_out |= body.reaches_out;
            reach.signals = reach.signals.join(body.signals);
            for (&gap, count) in &body.gaps {
                *reach.gaps.entry(gap).or_default() += count;
            }
        }
        Self {
            kernel,
            functions: seen,
            ..reach
        }
    }

    /// The checks of a deep instrumented kernel that can be trusted here, and those that cannot
    /// after a poll.
    fn deep_checks(&self) -> [String; 2] {
        let sees_all = self
            .gaps
            .keys()
            .all(|gap| *gap == WhyUnchecked::TangledBarrier);
        // A kernel that stays as it is may hold barriers.
        let sees_order =
            !self.gaps.contains_key(&WhyUnchecked::CalledKernel) && !self.signals.sub_groups;
        let [global, local] = self.signals.may_poll();
        [[sees_order, sees_order, sees_all], [global, local, false]].map(|chosen| {
            let flags = ["GLOBAL_RACES", "LOCAL_RACES", "UNWRITTEN_READS"];
            let flags = flags.into_iter().zip(chosen).filter(|it| it.1);
            flags.fold("0".to_owned(), |all, (flag, _)| all + " | CLWHY_" + flag)
        })
    }
}

fn role(parameter: &Node) -> Role {
    match &parameter.ty.shape {
        Shape::Pointer(pointee) => Role::Pointer(pointee.space.unwrap_or(Space::Global)),
        Shape::Image { .. } => Role::Image,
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
    pub(super) fn describe(&self, reach: &Closure) -> InstrumentedKernel {
        let (program, kernel) = (self.program, &self.program.functions[reach.kernel]);
        let ignores_const = program.casts_const_away || program.has_foreign_pointers;
        // A pointer that is made from an integer may lead anywhere.
        let is_only_read = |it: &Node| {
            program.is_only_read(it.id) && !self.lessons.searched.contains(&Space::Global)
        };
        let sizes = &program.units[kernel.unit].sizes;
        let parameters = kernel.node.parameters().map(|it| InstrumentedParameter {
            name: it.name.clone(),
            role: role(it),
            written: match &it.ty.shape {
                Shape::Pointer(to) => {
                    to.space != Some(Space::Constant)
                        && (!to.is_const || ignores_const)
                        && !is_only_read(it)
                }
                Shape::Image { is_writable, .. } => *is_writable,
                _ => false,
            },
            element: sizes.element_of_parameter(it).map(|it| it.bytes),
            grain: it.ty.pointee().map_or(4, |pointee| program.grain(pointee)),
        });
        let locals = kernel
            .locals()
            .filter(|_| self.checks.deep)
            .map(|it| LocalArray {
                bytes: it.ty.bytes(),
                grain: program.grain(&it.ty),
            });
        let hides_races =
            self.checks.deep && (reach.signals.may_poll()[0] || reach.signals.sub_groups);
        let gaps = reach.gaps.iter().map(|(&gap, &count)| (gap, count));
        InstrumentedKernel {
            name: kernel.node.name.clone(),
            parameters: parameters.collect(),
            parts: Vec::new(),
            checked: reach.checked,
            unchecked: (gaps.chain(hides_races.then_some((WhyUnchecked::OwnSynchronization, 1))))
                .collect(),
            sites: reach.sites.clone(),
            effects: self.effects(reach),
            gathers: self.divergence.gathers_in(reach.kernel),
            polls: reach.signals.may_poll().contains(&true),
            locals: locals.collect(),
            cell_words: self.cell_words(),
            leaves_trail: self.checks.trail,
            proof: prove::proof(program, kernel, &self.provable, &reach.sites),
        }
    }

    fn effects(&self, reach: &Closure) -> Effects {
        let program = self.program;
        let has_gap = |gap| reach.gaps.contains_key(&gap);
        let has_plain_code = has_gap(WhyUnchecked::CalledKernel)
            || has_gap(WhyUnchecked::UnknownFunction)
            || has_gap(WhyUnchecked::UnrewrittenCpp);
        let may_stray = program.has_foreign_pointers && (has_plain_code || !self.is_settled);
        let may_print =
            program.prints && (has_gap(WhyUnchecked::CalledKernel) || program.has_sealed_code);
        match reach.prints {
            _ if reach.reaches_out || may_stray || may_print => Effects::Uncontained,
            true => Effects::Prints,
            false => Effects::OnArguments,
        }
    }

    pub(super) fn cell_words(&self) -> u64 {
        2 + u64::from(self.program.has_atomics)
    }

    pub(super) fn kernel_parameters(&self, declaration: &Node) -> Vec<String> {
        let mut more = vec!["__global uint *clwhy_reports, ulong clwhy_mode".to_owned()];
        more.extend(self.checks.trail.then(|| "ulong clwhy_followed".to_owned()));
        if self.checks.deep {
            more.push("__global ulong *clwhy_shadow, ulong clwhy_share".to_owned());
        }
        for (index, role) in declaration.parameters().map(role).enumerate() {
            more.extend((role != Role::Value).then(|| format!("ulong clwhy_word{index}")));
            if let Role::Pointer(Space::Global | Space::Constant) = role {
                more.push(format!("ulong clwhy_before{index}"));
                more.extend(self.checks.deep.then(|| format!(
                    "__global uchar *clwhy_written{index}, ulong clwhy_origin{index}, ulong clwhy_cell{index}"
                )));
            }
        }
        more
    }

    pub(super) fn prologue(&self, kernel: &Function, reach: &Closure) -> String {
        let mut text = "clwhy_state clwhy_own; CLWHY_STATE = &clwhy_own;\n".to_owned();
        text += "clwhy_begin(clwhy, clwhy_reports, clwhy_mode);\n";
        if self.checks.deep {
            let [checks, muted] = reach.deep_checks();
            text += &format!(
                "clwhy_begin_deep(clwhy, clwhy_shadow, clwhy_share, {checks}, {muted});\n"
            );
        }
        if self.checks.values {
            text +=
                "struct clwhy_origins clwhy_own_origins; clwhy->origins = &clwhy_own_origins;\n";
            text += "clwhy->has_origins = clwhy->has_miscounted = clwhy->skims = clwhy->has_doubts = false;\n";
        }
        if self.checks.trail {
            text += "clwhy_begin_trail(clwhy, clwhy_followed);\n";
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
            if matches!(role(parameter), Role::Pointer(it) if self.lessons.searched.contains(&it)) {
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
            let space = flag(space);
            format!("clwhy_argument({start}, clwhy_word{index}, {region}, {space})")
        };
        let address = if parameter.ty.is_reference { "&" } else { "" };
        let at = format!("CLWHY_AT({address}{})", parameter.name);
        Some(match role(parameter) {
            Role::Value => return None,
            Role::Image | Role::Sampler => span("0", None),
            Role::Pointer(Space::Local) if self.checks.deep => {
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
                match self.checks.deep {
                    true => format!("clwhy_shade_buffer(clwhy, {span}, {shadows})"),
                    false => span,
                }
            }
        })
    }
}
