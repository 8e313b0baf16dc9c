use super::image_pitch::PITCHES;
use crate::host::ProgramMemory;
use crate::rules::prelude::*;
use ImageDescription::*;
use clwhy_api::constants::*;
use clwhy_launch::Image;

page! {
    /// A `cl_image_desc` has a field that is missing, or set where it must be 0.
    ///
    /// Zero the whole struct, then set the type and the sizes. The pitches describe `host_ptr`, and are
    /// 0 without one, unless the pixels lie in a buffer or in imported memory.
    "image-description", [CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_SIZE, CL_INVALID_VALUE, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR],
    ["clCreateImage*", "clGetSupportedImageFormats"],
    setup: "cl_image_format format = {CL_RGBA, CL_UNORM_INT8};",
    wrong: "cl_image_desc shape = {.image_width = 8, .image_height = 8};\nclCreateImage(context, 0, &format, &shape, NULL, &status);",
    right: "cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};\nclCreateImage(context, 0, &format, &shape, NULL, &status);",
}

/// A `cl_image_desc`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageDesc {
    pub mem_type: u32,
    /// Width, height, depth and array size.
    pub sizes: [u64; 4],
    pub pitches: [u64; 2],
    pub levels_and_samples: [u32; 2],
    pub parent: Handle,
}

