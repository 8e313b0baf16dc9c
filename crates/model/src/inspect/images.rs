//! Creating images and samplers, and the commands on images.

use super::buffers::{self, map_access};
use super::{common, features};
use crate::geometry::Span;
use crate::rules::general::{invalid_constant, list_count, negative_size};
use crate::rules::handles::context_mismatch;
use crate::rules::images::image_description::{self, Description, ImageDescription};
use crate::rules::images::image_size::{self, ImageSize};
use crate::rules::images::{
    image_format, image_format_mismatch, image_format_unsupported, image_pitch, image_region,
    sampler_mode,
};
use crate::rules::memory::buffer_range::{self, Access, Verb};
use crate::rules::memory::wrong_memory_type::{self, Wanted};
use crate::rules::memory::{copy_overlap, host_access, map_overlap, memory_flags};
use crate::state::objects::{DeviceFacts, Memory, Ref};
use crate::track::host_memory;
use crate::{Check, lock};
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::status::{CL_INVALID_IMAGE_SIZE, CL_INVALID_OPERATION};
use clwhy_api::{Address, CallId, Family, Handle, Query, args};
use clwhy_launch::Image;

pub fn create(
    check: &Check,
    flags: u64,
    format: Address,
    desc: Address,
    host_ptr: Address,
) -> Option<()> {
    // An image imported from another API may have neither a format nor a description.
    (check.refused() || !desc.is_null()).then_some(())?;
    common::pointer(check, "image_desc", desc)?;
    let word = |index| check.memory().element(desc, index);
    let description = Description {
        mem_type: check.memory().uint(desc)?,
        sizes: [word(1)?, word(2)?, word(3)?, word(4)?],
        pitches: [word(5)?, word(6)?],
        levels_and_samples: [
            check.memory().uint(desc.offset(56))?,
            check.memory().uint(desc.offset(60))?,
        ],
        parent: Handle(word(8)?),
    };
    described(check, flags, format, description, host_ptr)
}

pub fn create_2d(check: &Check, call: args::clCreateImage2D) -> Option<()> {
    let description = Description {
        mem_type: CL_MEM_OBJECT_IMAGE2D,
        sizes: [call.image_width, call.image_height, 0, 0],
        pitches: [call.image_row_pitch, 0],
        ..Description::default()
    };
    described(
        check,
        call.flags,
        call.image_format,
        description,
        call.host_ptr,
    )
}

pub fn create_3d(check: &Check, call: args::clCreateImage3D) -> Option<()> {
    let description = Description {
        mem_type: CL_MEM_OBJECT_IMAGE3D,
        sizes: [call.image_width, call.image_height, call.image_depth, 0],
        pitches: [call.image_row_pitch, call.image_slice_pitch],
        ..Description::default()
    };
    described(
        check,
        call.flags,
        call.image_format,
        description,
        call.host_ptr,
    )
}

