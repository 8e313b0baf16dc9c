//! What spans have in common: a name, a stack, the shape of their words, and whether they failed.

use super::details::Details;
use super::table::Table;
use super::tracks::Span;
use crate::objects::CallLine;
use clwhy_report::terminal::Renderer;
use clwhy_report::{Frame, plain};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::rc::Rc;

/// So many of each call or command from each stack are never merged with their neighbours.
const PINNED: u32 = 8;
const PINNED_FAILURES: u32 = 200;

#[derive(Default)]
pub struct Kinds {
    /// The indices of a name, a stack and a shape, and whether it failed.
    kinds: Table<(u32, u32, u32, bool)>,
    names: Table<String>,
    stacks: Table<Vec<Frame>>,
    /// By address, which is not given out again while it is held here.
    stack_of_place: FxHashMap<usize, (u32, Rc<CallLine>)>,
    pub details: Details,
    /// By name, stack and failure.
    seen: FxHashMap<(u32, u32, bool), u32>,
}

impl Kinds {
    /// Gives the span its kind and its numbers, and pins it if it is among the first of its like.
    pub fn describe(
        &mut self,
        span: &mut Span,
        name: &str,
        place: &Rc<CallLine>,
        has_failed: bool,
        detail: &str,
    ) {
        let known = self.stack_of_place.entry(Rc::as_ptr(place).addr());
        let new = || (self.stacks.index(&place.frames), place.clone());
        let (name, stack) = (self.names.index(name), known.or_insert_with(new).0);
        let shape;
        (shape, span.numbers) = self.details.split(detail);
        span.kind = self.kinds.index(&(name, stack, shape, has_failed));
        let seen = self.seen.entry((name, stack, has_failed)).or_default();
        *seen = seen.saturating_add(1);
        span.is_pinned = *seen <= if has_failed { PINNED_FAILURES } else { PINNED };
    }

    pub fn to_json(&self, renderer: &Renderer) -> Value {
        let frame = |it: &Frame| {
            // Without a line, the place names the function itself.
            let function = it.function.as_deref().filter(|_| it.line > Some(0));
            json!({ "place": renderer.place(it), "function": function.map(plain) })
        };
        let stacks = self.stacks.in_order().into_iter();
        json!({
            "kinds": self.kinds.in_order(),
            "names": Vec::from_iter(self.names.in_order().into_iter().map(|it| plain(it))),
            "stacks": Vec::from_iter(stacks.map(|it| Vec::from_iter(it.iter().map(frame)))),
            "shapes": self.details.shapes.in_order(),
        })
    }
}
