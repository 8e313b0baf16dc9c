//! The way of a NaN or an infinity from its origin to where it matters, and the words for it.

use super::incident::{AccessedMemory, Incident, Position, QuotedSite, line};
use super::operation;
use super::report::LaunchReport;
use crate::rules::prelude::*;
use crate::state::launching::EarlierWrite;
use clwhy_launch::instrumented::{
    Action, CheckSite, NonFinite, Operands, Origin, Place, Region, Wrong,
};
use clwhy_launch::number::Number;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Journey {
    value: NonFinite,
    /// Where an infinity became a NaN.
    turned: Option<QuotedSite>,
    sink: Option<QuotedSite>,
    into: Option<AccessedMemory>,
    /// The input that has brought it, or an infinite operand of it.
    from: Option<AccessedMemory>,
    /// What had written it there, the latest first.
    writes: Vec<EarlierWrite>,
}

pub fn gather<Rule>(
    report: &LaunchReport,
    rule: fn(Incident<Journey>) -> Rule,
    is_nan: bool,
) -> Vec<Rule> {
    // One that the launch makes says more than one that it is given.
    let is_made = |it: &NonFinite| matches!(it.origin, Origin::Made { .. });
    let gather = |wants_made| {
        report.gather(rule, |it| match it.wrong {
            Wrong::NonFinite(value) if value.is_nan == is_nan && is_made(&value) == wants_made => {
                Journey::new(report, value)
            }
            _ => None,
        })
    };
    [true, false].into_iter().flat_map(gather).collect()
}

/// The writes that may have left what is at this place, back to the first that surely has.
fn writes_to(
    report: &LaunchReport,
    region: Region,
    offset: Option<i64>,
) -> Option<Vec<EarlierWrite>> {
    let Region::Argument(index) = region else {
        return None;
    };
    let memory = report.launching.memory.get(index as usize)?.as_ref()?;
    let byte = offset.and_then(|it| memory.offset.checked_add_signed(it));
    let all = report.writes.get(index as usize)?.iter().rev();
    let mut writes: Vec<_> = all
        .filter(|it| byte.is_none_or(|byte| it.bytes.contains(&byte)))
        .cloned()
        .collect();
    writes.truncate(
        writes
            .iter()
            .position(|it| it.launch.is_none())
            .map_or(usize::MAX, |it| it + 1),
    );
    Some(writes)
}

/// `out[1234]`, as far as that is known.
fn element(memory: Option<&AccessedMemory>, place: Place, site: &CheckSite) -> String {
    let Some(AccessedMemory::Argument { name, memory, .. }) = memory else {
        return format!("`{}`", site.text);
    };
    let offset = place.offset - memory.as_ref().map_or(0, |it| it.start as i64);
    match offset.checked_rem(place.element.into()) {
        None => format!("`{name}`"),
        Some(0) => format!("{name}[{}]", offset / i64::from(place.element)),
        Some(_) => format!(
            "{} of `{name}`",
            Position {
                offset,
                element: place.element
            }
        ),
    }
}

impl Journey {
    /// None for one from memory that nothing has written, which is another rule's fault.
    fn new(report: &LaunchReport, value: NonFinite) -> Option<Self> {
        let (turned, input, offset) = match value.origin {
            Origin::Made { operands, turned } => (turned, operands.input, None),
            Origin::Input(place) => (
                None,
                Some(place.region),
                (place.element > 0).then_some(place.offset),
            ),
            Origin::Local | Origin::Meant => return None,
        };
        let writes = input.and_then(|it| writes_to(report, it, offset));
        let is_unwritten =
            matches!(value.origin, Origin::Input(_)) && writes.as_ref().is_some_and(Vec::is_empty);
        (!is_unwritten).then(|| Self {
            value,
            turned: turned
                .filter(|_| value.is_nan)
                .and_then(|it| report.source(it)),
            sink: value.sink.site.and_then(|it| report.source(it)),
            into: report.target(value.sink.place.region),
            from: input.and_then(|it| report.target(it)),
            writes: writes.unwrap_or_default(),
        })
    }

    /// The storage that it has arrived in, and whether the host may have put it there.
    pub fn source(&self) -> Option<(u64, bool)> {
        let storage = self.from.as_ref()?.memory()?.storage;
        Some((
            storage,
            self.writes.first().is_none_or(EarlierWrite::is_upload),
        ))
    }

    /// The storage that it is stored in.
    pub fn destination(&self) -> Option<u64> {
        Some(self.into.as_ref()?.memory()?.storage)
    }

    /// Whether the launch has made it, and has stored or converted it.
    pub fn is_surely_wrong(&self) -> bool {
        let is_used = self
            .sink
            .as_ref()
            .is_some_and(|it| it.site.action != Action::Loop);
        is_used && matches!(self.value.origin, Origin::Made { .. })
    }

