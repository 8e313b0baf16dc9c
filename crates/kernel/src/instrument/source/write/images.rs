//! Checks the reads and writes of images.

use super::Writer;
use super::spans::{ANYWHERE, Span};
use crate::instrument::source::read::{Node, Shape};
use crate::syntax::lexer::words;
use clwhy_launch::instrumented::{Action, Space};
use itertools::Itertools;

impl<'a> Writer<'a, '_> {
    /// The span of a sampler that is not a parameter. Its constants differ among vendors, so it is
    /// read by their names.
    pub(super) fn sampler(&self, sampler: &Node) -> Span {
        let variable = sampler.core().referent();
        let variable = variable.and_then(|id| self.program.variable(id));
        let value = variable.map_or(Some(sampler), |it| it.children.first());
        let mut flags = vec!["CLWHY_UNADDRESSED"];
        for token in words(value.map_or("?", |value| self.plain(value))) {
            match token {
                "CLK_NORMALIZED_COORDS_TRUE" => flags.push("CLWHY_NORMALIZED"),
                "CLK_ADDRESS_NONE" | "CLK_NORMALIZED_COORDS_FALSE" | "|" | "(" | ")" => {}
                _ if token.starts_with("CLK_FILTER_") => {}
                _ => return Span::sure(ANYWHERE),
            }
        }
        Span::sure(format!("clwhy_object(0, 0, 0, {})", flags.join(" | ")))
    }

    pub(super) fn image(&mut self, call: &'a Node, name: &str, action: Action) -> Option<String> {
        let arguments = call.arguments();
        let Shape::Image { name: kind, .. } = &arguments.first()?.ty.shape else {
            return None;
        };
        let functions = match name.split_once("image")?.1 {
            "i" => "CLWHY_INTS",
            "ui" => "CLWHY_UINTS",
            _ => "CLWHY_FLOATS",
        };
        let is_sampled = arguments.get(1)?.ty.shape == Shape::Sampler;
        let position = 1 + usize::from(is_sampled);
        let coordinates = arguments.get(position)?.as_written();
        // Further arguments choose a level of detail or a sample.
        let is_plain = arguments.len() == position + 1 + usize::from(action == Action::Write);

        let image = self.span(&arguments[0]).text;
        let sampler = is_sampled.then(|| self.span(&arguments[1]).text);
        let site = (self.pass).add_site(self.index, call, action, Some(&arguments[0]));
        self.body.checked += 1;
        let followed = (action == Action::Write)
            .then(|| self.follow_stored(call, arguments.len() - 1, Some(Space::Global)));
        let bound = self.bind(call);
        let before = self.keep_image(call, &image) + &followed.flatten().unwrap_or_default();
        let mut condition =
            format!("(clwhy_check_function(clwhy, {site}, {image}, {functions}), true)");
        if !is_plain {
            return Some(bound.guarded(&condition, &before));
        }

        let digit = kind.bytes().find(u8::is_ascii_digit);
        let dimensions = digit.map_or(1, |it| it - b'0');
        let mut queries = ["width", "height", "depth"][..usize::from(dimensions.min(3))].to_vec();
        // A sampler clamps the layer.
        queries.extend((kind.contains("array") && !is_sampled).then_some("array_size"));
        let mut axes = (0..3).map(|axis| {
            let Some(query) = queries.get(axis) else {
                return "0, 0".to_owned();
            };
            // PoCL 3 aborts where a kernel asks for the width of such an image.
            let extent = match kind.contains("buffer") {
                true => format!("{image}.size"),
                false => format!("get_image_{query}({})", bound.arguments[0]),
            };
            let mut at = bound.arguments[position].clone();
            if let Shape::Vector { .. } = coordinates.ty.shape {
                at += &format!(".s{axis}");
            }
            match &sampler {
                Some(sampler) => format!("clwhy_texel({at}, {extent}, {sampler}), {extent}"),
                None => format!("{at}, {extent}"),
            }
        });
        let axes = axes.join(", ");
        let is_addressed = sampler.map(|it| format!("!({it}.flags & CLWHY_UNADDRESSED) || "));
        let is_addressed = is_addressed.unwrap_or_default();
        condition += &format!(" && ({is_addressed}clwhy_in_image(clwhy, {site}, {image}, {axes}))");
        Some(bound.guarded(&condition, &before))
    }
}
