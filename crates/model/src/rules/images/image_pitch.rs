use crate::rules::prelude::*;
use PitchFlaw::*;
use clwhy_api::constants::*;
use clwhy_launch::Image;

page! {
    /// A pitch of an image's host memory is too small, ends within a pixel or a row, or is given where there are no slices.
    ///
    /// Sizes and regions count pixels, but pitches count bytes. A pitch of 0 means that there are no gaps.
    "image-pitch", [CL_INVALID_VALUE, CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_SIZE], ["clCreateImage*", "clEnqueueReadImage", "clEnqueueWriteImage"],
    setup: "cl_image_format format = {CL_RGBA, CL_UNORM_INT8};\ncl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};\ncl_mem image = clCreateImage(context, 0, &format, &shape, NULL, NULL);\nsize_t zero[3] = {0}, all[3] = {8, 8, 1};",
    wrong: "clEnqueueWriteImage(queue, image, CL_TRUE, zero, all, 8, 0, host, 0, NULL, NULL);",
    right: "clEnqueueWriteImage(queue, image, CL_TRUE, zero, all, 8 * 4, 0, host, 0, NULL, NULL);",
}

/// The names of a new image's pitches.
pub const PITCHES: [&str; 2] = ["image_row_pitch", "image_slice_pitch"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImagePitch {
    name: String,
    pitch: u64,
    flaw: PitchFlaw,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum PitchFlaw {
    ShortRow { width: u64, pixel_size: u64 },
    ShortSlice { rows: u64, row_pitch: u64 },
    PartialPixel { size: u64 },
    PartialRow { size: u64 },
    Unused { mem_type: u32 },
}

/// A pitch of 0 is always right.
fn require(is_right: bool, name: &str, pitch: u64, flaw: PitchFlaw) -> Result<(), ImagePitch> {
    fault_if(pitch != 0 && !is_right, || ImagePitch {
        name: name.into(),
        pitch,
        flaw,
    })
}

pub fn has_slices(mem_type: u32) -> bool {
    matches!(
        mem_type,
        CL_MEM_OBJECT_IMAGE3D | CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE1D_ARRAY
    )
}

pub fn check(
    names: [&str; 2],
    [row, slice]: [u64; 2],
    mem_type: u32,
    pixel_size: u64,
    region: [u64; 3],
) -> Result<(), ImagePitch> {
    let [width, height, _] = region;
    let packed_row = width.saturating_mul(pixel_size);
    let flaw = ShortRow { width, pixel_size };
    require(row >= packed_row, names[0], row, flaw)?;
    let rows = match mem_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => 1,
        _ => height,
    };
    let row_pitch = row.max(packed_row);
    let is_right = !has_slices(mem_type) || slice >= row_pitch.saturating_mul(rows);
    require(is_right, names[1], slice, ShortSlice { rows, row_pitch })
}

/// A new image's rows are whole pixels apart, and its slices whole rows.
pub fn check_whole(
    [row, slice]: [u64; 2],
    mem_type: u32,
    pixel_size: u64,
    width: u64,
) -> Result<(), ImagePitch> {
    let flaw = PartialPixel { size: pixel_size };
    require(row.is_multiple_of(pixel_size), PITCHES[0], row, flaw)?;
    let size = row.max(width.saturating_mul(pixel_size));
    let is_right = !has_slices(mem_type) || slice.is_multiple_of(size);
    require(is_right, PITCHES[1], slice, PartialRow { size })
}

pub fn check_unused(name: &str, pitch: u64, mem_type: u32) -> Result<(), ImagePitch> {
    require(has_slices(mem_type), name, pitch, Unused { mem_type })
}

impl Rule for ImagePitch {
    fn describe(&self) -> Diagnosis {
        let given = format!("is given {} for {}", self.pitch, self.name);
        let partial = |size, unit| {
            Diagnosis::new(format!("{given}, which is not a multiple of the {size} bytes of one {unit}"))
                .help(format!("pad the host's data to whole {unit}s, or create the image empty and fill it with clEnqueueWriteImage"))
        };
        match self.flaw {
            ShortRow { width, pixel_size } => {
                let needed = width.saturating_mul(pixel_size);
                Diagnosis::new(format!("{given}, less than the {needed} bytes of one row"))
                    .label(format!("a row is {width} pixels of {} each", bytes(pixel_size)))
                    .help(format!("a pitch counts bytes, not pixels: pass {needed}, or 0 for rows without gaps"))
            }
            ShortSlice { rows, row_pitch } => {
                let (needed, rows) = (rows.saturating_mul(row_pitch), counted(rows, "row"));
                Diagnosis::new(format!(
                    "{given}, less than the {needed} bytes of one slice"
                ))
                .label(format!("a slice is {rows} of {row_pitch} bytes"))
                .help(format!(
                    "a pitch counts bytes: pass {needed}, or 0 for slices without gaps"
                ))
            }
            PartialPixel { size } => partial(size, "pixel"),
            PartialRow { size } => partial(size, "row"),
            Unused { mem_type } => {
                let noun = Image::noun(mem_type);
                Diagnosis::new(format!("{given}, but a {noun} has no slices"))
                    .help(format!("pass 0 for {}", self.name))
            }
        }
    }

    fn class(&self) -> FaultClass {
        match self.flaw {
            ShortRow { .. } | ShortSlice { .. } => FaultClass::Wrong,
            _ => FaultClass::Forbidden,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pitch_is_0_or_covers_its_row_or_slice() {
        let fits = |pitches, kind| check(PITCHES, pitches, kind, 4, [8, 2, 2]).is_ok();
        assert!(fits([0, 0], CL_MEM_OBJECT_IMAGE3D) && fits([40, 80], CL_MEM_OBJECT_IMAGE3D));
        assert!(!fits([8, 0], CL_MEM_OBJECT_IMAGE3D) && !fits([40, 64], CL_MEM_OBJECT_IMAGE3D));
        assert!(fits([40, 40], CL_MEM_OBJECT_IMAGE1D_ARRAY));
    }
}
