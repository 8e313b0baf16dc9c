//! Kernels' names as people read them. A SYCL compiler names a kernel by the mangled name of a
//! type, which its headers may have wrapped in types of their own.

mod brackets;
#[cfg(test)]
mod tests;

use brackets::{arguments_of, emptied_below, split_outside};
use cpp_demangle::{DemangleOptions, Symbol};
use std::borrow::Cow;
use std::fmt;
use std::hash::Hasher;

const LONGEST: usize = 72;
/// A short symbol can stand for a name of any length.
const LONGEST_DEMANGLED: usize = 1 << 16;
const LAMBDA: &str = "{lambda";
const SYCL_NAMESPACES: [&str; 3] = ["sycl::_V1::", "hipsycl::sycl::", "cl::sycl::"];
const RUNTIME_SCOPES: [&str; 3] = ["detail::", "hipsycl::glue::", "__acpp_"];

/// A template of the runtime's that has the user's kernel among its arguments.
struct Wrapper {
    template: &'static str,
    /// None for the last.
    position: Option<usize>,
    suffix: &'static str,
}

const fn wrapper(template: &'static str, position: Option<usize>, suffix: &'static str) -> Wrapper {
    Wrapper {
        template,
        position,
        suffix,
    }
}

const REDUCTION: &str = " (reduction)";
/// The first that a name has counts.
const WRAPPERS: [Wrapper; 11] = [
    wrapper("::__pf_kernel_wrapper", Some(0), ""),
    wrapper("::RoundedRangeKernel", Some(2), ""),
    wrapper("::RoundedRangeKernelWithKH", Some(2), ""),
    wrapper("::MainKrn", Some(0), REDUCTION),
    wrapper("::AuxKrn", Some(0), REDUCTION),
    wrapper("::InitMemKrn", Some(0), REDUCTION),
    wrapper("::reduction_parallel_for", None, REDUCTION),
    wrapper(">::run", Some(3), REDUCTION),
    // AdaptiveCpp's.
    wrapper("_parallel_for", Some(0), ""),
    wrapper("::single_task", Some(0), ""),
    wrapper("_sscp_kernel", Some(0), ""),
];

/// A name that is not mangled stays as it is.
pub fn readable(name: &str) -> Cow<'_, str> {
    let Some(mut full) = demangled(name) else {
        return name.into();
    };
    let mut suffix = "";
    while let Some((inner, wrapper)) = unwrapped(&full) {
        suffix = suffix.max(wrapper.suffix);
        full = inner.into();
    }
    (shortened(&scopes(&full)) + suffix).into()
}

/// With each mangled name that stands in backticks made readable.
pub fn readable_in(text: &str) -> String {
    let pieces = Vec::from_iter(text.split('`'));
    let is_quoted = |index| index > 0 && index + 1 < pieces.len();
    let shown = pieces
        .iter()
        .enumerate()
        .map(|(index, piece)| match is_quoted(index) {
            true => readable(piece),
            false => Cow::from(*piece),
        });
    Vec::from_iter(shown).join("`")
}

/// A pattern in which the braces of a lambda's name stand for themselves, and not for a choice.
pub fn glob(pattern: &str) -> String {
    let mut pieces = pattern.split(LAMBDA);
    let start = pieces.next().unwrap_or_default().to_owned();
    let mut open = 0;
    pieces.fold(start, |glob, piece| {
        let closed = piece.matches('}').count().min(open + 1);
        open = open + 1 - closed;
        glob + "[{]lambda" + &piece.replacen('}', "[}]", closed)
    })
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        (self.0.len() <= LONGEST_DEMANGLED)
            .then_some(())
            .ok_or(fmt::Error)
    }
}

fn demangled(name: &str) -> Option<String> {
    // Without the prefix, a kernel named `f` would be read as the type `float`.
    name.strip_prefix("_Z")?;
    let (mut text, options) = (
        Bounded(String::new()),
        DemangleOptions::new().no_return_type(),
    );
    Symbol::new(name)
        .ok()?
        .structured_demangle(&mut text, &options)
        .ok()?;
    let text = text.0.trim_start_matches("typeinfo name for ").to_owned();
    Some(
        SYCL_NAMESPACES
            .iter()
            .fold(text, |text, it| text.replace(it, "")),
    )
}

fn unwrapped(name: &str) -> Option<(&str, &'static Wrapper)> {
    RUNTIME_SCOPES.iter().find(|it| name.starts_with(*it))?;
    WRAPPERS.iter().find_map(|wrapper| {
        let arguments = arguments_of(name, wrapper.template)?;
        let inner = wrapper
            .position
            .map_or(arguments.last(), |it| arguments.get(it))?;
        Some((*inner, wrapper))
    })
}

/// The scopes that tell where a kernel was defined, without the parameters of functions.
fn scopes(name: &str) -> Vec<String> {
    let all = split_outside(name, "::");
    let is_lambda = all.last().is_some_and(|it| it.starts_with(LAMBDA));
    let tells = |scope: &&str| {
        !scope.starts_with("(anonymous") && (is_lambda || !scope.starts_with(LAMBDA))
    };
    let is_call_of_lambda = |index: usize| {
        index > 0 && all[index].starts_with("operator()") && all[index - 1].starts_with(LAMBDA)
    };
    let kept = (0..all.len())
        .filter(|it| !is_call_of_lambda(*it))
        .map(|it| all[it]);
    let bare = |scope| match split_outside(scope, "(")[0] {
        "operator" => "operator()".into(),
        bare => bare.replace(" >", ">"),
    };
    kept.filter(tells).map(bare).collect()
}

/// Leaves out ever more of the arguments and the outer scopes. A digest then tells apart the
/// kernels that would read alike.
fn shortened(scopes: &[String]) -> String {
    let whole = scopes.join("::");
    if whole.chars().count() <= LONGEST {
        return whole;
    }
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(whole.as_bytes());
    let digest = format!("~{:04x}", hasher.finish() >> 16 & 0xffff);
    let room = LONGEST - digest.len();
    let named = scopes
        .iter()
        .rposition(|it| !it.starts_with(LAMBDA))
        .unwrap_or(0);
    let form = |depth, first: usize| emptied_below(&scopes[first..].join("::"), depth);
    let forms = [
        form(1, 0),
        form(usize::MAX, named),
        form(1, named),
        form(0, 0),
        form(0, named),
    ];
    let fitting = forms.iter().find(|it| it.chars().count() <= room);
    crate::text::clipped(fitting.unwrap_or(&forms[4]), room).into_owned() + &digest
}
