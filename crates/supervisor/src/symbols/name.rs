//! Short names for C++ and Rust symbols: the path, without arguments of any kind.

use cpp_demangle::{DemangleOptions, Symbol};
use msvc_demangler::DemangleFlags;

pub fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_Z") || symbol.starts_with("_R")
}

pub fn readable(symbol: &str) -> String {
    let symbol = &in_common_terms(&demangled_msvc(symbol).unwrap_or_else(|| symbol.to_owned()));
    // A dot begins what the optimizer adds to a copy or a part of a function: `.cold`, `.isra.0`.
    // Rust's older mangling has dots of its own.
    let original = symbol.split('.').next().filter(|name| !name.is_empty());
    let original = original.unwrap_or(symbol);
    let full = match rustc_demangle::try_demangle(symbol) {
        Ok(rust) => without_qualified_self(&format!("{rust:#}")),
        Err(_) => demangled_cpp(original)
            .or_else(|| path_in_opencl_hpp(original))
            .unwrap_or_else(|| original.to_owned()),
    };
    let short = without_arguments(&full).replace("::::", "::");
    match short.trim_matches([':', ' ']) {
        "" => full,
        short => short.to_owned(),
    }
}

fn demangled_cpp(symbol: &str) -> Option<String> {
    // Without the prefix, a C function named `f` would be read as the type `float`.
    let symbol = Symbol::new(symbol).ok().filter(|_| is_mangled(symbol))?;
    let options = DemangleOptions::new().no_params().no_return_type();
    symbol.demangle_with_options(&options).ok()
}

fn demangled_msvc(symbol: &str) -> Option<String> {
    let flags = DemangleFlags::NAME_ONLY | DemangleFlags::NO_CLASS_TYPE;
    let demangle = || msvc_demangler::demangle(symbol, flags).ok();
    let name = symbol.starts_with('?').then(demangle)?;
    name.filter(|it| !it.is_empty())
}

/// Without the scopes that only Microsoft's names have: `` `main'::`2'::<lambda_1> `` and
/// `main::__l2::<lambda_1>` become `main::{lambda}`.
fn in_common_terms(name: &str) -> String {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let scopes = name.split("::").filter_map(|scope| {
        let quoted = scope.strip_prefix('`').and_then(|it| it.strip_suffix('\''));
        match quoted.unwrap_or(scope) {
            "anonymous namespace" => None,
            block if quoted.is_some() && is_number(block) => None,
            block if block.strip_prefix("__l").is_some_and(is_number) => None,
            lambda if lambda.starts_with("<lambda_") && lambda.matches('>').count() == 1 => {
                Some(if lambda.ends_with('>') {
                    "{lambda}"
                } else {
                    scope
                })
            }
            function if !function.is_empty() && !function.contains(' ') => Some(function),
            _ => Some(scope),
        }
    });
    match Vec::from_iter(scopes).join("::") {
        nothing if nothing.is_empty() => name.to_owned(),
        common => common,
    }
}

/// The demangler gives up on the `enable_if` in gcc's name for `cl::Kernel::setArg`. Other such
/// names stay as they are, since stored fingerprints have them.
fn path_in_opencl_hpp(symbol: &str) -> Option<String> {
    let nested = symbol.strip_prefix("_ZN")?.trim_start_matches('K');
    let mut rest = nested.strip_prefix("2cl")?;
    let mut path = String::from("cl");
    while let Some(digits @ 1..) = rest.find(|it: char| !it.is_ascii_digit()) {
        let (name, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        path.extend(["::", name]);
        rest = after;
    }
    Some(path)
}

/// `<a::Type as b::Trait>::f` becomes `a::Type::f`, or `b::Trait::f` if the type has no path.
fn without_qualified_self(name: &str) -> String {
    let Some(inner) = name.strip_prefix('<') else {
        return name.to_owned();
    };
    let (inside, rest) = split_at_closing(inner);
    let inside = without_arguments(inside);
    let owner = match inside.split_once(" as ") {
        Some((own, _)) if own.contains("::") => own,
        Some((_, of_trait)) => of_trait,
        None => &inside,
    };
    let owner = owner.rsplit([' ', '&']).next().unwrap_or(owner);
    format!("{owner}{rest}")
}

fn without_arguments(name: &str) -> String {
    let mut short = String::new();
    let mut rest = name;
    while let Some(opening) = rest.find(['<', '(', '[']) {
        short += &rest[..opening];
        rest = &rest[opening..];
        let operators = ["()", "[]", "<=>", "<<=", "<<", "<=", "<"];
        let operator = operators.into_iter().find(|sign| rest.starts_with(sign));
        rest = match operator.filter(|_| short.rsplit(':').next() == Some("operator")) {
            Some(sign) => {
                short += sign;
                &rest[sign.len()..]
            }
            None => split_at_closing(&rest[1..]).1,
        };
    }
    (short + rest.trim_end_matches(" const")).replace(" const::", "::")
}

/// Splits the text after an opening bracket around the bracket that closes it.
fn split_at_closing(text: &str) -> (&str, &str) {
    let mut depth = 1;
    for (at, bracket) in text.match_indices(['<', '(', '[', '>', ')', ']']) {
        match bracket {
            "<" | "(" | "[" => depth += 1,
            ">" if text[..at].ends_with('-') => {}
            _ => depth -= 1,
        }
        if depth == 0 {
            return (&text[..at], &text[at + 1..]);
        }
    }
    (text, "")
}
