use super::buffer_range::Verb;
use crate::geometry::{Rect, Span};
use crate::rules::prelude::*;

page! {
    /// A rectangle reaches outside its buffer.
    ///
    /// Only the first index of an origin or a region counts bytes. The second counts rows and the third
    /// slices, and both are multiplied by their pitch.
    "rect-range", [CL_INVALID_VALUE], ["clEnqueue*BufferRect"],
    setup: "cl_mem grid = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 20 * 20 * 4, host, NULL);\nsize_t zero[3] = {0};",
    wrong: "size_t region[3] = {10 * 4, 10 * 4, 1};\nclEnqueueReadBufferRect(queue, grid, CL_TRUE, zero, zero, region, 80, 0, 0, 0, host, 0, NULL, NULL);",
    right: "size_t region[3] = {10 * 4, 10, 1};\nclEnqueueReadBufferRect(queue, grid, CL_TRUE, zero, zero, region, 80, 0, 0, 0, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RectRange {
    buffer: Named,
    size: u64,
    verb: Verb,
    side: String,
    rect: Rect,
}

pub fn check(buffer: Ref<Memory>, verb: Verb, side: &str, rect: Rect) -> Result<(), RectRange> {
    let exceeded = buffer.buffer_size().filter(|it| rect.end() > (*it).into());
    fault_if_some(exceeded, |size| RectRange {
        buffer: buffer.named(),
        size,
        verb,
        side: side.into(),
        rect,
    })
}

impl Rule for RectRange {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let (buffer, size, rect) = (&self.buffer, self.size, self.rect);
        let (verb, side) = (self.verb, &self.side);
        let (origin, region) = (rect.origin, rect.region);
        let (row_pitch, slice_pitch) = (rect.row_pitch, rect.slice_pitch);
        let reach = match origin[2] == 0 && region[2] == 1 {
            true => format!(
                "it spans rows {}, and the buffer holds {} rows at a {side}_row_pitch of {row_pitch}",
                Span::new(origin[1], region[1]),
                size / row_pitch.max(1)
            ),
            false => format!(
                "it spans slices {}, and the buffer holds {} slices at a {side}_slice_pitch of {slice_pitch} and a {side}_row_pitch of {row_pitch}",
                Span::new(origin[2], region[2]),
                size / slice_pitch.max(1)
            ),
        };
        Diagnosis::new(format!("{verb} a rectangle over bytes {}..{} of {} of {}", rect.start(), rect.end(), a(&buffer.what), bytes(size)))
            .label(format!("{side}_origin {} and region {} end {} past the end", braces(origin), braces(region), counted(rect.end() - u128::from(size), "byte")))
            .created(buffer)
            .note(reach)
            .help("only the first index of an origin or a region counts bytes; the second counts rows and the third slices")
    }
}