    fn noun(&self) -> &'static str {
        if self.value.is_nan {
            "a NaN"
        } else {
            "an infinity"
        }
    }

    fn beginning(&self, origin: &CheckSite) -> String {
        match (self.value.origin, &self.turned) {
            (Origin::Input(place), _) => format!(
                "computes with {} that arrives in {}",
                self.noun(),
                element(self.from.as_ref(), place, origin)
            ),
            (_, Some(_)) => "makes an infinity that becomes a NaN".into(),
            (_, None) => format!("makes {}", self.noun()),
        }
    }

    fn ending(&self) -> String {
        let Some(QuotedSite { site, .. }) = &self.sink else {
            return "though its build options promise that there is none".into();
        };
        let it = if matches!(self.value.origin, Origin::Input(_)) {
            "the result"
        } else {
            "it"
        };
        match site.action {
            Action::Conversion => format!("and converts {it} to {}", site.element),
            Action::Loop => format!("and {it} likely keeps a loop from ever ending"),
            _ => format!(
                "and stores {it} in {}",
                element(self.into.as_ref(), self.value.sink.place, site)
            ),
        }
    }

    fn add_writes(&self, diagnosis: Diagnosis) -> Diagnosis {
        let Some(AccessedMemory::Argument {
            name, memory, set, ..
        }) = &self.from
        else {
            return diagnosis;
        };
        let told = |write: &EarlierWrite| match &write.launch {
            Some((kernel, 0)) => format!("this launch of `{kernel}` may have put it into `{name}`"),
            Some((kernel, number)) => {
                format!("launch {number} of `{kernel}` may have put it into `{name}`")
            }
            None if self.writes.len() > 1 => {
                format!("unless a launch has, this call put it into `{name}`")
            }
            None => format!("this call put it into `{name}`"),
        };
        let latest_and_oldest = self
            .writes
            .iter()
            .take(1)
            .chain(self.writes.iter().skip(1).last());
        diagnosis
            .at_each(latest_and_oldest.map(|it| (it.site, told(it))))
            .at_each(
                set.filter(|_| memory.is_none())
                    .map(|it| (it, format!("`{name}` set here"))),
            )
    }
}

/// Why the operation gives no number, and what to do, where that is known.
fn advice(site: &CheckSite, operands: &Operands) -> Option<&'static str> {
    let function = site.built_in.as_deref().unwrap_or(&site.name);
    let function = ["native_", "half_", "fast_"]
        .iter()
        .fold(function, |name, start| name.trim_start_matches(start));
    let [first, second, _] = operands.values.map(|it| it.map(Number::float));
    Some(match (function, first?, second) {
        (_, a, b) if a.is_infinite() || b.is_some_and(f64::is_infinite) => {
            "an infinity has no difference from itself, no ratio to itself and no product with 0: test for it first, or use a large finite number"
        }
        ("/" | "/=" | "divide" | "fmod" | "remainder", _, Some(0.0))
        | ("recip" | "rsqrt", 0.0, _) => {
            "this divides by zero: handle that case first, or add a small number to the divisor"
        }
        ("sqrt" | "rsqrt", ..0.0, _) => {
            "a negative number has no square root; if only rounding makes it negative, use fmax(x, 0)"
        }
        ("log" | "log2" | "log10", ..=0.0, _) => {
            "the logarithm of 0 is -infinity, and a negative number has none: keep the argument above 0"
        }
        ("pow" | "powr" | "rootn", ..0.0, _) => {
            "a negative base has no fractional power: use fmax(x, 0) or fabs(x), or pown for a whole exponent"
        }
        ("acos" | "asin" | "acospi" | "asinpi" | "atanh", ..) => {
            "its argument must be between -1 and 1; if rounding takes it past that, use clamp(x, -1, 1)"
        }
        ("normalize", ..) => "a vector of length 0 has no direction: handle that case first",
        ("exp" | "exp2" | "exp10" | "expm1", ..) => {
            "the result is too large for its type: subtract the largest argument first, as a softmax does, or work with logarithms"
        }
        _ if site.action == Action::Conversion && site.element.starts_with("half") => {
            "a half holds numbers up to 65504: scale the value down, or keep it in a float"
        }
        _ if site.action == Action::Conversion
            || matches!(
                function,
                "*" | "*="
                    | "+"
                    | "+="
                    | "-"
                    | "-="
                    | "/"
                    | "/="
                    | "mad"
                    | "fma"
                    | "dot"
                    | "pow"
                    | "pown"
            ) =>
        {
            "the result is too large for its type: if the numbers grow from step to step, the method is likely unstable; otherwise scale them, or use a wider type"
        }
        _ => return None,
    })
}

pub fn describe(incident: &Incident<Journey>) -> Diagnosis {
    let (journey, origin) = (&incident.first.numbers, &incident.first.source.site);
    let what = format!("{}, {}", journey.beginning(origin), journey.ending());
    let mut diagnosis = operation::describe(incident, what, |it| match it.numbers.value.origin {
        Origin::Made { operands, .. } => operation::values(&it.source.site, &operands),
        _ => Some(format!("it is {}", it.numbers.noun())),
    });
    let verb = |site: &QuotedSite| match site.site.action {
        Action::Conversion => "converted",
        Action::Loop => "tested",
        _ => "stored",
    };
    let turned = journey
        .turned
        .iter()
        .map(|it| (it, "becomes a NaN".to_owned()));
    for (stop, what) in turned.chain(
        journey
            .sink
            .iter()
            .map(|it| (it, format!("is {}", verb(it)))),
    ) {
        let is_elsewhere = diagnosis
            .excerpts
            .iter()
            .all(|it| it.line != stop.site.place.line);
        diagnosis = diagnosis
            .note(format!(
                "it {what} at `{}` in {}",
                stop.site.text,
                line(&stop.site.place)
            ))
            .excerpts(
                stop.excerpt(format!("it {what} here"))
                    .filter(|_| is_elsewhere),
            );
    }
    let help = match journey.value.origin {
        Origin::Made { operands, .. } => advice(origin, &operands).unwrap_or("keep the operands within what the operation takes; --watch shows how a work-item came by them"),
        _ => "find out why the input has a NaN; if it marks missing data, test for it with isnan, or add --allow first-nan",
    };
    let promise = "under -cl-finite-math-only or -cl-fast-relaxed-math, the compiler may drop any test for it";
    journey
        .add_writes(diagnosis)
        .note_if(journey.sink.is_none(), promise)
        .help(help)
}