impl ImageDesc {
    pub fn read(memory: &dyn ProgramMemory, at: Address) -> Option<Self> {
        let word = |index| memory.element(at, index);
        let uint = |offset| memory.uint(at.offset(offset));
        Some(Self {
            mem_type: uint(0)?,
            sizes: [word(1)?, word(2)?, word(3)?, word(4)?],
            pitches: [word(5)?, word(6)?],
            levels_and_samples: [uint(56)?, uint(60)?],
            parent: Handle(word(8)?),
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ImageDescription {
    Type(u32),
    /// The image's type, and the size that is 0.
    Empty(u32, String),
    /// These two have a field and its value.
    MustBeZero(String, u64),
    PitchWithoutData(String, u64),
    NoBuffer,
    Flat,
    /// No device can lay a 2D image over a buffer.
    NoViews,
    RowAlignment {
        pitch: u64,
        alignment: u64,
        pixel_size: u64,
    },
    UnlikeParent(Named, Image),
    /// The buffer, its size and the image's.
    BufferTooSmall(Named, u64, u64),
}

pub fn check(
    image: ImageDesc,
    pixel_size: Option<u64>,
    has_pixels: bool,
    parent: Option<Ref<Memory>>,
    offers: impl Fn(&str) -> bool,
) -> Result<(), ImageDescription> {
    let (mem_type, pitches) = (image.mem_type, image.pitches);
    let (axes, extent) = (Image::axes(mem_type), Image::extent(mem_type, image.sizes));
    fault_if(axes.is_empty(), || Type(mem_type))?;
    let empty = axes.iter().zip(extent).find(|(_, size)| *size == 0);
    fault_if_some(empty, |(axis, _)| Empty(mem_type, format!("image_{axis}")))?;
    let needs_buffer = mem_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    let takes_parent = needs_buffer || mem_type == CL_MEM_OBJECT_IMAGE2D;
    let may_have_parent = parent.is_some() && (takes_parent || offers("cl_ext_image_from_buffer"));
    let [levels, samples] = image.levels_and_samples.map(u64::from);
    let has_mipmaps = levels > 0 && offers("cl_khr_mipmap_image");
    let stray_parent = if may_have_parent { 0 } else { image.parent.0 };
    let has_buffer = parent.is_some_and(|it| it.buffer_size().is_some());
    fault_if(needs_buffer && !has_buffer, || NoBuffer)?;
    for (field, value) in [
        ("num_mip_levels", if has_mipmaps { 0 } else { levels }),
        ("num_samples", samples),
        ("mem_object", stray_parent),
    ] {
        fault_if(value != 0, || MustBeZero(field.into(), value))?;
    }
    let has_data = has_pixels || parent.is_some();
    for (field, value) in PITCHES.into_iter().zip(pitches) {
        fault_if(value != 0 && !has_data, || {
            PitchWithoutData(field.into(), value)
        })?;
    }
    if let (Some(buffer), Some(pixel_size)) = (parent, pixel_size) {
        let row = extent[0].saturating_mul(pixel_size).max(pitches[0]);
        let needed = row.saturating_mul(extent[1]);
        let short = buffer.buffer_size().filter(|size| *size < needed);
        fault_if_some(short, |size| BufferTooSmall(buffer.named(), size, needed))?;
    }
    Ok(())
}

/// For `clCreateImage3D`.
pub fn check_depth(depth: u64) -> Result<(), ImageDescription> {
    fault_if(depth == 1, || Flat)
}

/// For `clGetSupportedImageFormats`, where an extension may have added the type.
pub fn check_type(mem_type: u32) -> Result<(), ImageDescription> {
    let is_no_image = matches!(mem_type, CL_MEM_OBJECT_BUFFER | CL_MEM_OBJECT_PIPE);
    fault_if(is_no_image, || Type(mem_type))
}

/// For a 2D image that is made from `parent`. `alignment` counts pixels.
pub fn check_view(
    image: ImageDesc,
    pixel_size: u64,
    parent: Ref<Memory>,
    alignment: u64,
) -> Result<(), ImageDescription> {
    let [width, height, ..] = image.sizes;
    if let Some(other) = parent.image() {
        let alike = other.mem_type == image.mem_type
            && other.extent == [width, height, 1]
            && other.pixel_size == pixel_size;
        return fault_if(!alike, || UnlikeParent(parent.named(), *other));
    }
    let pitch = image.pitches[0].max(width.saturating_mul(pixel_size));
    match alignment.saturating_mul(pixel_size) {
        0 => Err(NoViews),
        unit if pitch.is_multiple_of(unit) => Ok(()),
        _ => Err(RowAlignment {
            pitch,
            alignment,
            pixel_size,
        }),
    }
}

impl Rule for ImageDescription {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Type(mem_type) => Diagnosis::new(format!("is given {} for image_type, which is not a type of image", MEM_TYPES.spell((*mem_type).into())))
                .help("set image_type, as to CL_MEM_OBJECT_IMAGE2D"),
            Self::Empty(mem_type, axis) => Diagnosis::new(format!("is given 0 for {axis}, which a {} needs", Image::noun(*mem_type)))
                .help(format!("set {axis} to at least 1, or choose an image_type with fewer dimensions")),
            Self::MustBeZero(field, value) => Diagnosis::new(format!("is given {value} for {field}, which must be 0 here"))
                .help("the struct is likely uninitialised: zero all of it, then set image_type and the sizes"),
            Self::PitchWithoutData(field, value) => Diagnosis::new(format!("is given {value} for {field}, which must be 0 when host_ptr is NULL"))
                .help("the pitches describe the host's copy; the driver chooses its own"),
            Self::Flat => Diagnosis::new("is given 1 for image_depth, where this call needs at least 2")
                .help("use a 2D image, or clCreateImage, which takes a depth of 1"),
            Self::NoViews => Diagnosis::new("lays a 2D image over a buffer, which no device of the context can do")
                .cause(Cause::Environment)
                .help("ask for cl_khr_image2d_from_buffer first; without it, use clEnqueueCopyBufferToImage"),
            Self::RowAlignment { pitch, alignment, pixel_size } => {
                let unit = alignment.saturating_mul(*pixel_size);
                Diagnosis::new(format!("lays an image over a buffer with rows of {pitch} bytes, which is not a multiple of {unit}"))
                    .label(format!("CL_DEVICE_IMAGE_PITCH_ALIGNMENT is {alignment} pixels of {} each", bytes(*pixel_size)))
                    .help(format!("pad the rows, and set image_row_pitch to {}", pitch.div_ceil(unit).saturating_mul(unit)))
            }
            Self::UnlikeParent(parent, image) => Diagnosis::new(format!("makes an image from a {} of {} with {} to a pixel, but with other sizes", parent.what, shape(image.sizes()), bytes(image.pixel_size)))
                .created(parent)
                .help("repeat the parent's description and channel type; only the channel order may differ"),
            Self::NoBuffer => Diagnosis::new("is asked for a CL_MEM_OBJECT_IMAGE1D_BUFFER, but mem_object is not a buffer")
                .help("set mem_object to the buffer that holds the pixels"),
            Self::BufferTooSmall(buffer, size, needed) => Diagnosis::new(format!("lays an image of {} over a buffer of {}", bytes(*needed), bytes(*size)))
                .created(buffer)
                .help("image_width counts pixels, not bytes"),
        }
    }
}