fn described(
    check: &Check,
    flags: u64,
    format: Address,
    image: Description,
    host_ptr: Address,
) -> Option<()> {
    buffers::new_memory(check, flags, host_ptr);
    common::pointer(check, "image_format", format)?;
    let format = [
        check.memory().uint(format)?,
        check.memory().uint(format.offset(4))?,
    ];
    check.ensure(image_format::check_pairing(format))?;
    let pixel_size = image_format::pixel_size(format);
    let extent = Image::extent(image.mem_type, image.sizes);
    for (axis, size) in Image::axes(image.mem_type).iter().zip(extent) {
        check.ensure(negative_size::check(|| format!("image_{axis}"), size))?;
    }
    if let (Some(pixel_size), false) = (pixel_size, host_ptr.is_null()) {
        let names = ["image_row_pitch", "image_slice_pitch"];
        check.ensure(image_pitch::check(
            names,
            image.pitches,
            image.mem_type,
            pixel_size,
            extent,
        ))?;
        let layout = (image.mem_type, pixel_size, extent, image.pitches);
        host_memory::check_image_creation(check, host_ptr, layout);
    }

    // Extensions add formats and types, and give the fields other meanings.
    let is_plain =
        image_format::check_names(format).is_ok() && buffers::is_plain_memory(check, flags);
    (is_plain || check.refused()).then_some(())?;
    check.ensure(image_format::check_names(format))?;
    let context = check.context()?;
    let parent = check.object(image.parent);
    let parent = parent
        .as_ref()
        .filter(|it| it.is_held())
        .and_then(|it| it.typed::<Memory>());
    // The parent may be one that the model has not seen.
    (parent.is_some() || image.parent.is_null() || check.model.sees_all() || check.refused())
        .then_some(())?;
    if let Some(parent) = parent {
        check.ensure(context_mismatch::check(
            context.object,
            parent.object,
            || "mem_object".into(),
        ))?;
        check.ensure(memory_flags::check_derived(flags, parent))?;
    }
    let offers = |extension: &str| context.offers(check.host, extension);
    check.ensure(image_description::check(
        image,
        pixel_size,
        !host_ptr.is_null(),
        parent,
        offers,
    ))?;
    if check.id == CallId::clCreateImage3D {
        check.ensure(image_description::check_depth(extent[2]))?;
    }
    if let (Some(pixel_size), false) = (pixel_size, host_ptr.is_null()) {
        check.ensure(image_pitch::check_whole(
            image.pitches,
            image.mem_type,
            pixel_size,
            extent[0],
        ))?;
    }
    check.devices().find(|device| device.target.images)?;
    features::ensure_of_any(check, |device| fits(device, image.mem_type, extent))?;

    // Drivers take formats that they do not list.
    check.after_refusal()?;
    let access = flags & memory_flags::DEVICE_ACCESS;
    let access = if access == 0 {
        CL_MEM_READ_WRITE
    } else {
        access
    };
    let supported = check
        .host
        .image_formats(context.handle(), access, image.mem_type)?;
    check.ensure(image_format_unsupported::check(
        format,
        image.mem_type,
        access,
        supported,
    ))?;
    if let Some(parent) = parent.filter(|_| image.mem_type == CL_MEM_OBJECT_IMAGE2D) {
        let alignments = check
            .devices()
            .filter_map(|it| check.ask(it.handle).number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT));
        let alignment = alignments.max().unwrap_or_default();
        check.ensure(image_description::check_view(
            image,
            pixel_size?,
            parent,
            alignment,
        ))?;
    }
    let size = extent.into_iter().fold(pixel_size?, u64::saturating_mul);
    check.notes.new_image_bytes.set(Some(size));
    buffers::allocatable(check, size)
}

fn fits(device: &DeviceFacts, mem_type: u32, extent: [u64; 3]) -> Result<(), ImageSize> {
    image_size::check(mem_type, extent, &device.name, |query| device.number(query))
}

/// An image may suit one device of its context and not the one that it is used on.
pub fn fits_queue(check: &Check, image: &Image) -> Option<()> {
    let device = check
        .queue()?
        .device(check.host)
        .filter(|it| it.target.images)?;
    check.ensure(fits(device, image.mem_type, image.extent))
}

pub fn list_formats(check: &Check, call: args::clGetSupportedImageFormats) -> Option<()> {
    check.require(memory_flags::check(call.flags));
    if matches!(call.image_type, CL_MEM_OBJECT_BUFFER | CL_MEM_OBJECT_PIPE) {
        check.raise(ImageDescription::Type(call.image_type));
    }
    check.ensure(list_count::check_output(
        check.id,
        call.num_entries,
        call.image_formats,
        call.num_image_formats,
    ))
}

/// An image and the part of it that a command names.
#[derive(Clone, Copy)]
struct Part<'a> {
    memory: Ref<'a, Memory>,
    image: &'a Image,
    origin: [u64; 3],
    region: [u64; 3],
}

impl Part<'_> {
    /// Checks the buffer of a copy between it and these pixels.
    fn fits_buffer(
        &self,
        check: &Check,
        verb: Verb,
        [name, offset_name]: [&'static str; 2],
        buffer: Ref<Memory>,
        offset: u64,
    ) -> Option<()> {
        check.ensure(wrong_memory_type::check_apart(name, buffer, self.memory))?;
        let pixel_size = self.image.pixel_size;
        let size = self
            .region
            .into_iter()
            .fold(pixel_size, u64::saturating_mul);
        let access = Access::new(verb, offset_name, Span::new(offset, size));
        let access = access.of_pixels(self.region, pixel_size);
        check.ensure(buffer_range::check(buffer, access))
    }
}

fn part<'a>(
    check: &'a Check,
    names: [&str; 2],
    image: Handle,
    origin: Address,
    region: Address,
) -> Option<Part<'a>> {
    let memory = buffers::memory(check, names[0], image, Wanted::Image)?;
    let image = memory.detail.image().filter(|image| !image.mipmapped)?;
    let (origin, region) = (
        common::triple(check, names[1], origin)?,
        common::triple(check, "region", region)?,
    );
    check.ensure(image_region::check(memory, image, names[1], origin, region))?;
    if check.refused_with(CL_INVALID_IMAGE_SIZE) {
        fits_queue(check, image);
    }
    Some(Part {
        memory,
        image,
        origin,
        region,
    })
}

