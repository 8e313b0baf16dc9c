use crate::rules::prelude::*;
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
pub enum ImagePitch {
    Row {
        name: String,
        pitch: u64,
        width: u64,
        pixel_size: u64,
    },
    Slice {
        name: String,
        pitch: u64,
        rows: u64,
        row_pitch: u64,
    },
    Partial {
        name: String,
        pitch: u64,
        unit: String,
        unit_size: u64,
    },
    Unused {
        name: String,
        pitch: u64,
        mem_type: u32,
    },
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
    let packed_row = region[0].saturating_mul(pixel_size);
    fault_if(row != 0 && row < packed_row, || ImagePitch::Row {
        name: names[0].into(),
        pitch: row,
        width: region[0],
        pixel_size,
    })?;
    let rows = match mem_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => 1,
        _ => region[1],
    };
    let row_pitch = row.max(packed_row);
    let is_short = has_slices(mem_type) && slice != 0 && slice < row_pitch.saturating_mul(rows);
    fault_if(is_short, || ImagePitch::Slice {
        name: names[1].into(),
        pitch: slice,
        rows,
        row_pitch,
    })
}

/// A new image's rows are whole pixels apart, and its slices whole rows.
pub fn check_whole(
    [row, slice]: [u64; 2],
    mem_type: u32,
    pixel_size: u64,
    width: u64,
) -> Result<(), ImagePitch> {
    let row_size = row.max(width.saturating_mul(pixel_size));
    let slice = if has_slices(mem_type) { slice } else { 0 };
    let check = |name: &str, pitch: u64, unit: &str, unit_size| {
        fault_if(!pitch.is_multiple_of(unit_size), || ImagePitch::Partial {
            name: name.into(),
            pitch,
            unit: unit.into(),
            unit_size,
        })
    };
    check(PITCHES[0], row, "pixel", pixel_size)?;
    check(PITCHES[1], slice, "row", row_size)
}

pub fn check_unused(name: &str, pitch: u64, mem_type: u32) -> Result<(), ImagePitch> {
    fault_if(pitch != 0 && !has_slices(mem_type), || ImagePitch::Unused {
        name: name.into(),
        pitch,
        mem_type,
    })
}

impl Rule for ImagePitch {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Row {
                name,
                pitch,
                width,
                pixel_size,
            } => {
                let needed = width.saturating_mul(*pixel_size);
                Diagnosis::new(format!(
                    "is given {pitch} for {name}, less than the {needed} bytes of one row"
                ))
                .label(format!(
                    "a row is {width} pixels of {} each",
                    bytes(*pixel_size)
                ))
                .help(format!(
                    "a pitch counts bytes, not pixels: pass {needed}, or 0 for rows without gaps"
                ))
            }
            Self::Slice {
                name,
                pitch,
                rows,
                row_pitch,
            } => {
                let needed = rows.saturating_mul(*row_pitch);
                Diagnosis::new(format!(
                    "is given {pitch} for {name}, less than the {needed} bytes of one slice"
                ))
                .label(format!(
                    "a slice is {} of {row_pitch} bytes",
                    counted(*rows, "row")
                ))
                .help(format!(
                    "a pitch counts bytes: pass {needed}, or 0 for slices without gaps"
                ))
            }
            Self::Partial { name, pitch, unit, unit_size } => {
                Diagnosis::new(format!("is given {pitch} for {name}, which is not a multiple of the {unit_size} bytes of one {unit}"))
                    .help(format!("pad the host's data to whole {unit}s, or create the image empty and fill it with clEnqueueWriteImage"))
            }
            Self::Unused {
                name,
                pitch,
                mem_type,
            } => Diagnosis::new(format!(
                "is given {pitch} for {name}, but a {} has no slices",
                Image::noun(*mem_type)
            ))
            .help(format!("pass 0 for {name}")),
        }
    }

    fn class(&self) -> FaultClass {
        if matches!(self, Self::Unused { .. } | Self::Partial { .. }) {
            FaultClass::Forbidden
        } else {
            FaultClass::Wrong
        }
    }
}
