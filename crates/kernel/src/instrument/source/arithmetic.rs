//! Which operations can go wrong, and how. The checks and the prover both go by this.

use super::program::{Callee, ParsedProgram};
use super::read::{Kind, Node};
use clwhy_launch::number::{NumberKind, NumberType};

/// What an operation asks of its operands, which are of this type.
#[derive(Clone, Copy)]
pub enum Demand<'a> {
    /// That the result of `+`, `-` or `*` fits. A negation has no left operand, and `++` no right one.
    NoOverflow(char, NumberType),
    /// That the divisor is not 0, and the quotient fits.
    Divisible(NumberType),
    /// That this operand fits the type once it has been rounded by the named function.
    Fits(&'a Node, NumberType, &'static str),
    /// That these two have 24 bits.
    Narrow([&'a Node; 2], NumberType),
    /// That the first is not above the second.
    Ordered([&'a Node; 2]),
}

/// How the result of a floating-point operation depends on its operands.
#[derive(Clone, Copy, PartialEq)]
pub enum Dependence {
    ByLane,
    AcrossLanes,
    /// It is one of them.
    ByChoice,
}

const BY_LANE: &str = "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos \
    cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmod hypot ldexp lgamma log log2 log10 log1p logb \
    mad nextafter pow pown powr remainder rint rootn round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc \
    divide recip degrees radians mix step smoothstep sign";
const ACROSS_LANES: &str = "dot cross length distance normalize";
const BY_CHOICE: &str = "fmin fmax min max minmag maxmag clamp select";

/// None unless the built-in function is a pure one of floats.
pub fn dependence(function: &str) -> Option<Dependence> {
    let name = ["native_", "half_", "fast_"]
        .iter()
        .fold(function, |name, start| name.trim_start_matches(start));
    let is_in = |names: &str| names.split_whitespace().any(|it| it == name);
    match () {
        _ if is_in(BY_LANE) || name.starts_with("convert_") => Some(Dependence::ByLane),
        _ if is_in(ACROSS_LANES) => Some(Dependence::AcrossLanes),
        _ => is_in(BY_CHOICE).then_some(Dependence::ByChoice),
    }
}

/// The values that a signed integer may have to be narrowed to this type. A `char` also serves as a byte.
pub fn narrow_limits(target: NumberType) -> (i128, i128) {
    let (low, high) = target.scalar.limits();
    (low, high.max(u8::MAX.into()))
}

fn is_signed(number: &NumberType) -> bool {
    number.scalar.kind == NumberKind::Signed
}

/// Bits are cut off on purpose, and so is whatever has a cast.
fn conversion<'a>(
    operand: &'a Node,
    to: NumberType,
    rounding: &'static str,
    is_cast: bool,
) -> Option<Demand<'a>> {
    let (from, written) = (operand.ty.number()?, operand.as_written().bare());
    let is_bits = matches!(written.kind, Kind::Binary | Kind::Unary { .. })
        && matches!(&written.name[..], "&" | "|" | "^" | "<<" | ">>" | "~");
    let narrows = is_signed(&from) && is_signed(&to) && to.scalar.bytes < from.scalar.bytes;
    let can_fail = from.scalar.is_float() || narrows && !is_cast && !is_bits;
    (can_fail && !to.scalar.is_float()).then_some(Demand::Fits(operand, to, rounding))
}

fn of_call<'a>(name: &str, arguments: &'a [Node], result: NumberType) -> Option<Demand<'a>> {
    match (name, arguments) {
        ("mul24" | "mad24", [a, b, ..]) => Some(Demand::Narrow([a, b], result)),
        ("clamp", [_, low, high]) => Some(Demand::Ordered([low, high])),
        (_, [operand]) if name.starts_with("convert_") && !name.contains("_sat") => {
            let rounding = match name.rsplit('_').next()? {
                "rte" => "rint",
                "rtp" => "ceil",
                "rtn" => "floor",
                _ => "trunc",
            };
            conversion(operand, result, rounding, false)
        }
        _ => None,
    }
}

pub fn demand<'a>(program: &ParsedProgram<'a>, node: &'a Node) -> Option<Demand<'a>> {
    let result = node.ty.number()?;
    // That of a compound assignment is the type that its right operand has been given.
    let computed = node.children.last()?.ty.number();
    let computed = computed.filter(|it| !it.scalar.is_float() && !result.scalar.is_float());
    let can_overflow = computed.filter(|it| is_signed(it) && is_signed(&result));
    let demand = match (
        &node.kind,
        node.name.strip_suffix('=').unwrap_or(&node.name),
    ) {
        (Kind::Binary | Kind::Assignment, "/" | "%") => Demand::Divisible(computed?),
        (Kind::Binary | Kind::Assignment, operator @ ("+" | "-" | "*"))
        | (Kind::Unary { .. }, operator @ ("-" | "++" | "--")) => {
            let is_promoted = |it: &NumberType| it.scalar.bytes >= 4 || it.lanes == 1;
            Demand::NoOverflow(operator.chars().next()?, can_overflow.filter(is_promoted)?)
        }
        (Kind::Cast(_), _)
            if node.loaded().is_none() && node.children[0].ty.number()?.lanes == result.lanes =>
        {
            conversion(
                &node.children[0],
                result,
                "trunc",
                node.range != node.children[0].range,
            )?
        }
        (Kind::Call, _) if let Callee::BuiltIn(name, _) = program.callee(node) => {
            of_call(name, node.arguments(), result)?
        }
        _ => return None,
    };
    let is_constant = |it: &'a Node| program.is_constant(it);
    let is_settled = match demand {
        Demand::Ordered(ends) => ends.into_iter().all(is_constant),
        Demand::Fits(operand, ..) => is_constant(operand),
        Demand::Divisible(_) if let Ok(1..) = node.children[1].core().name.parse::<u64>() => true,
        _ => node.modified().is_none() && is_constant(node),
    };
    (!is_settled).then_some(demand)
}