const PLAIN: [&str; 2] = ["image", "origin"];
const SOURCE: [&str; 2] = ["src_image", "src_origin"];
const TARGET: [&str; 2] = ["dst_image", "dst_origin"];

/// Reads and writes take the same arguments, so one type serves for both.
pub fn transfer(check: &Check, call: args::clEnqueueReadImage) -> Option<()> {
    let reads = check.id == CallId::clEnqueueReadImage;
    let Part {
        memory,
        image,
        region,
        ..
    } = part(check, PLAIN, call.image, call.origin, call.region)?;
    check.require(host_access::check(memory, reads, !reads));
    common::host_pointer(check, "ptr", call.ptr);
    let params = check.id.spec().params;
    let (names, pitches) = (
        [params[5].0, params[6].0],
        [call.row_pitch, call.slice_pitch],
    );
    check.ensure(image_pitch::check(
        names,
        pitches,
        image.mem_type,
        image.pixel_size,
        region,
    ))?;
    check.ensure(image_pitch::check_unused(
        names[1],
        call.slice_pitch,
        image.mem_type,
    ))
}

pub fn copy(check: &Check, call: args::clEnqueueCopyImage) -> Option<()> {
    let from = part(check, SOURCE, call.src_image, call.src_origin, call.region)?;
    let to = part(check, TARGET, call.dst_image, call.dst_origin, call.region)?;
    check.ensure(image_format_mismatch::check(from.memory, to.memory))?;
    from.memory.is(to.memory).then_some(())?;
    check.ensure(copy_overlap::check_image(
        from.memory,
        from.origin,
        to.origin,
        from.region,
    ))
}

pub fn to_buffer(check: &Check, call: args::clEnqueueCopyImageToBuffer) -> Option<()> {
    let buffer = buffers::buffer(check, "dst_buffer", call.dst_buffer)?;
    let from = part(check, SOURCE, call.src_image, call.src_origin, call.region)?;
    let names = ["dst_buffer", "dst_offset"];
    from.fits_buffer(check, Verb::Writes, names, buffer, call.dst_offset)
}

pub fn from_buffer(check: &Check, call: args::clEnqueueCopyBufferToImage) -> Option<()> {
    let buffer = buffers::buffer(check, "src_buffer", call.src_buffer)?;
    let to = part(check, TARGET, call.dst_image, call.dst_origin, call.region)?;
    let names = ["src_buffer", "src_offset"];
    to.fits_buffer(check, Verb::Reads, names, buffer, call.src_offset)
}

pub fn fill(check: &Check, call: args::clEnqueueFillImage) -> Option<()> {
    common::pointer(check, "fill_color", call.fill_color);
    part(check, PLAIN, call.image, call.origin, call.region).map(drop)
}

pub fn map(check: &Check, call: args::clEnqueueMapImage) -> Option<()> {
    let Part {
        memory,
        image,
        origin,
        region,
    } = part(check, PLAIN, call.image, call.origin, call.region)?;
    map_access(check, memory, call.map_flags)?;
    let refused = check.refused_with(CL_INVALID_OPERATION);
    let verdict = map_overlap::check_image(
        [origin, region],
        call.map_flags,
        refused,
        &lock(&memory.mappings),
    );
    check.require(verdict);
    if image_pitch::has_slices(image.mem_type) {
        common::pointer(check, "image_slice_pitch", call.image_slice_pitch);
    }
    common::pointer(check, "image_row_pitch", call.image_row_pitch)
}

pub fn sampler(check: &Check, normalized: bool, addressing: u32) -> Option<()> {
    check.ensure(sampler_mode::check(normalized, addressing))
}

pub fn sampler_with_properties(
    check: &Check,
    call: args::clCreateSamplerWithProperties,
) -> Option<()> {
    let value = |key: u32, family: &'static Family| {
        let value = check
            .memory()
            .property(call.sampler_properties, key.into())?;
        if check.refused() || !invalid_constant::may_be_of_extension(Meaning::Enum(family), value) {
            let name = Query::find(key)?.name;
            check.ensure(invalid_constant::check_value(name, family, value))?;
        }
        Some(value)
    };
    value(CL_SAMPLER_FILTER_MODE, &FILTER_MODES);
    let normalized = value(CL_SAMPLER_NORMALIZED_COORDS, &BOOLEANS) != Some(0);
    let addressing = value(CL_SAMPLER_ADDRESSING_MODE, &ADDRESSING_MODES)?;
    sampler(check, normalized, addressing as u32)
}
