//! The arguments of a process's last calls, by the names and values that a log has.

use clwhy_api::param::Meaning;
use clwhy_api::{Address, CallId, Effect, Kind};
use clwhy_channel::names::Names;
use clwhy_channel::shared::RecentCall;
use clwhy_launch::signature::{Parameter, Takes};

/// The parameter with this index of the kernel of this name, if its source tells.
pub type Parameters<'a> = &'a dyn Fn(&str, usize) -> Option<Parameter>;

pub struct LastCall<'a> {
    pub names: &'a Names,
    pub parameters: Parameters<'a>,
    pub call: &'a RecentCall,
    /// The same thread's calls after it.
    pub later: &'a [RecentCall],
}

fn made(call: &RecentCall, kind: Kind) -> bool {
    let spec = call.call.spec();
    let event = spec.position(Meaning::EventOut);
    let has_event = event.is_some_and(|it| call.words[it] != 0);
    call.has_succeeded()
        && (spec.effect == Effect::Creates(kind) || kind == Kind::Event && has_event)
}

impl LastCall<'_> {
    /// `name=value`, for each.
    pub fn arguments(&self) -> Vec<String> {
        let params = self.call.call.spec().params.iter().zip(self.call.words);
        let spell = |(&(name, meaning), word): (&(&str, Meaning), u64)| {
            let value = (word != 0 || name == "arg_index").then(|| self.value(name, meaning, word));
            let plain = || clwhy_api::spell_argument(meaning, word);
            format!("{name}={}", value.flatten().unwrap_or_else(plain))
        };
        params.map(spell).collect()
    }

    fn value(&self, name: &str, meaning: Meaning, word: u64) -> Option<String> {
        let (call, words, values) = (self.call.call, &self.call.words, &self.call.values);
        let dimensions = (words[2] as u32).min(3) as usize;
        let sizes = |first: usize| format!("{:?}", &values[first..][..dimensions]);
        match (call, name, meaning) {
            (_, _, Meaning::Object(kind)) => self.object(kind, word),
            (_, _, Meaning::EventOut) if made(self.call, Kind::Event) => {
                Some(format!("[{}]", self.object(Kind::Event, self.call.made.0)?))
            }
            (CallId::clEnqueueNDRangeKernel, "global_work_size", _) => Some(sizes(0)),
            (CallId::clEnqueueNDRangeKernel, "local_work_size", _) => Some(sizes(3)),
            (_, "arg_index", _) => {
                let parameter = self.parameter().filter(|it| !it.name.is_empty())?;
                Some(format!("{} {:?}", word as u32, parameter.name))
            }
            (CallId::clSetKernelArg, "arg_value", _) if self.call.has_succeeded() => {
                self.argument(values[0], words[2])
            }
            _ => None,
        }
    }

    fn argument(&self, value: u64, size: u64) -> Option<String> {
        let kinds = [Kind::Mem, Kind::Sampler, Kind::Queue].into_iter();
        let object = || kinds.clone().find_map(|kind| self.object(kind, value));
        let number = |name: &str| Some(clwhy_trace::spell_value(name, value, size as usize));
        match (self.parameter().map(|it| it.takes), size) {
            (Some(Takes::Value { resolved, .. }), 4 | 8) => number(&resolved),
            (Some(_), 8) => object().or_else(|| Some(Address(value).to_string())),
            (_, 4 | 8) => object().or_else(|| number("")),
            _ => None,
        }
    }

    fn parameter(&self) -> Option<Parameter> {
        let [kernel, index, ..] = self.call.words;
        (self.parameters)(&self.kernel_name(kernel)?, index as u32 as usize)
    }

    /// The first later call that gave this handle to a new object.
    fn reuse(&self, kind: Kind, handle: u64) -> Option<&RecentCall> {
        let mut later = self.later.iter();
        later.find(|it| made(it, kind) && it.made.0 == handle)
    }

    fn kernel_name(&self, handle: u64) -> Option<String> {
        let is_same = self.reuse(Kind::Kernel, handle).is_none();
        self.names.kernel_name(handle).filter(|_| is_same)
    }

    fn object(&self, kind: Kind, handle: u64) -> Option<String> {
        let before = self.reuse(kind, handle).map(|it| it.made.1);
        let label = before.or(self.names.label(kind, handle));
        let label = label.filter(|it| it.number() != 0)?;
        let noun = label.special_noun().unwrap_or(clwhy_trace::noun(kind));
        let name = self.kernel_name(handle).filter(|_| kind == Kind::Kernel);
        let name = name
            .map(|it| format!(" {:?}", clwhy_report::kernel_name::readable(&it)))
            .unwrap_or_default();
        Some(format!("{noun}#{}{name}", label.number()))
    }
}
