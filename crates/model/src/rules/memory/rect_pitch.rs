use crate::geometry::Rect;
use crate::rules::prelude::*;

page! {
    /// A pitch of a rectangle transfer does not fit its region.
    ///
    /// Pitches and `region[0]` count bytes; `region[1]` counts rows and `region[2]` slices. A slice
    /// pitch is a whole number of rows.
    "rect-pitch", [CL_INVALID_VALUE], ["clEnqueue*BufferRect"],
    setup: "cl_mem grid = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 20 * 20 * 4, host, NULL);\nsize_t zero[3] = {0}, region[3] = {10 * 4, 10, 1};",
    wrong: "clEnqueueReadBufferRect(queue, grid, CL_TRUE, zero, zero, region, 20, 0, 0, 0, host, 0, NULL, NULL);",
    right: "clEnqueueReadBufferRect(queue, grid, CL_TRUE, zero, zero, region, 20 * 4, 0, 0, 0, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RectPitch {
    Row(String, Rect),
    Slice(String, Rect),
    PartialRow(String, Rect),
    Differ([Rect; 2]),
}

/// `side` begins the names of the parameters: `buffer`, `host`, `src` or `dst`.
pub fn check(side: &str, rect: Rect) -> Result<(), RectPitch> {
    let [row, rows, _] = rect.region;
    fault_if(rect.row_pitch < row, || RectPitch::Row(side.into(), rect))?;
    let is_short = rect.slice_pitch < rect.row_pitch.saturating_mul(rows);
    fault_if(is_short, || RectPitch::Slice(side.into(), rect))
}

pub fn check_multiple(side: &str, rect: Rect) -> Result<(), RectPitch> {
    let is_whole = rect.slice_pitch.is_multiple_of(rect.row_pitch);
    fault_if(!is_whole, || RectPitch::PartialRow(side.into(), rect))
}

/// For a copy within one buffer. The versions of the specification agree only where both pitches
/// differ, so one alone is a fault only if the driver has `blamed` a value.
pub fn check_same(from: Rect, to: Rect, blamed: bool) -> Result<(), RectPitch> {
    let rows = from.row_pitch != to.row_pitch;
    let slices = from.slice_pitch != to.slice_pitch;
    let differ = (rows && slices) || (blamed && (rows || slices));
    fault_if(differ, || RectPitch::Differ([from, to]))
}

impl Rule for RectPitch {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Row(side, rect) => {
                Diagnosis::new(format!("is given a {side}_row_pitch of {}, less than the {} bytes of one row", rect.row_pitch, rect.region[0]))
                    .label(format!("region is {}", braces(rect.region)))
                    .help("a pitch counts bytes, not elements: multiply the row's length by the size of an element")
            }
            Self::Slice(side, Rect { region, row_pitch, slice_pitch, .. }) => {
                let needed = row_pitch.saturating_mul(region[1]);
                Diagnosis::new(format!("is given a {side}_slice_pitch of {slice_pitch}, less than the {needed} bytes of one slice"))
                    .label(format!("region[1] is {} rows, each {row_pitch} bytes apart", region[1]))
                    .help("a slice pitch counts bytes: the row pitch times the rows of a whole slice; pass 0 in two dimensions")
            }
            Self::PartialRow(side, Rect { row_pitch, slice_pitch, .. }) => {
                Diagnosis::new(format!("is given a {side}_slice_pitch of {slice_pitch}, which is not a multiple of the {side}_row_pitch of {row_pitch}"))
                    .help("a slice is a whole number of rows; pass 0 in two dimensions")
            }
            Self::Differ([from, to]) => Diagnosis::new("copies within one buffer with two different layouts")
                .note(format!("src_row_pitch is {} and src_slice_pitch {}", from.row_pitch, from.slice_pitch))
                .note(format!("dst_row_pitch is {} and dst_slice_pitch {}", to.row_pitch, to.slice_pitch))
                .help("use the same pitches on both sides, or copy through a second buffer"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_differing_pitch_is_wrong_only_once_it_is_refused() {
        let rect = |pitches| Rect::new([0; 3], [4, 2, 1], pitches);
        assert!(check_same(rect([4, 16]), rect([8, 16]), false).is_ok());
        assert!(check_same(rect([4, 16]), rect([8, 16]), true).is_err());
        assert!(check_same(rect([4, 16]), rect([8, 32]), false).is_err());
    }
}
