//! Spells out each loop over a range, as the language defines it. Its tokens tell all that is needed.

use crate::instrument::source::read::text::{Cut, Part, Text};
use std::ops::Range;

/// The last argument ranks a member function above a free one.
fn bounds(name: &str, offset: &str) -> String {
    format!(
        "template <class T, size_t N> constexpr T *clwhy_{name}_of(T (&range)[N], int) {{ return range{offset}; }}
        template <class R> constexpr auto clwhy_{name}_of(R &range, int) -> decltype(range.{name}()) {{ return range.{name}(); }}
        template <class R> constexpr auto clwhy_{name}_of(R &range, long) -> decltype({name}(range)) {{ return {name}(range); }}"
    )
}

pub fn spelled_out(text: Text) -> Text {
    let loops = text
        .tokens(&(0..text.code.len()))
        .filter(|it| it.0 == "for");
    let mut cuts: Vec<_> = loops
        .filter_map(|it| spell(&text, it.1.start))
        .flatten()
        .collect();
    if cuts.is_empty() {
        return text;
    }
    let functions = bounds("begin", "") + &bounds("end", " + N");
    cuts.insert(0, (0..0, vec![Part::added(functions)]));
    text.recut(cuts)
}

/// None for a loop of C's kind.
fn colon(text: &Text, head: &Range<usize>) -> Option<Range<usize>> {
    let (mut at, mut found) = (head.start, None);
    while at < head.end {
        let end = text.past_group(at);
        let is_doubled = text.code[end..].starts_with(':') || text.code[..end].ends_with("::");
        match text.token(at) {
            ";" => return None,
            ":" if !is_doubled => found = found.or(Some(end - 1..end)),
            _ => {}
        }
        at = end;
    }
    found
}

fn spell(text: &Text, start: usize) -> Option<[Cut; 3]> {
    let head = text.parenthesized(start);
    let (colon, end) = (colon(text, &head)?, text.past_statement(start));
    let repeat = "; auto clwhy_iterator = clwhy_begin_of(clwhy_range, 0); auto clwhy_last = clwhy_end_of(clwhy_range, 0);
        for (; clwhy_iterator != clwhy_last; ++clwhy_iterator) {";
    let element = Part::Added {
        code: "*clwhy_iterator".into(),
        written: "*iterator".into(),
    };
    let variable = Part::Kept(head.start..colon.start);
    let round = vec![
        Part::added(repeat),
        variable,
        Part::added("="),
        element,
        Part::added(";"),
    ];
    Some([
        (
            text.before_hints(start)..colon.end,
            vec![Part::added("{ auto &&clwhy_range =")],
        ),
        (head.end..head.end + 1, round),
        (end..end, vec![Part::added("} }")]),
    ])
}
