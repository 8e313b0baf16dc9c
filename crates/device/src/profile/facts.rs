//! A device's answers in the form that a rehearsal takes.

use super::{Device, Value};
use clwhy_api::queries::{CL_DEVICE_EXTENSIONS, CL_DEVICE_NAME};
use clwhy_api::{CallId, Query};
use clwhy_model::Fact;
use std::collections::BTreeMap;

impl Device {
    /// By query. A list of extensions that may have been cut is left out.
    pub fn facts(&self) -> BTreeMap<u32, Fact> {
        let fact = |query: &Query| {
            let fact = match self.get(query.code)? {
                Value::Bool(answer) => Fact::Numbers(vec![u64::from(*answer)]),
                Value::Number(number) => Fact::Numbers(vec![*number]),
                Value::Flags { set, unstated } => Fact::Numbers(vec![set | unstated]),
                Value::Numbers(numbers) => Fact::Numbers(numbers.clone()),
                Value::Text(text) => Fact::Text(text.clone()),
                Value::Names(names) => Fact::Text(names.join(" ")),
            };
            Some((query.code, fact))
        };
        let is_whole =
            |it: &&Query| it.code != CL_DEVICE_EXTENSIONS || !self.may_have_more_extensions();
        let queries =
            Query::of(CallId::clGetDeviceInfo).chain(Query::of(CallId::clGetPlatformInfo));
        let all = queries.filter(is_whole).filter_map(fact);
        let title = (CL_DEVICE_NAME, Fact::Text(self.title()));
        all.chain([title]).collect()
    }
}
