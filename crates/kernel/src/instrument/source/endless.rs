//! Tells the loops that a fault can keep going from those that count up to a limit.

use super::read::{Kind, Node};

/// Under the checks of values.
pub fn may_be_endless(repeated: &Node) -> bool {
    may_search(repeated) || may_wrap(repeated)
}

/// Whether its counter may wrap around before it reaches its limit.
fn may_wrap(repeated: &Node) -> bool {
    repeated.condition().map(Node::bare).is_some_and(|test| {
        let is_narrow = |it: &Node| {
            it.as_written()
                .ty
                .number()
                .is_some_and(|it| it.scalar.bytes < 4)
        };
        test.name.ends_with('=') || test.children.iter().any(is_narrow)
    })
}

/// Whether a loop may go on until it reads a certain value, and not just count up to a limit.
pub fn may_search(repeated: &Node) -> bool {
    let (condition, counts) = match (&repeated.kind, &repeated.children[..]) {
        (Kind::For, [_, condition, step, _]) if step.kind != Kind::Absent => (condition, true),
        (_, [.., condition, _, body]) | (Kind::While, [condition, body]) => {
            let is_tested = |id| condition.descendants().any(|it| it.referent() == Some(id));
            let counts = |it: &Node| {
                matches!(it.kind, Kind::Unary { .. })
                    && it
                        .modified()
                        .and_then(Node::referent)
                        .is_some_and(is_tested)
            };
            (condition, body.certain_parts().any(counts))
        }
        _ => return true,
    };
    !(counts && condition.bare().name.starts_with(['<', '>']) && condition.is_harmless())
}
