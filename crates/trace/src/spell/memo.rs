//! Programs repeat their calls, and a comparison costs a tenth of a spelling.

use super::Spelling;
use crate::observer::{CallEnd, CallWords};
use clwhy_api::CallId;
use std::fmt::Write;
use std::rc::Rc;

const ENTRIES: usize = 1021;

/// For each few places, the last call from there.
pub struct Memo(Vec<SpeltCall>);

#[derive(Default)]
struct SpeltCall {
    /// With the rows, all that the text depends on.
    kind: Option<(CallId, CallEnd, bool)>,
    rows: CallWords,
    text: String,
}

impl Default for Memo {
    fn default() -> Self {
        Self((0..ENTRIES).map(|_| SpeltCall::default()).collect())
    }
}

impl Memo {
    /// Like [`Spelling::whole`].
    pub fn whole(&mut self, spelling: Spelling) -> &str {
        let Spelling { call, is_stable } = spelling;
        let entry = &mut self.0[(Rc::as_ptr(&call.place).addr() + call.id as usize) % ENTRIES];
        let kind = Some((call.id, call.exit, is_stable));
        if entry.kind != kind || entry.rows != call.rows {
            entry.kind = kind;
            entry.rows.copy(&call.rows);
            entry.text.clear();
            let _ = write!(entry.text, "{}", spelling.whole());
        }
        &entry.text
    }
}
