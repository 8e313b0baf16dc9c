//! Creating images and samplers, and the commands on images.

use super::{buffers, common};
use crate::check::{Check, Checked, OrStop, only_if};
use crate::rules::general::{invalid_constant, list_count, negative_size};
use crate::rules::handles::context_mismatch;
use crate::rules::images::image_description::{self, ImageDesc};
use crate::rules::images::image_pitch::{self, PITCHES};
use crate::rules::images::{
    image_format, image_format_mismatch, image_format_unsupported, image_region, image_size,
    sampler_mode, yuv_image,
};
use crate::rules::memory::buffer_range::{self, Verb};
use crate::rules::memory::wrong_memory_type::{self, MemoryType};
use crate::rules::memory::{copy_overlap, host_access, host_pointer, map_overlap, memory_flags};
use crate::state::objects::{Memory, Ref};
use crate::track::host_memory;
use clwhy_api::additions::ADDED_MEM_TYPES;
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
) -> Checked {
    // An image imported from another API may have neither a format nor a description.
    only_if(!desc.is_null() || (check.refused() && !check.imports_layout()))?;
    common::pointer(check, "image_desc", desc)?;
    let image = ImageDesc::read(check.host, desc).or_unreadable()?;
    described(
        check,
        check.with_listed_flags(flags),
        format,
        image,
        host_ptr,
    )
}

pub fn create_2d(check: &Check, call: args::clCreateImage2D) -> Checked {
    let image = ImageDesc {
        mem_type: CL_MEM_OBJECT_IMAGE2D,
        sizes: [call.image_width, call.image_height, 0, 0],
        pitches: [call.image_row_pitch, 0],
        ..ImageDesc::default()
    };
    described(check, call.flags, call.image_format, image, call.host_ptr)
}

pub fn create_3d(check: &Check, call: args::clCreateImage3D) -> Checked {
    let image = ImageDesc {
        mem_type: CL_MEM_OBJECT_IMAGE3D,
        sizes: [call.image_width, call.image_height, call.image_depth, 0],
        pitches: [call.image_row_pitch, call.image_slice_pitch],
        ..ImageDesc::default()
    };
    described(check, call.flags, call.image_format, image, call.host_ptr)
}

fn described(
    check: &Check,
    flags: u64,
    format: Address,
    image: ImageDesc,
    host_ptr: Address,
) -> Checked {
    check.require(buffers::new_memory(check, flags, host_ptr));
    common::pointer(check, "image_format", format)?;
    let field = |offset| check.memory().uint(format.offset(offset)).or_unreadable();
    let format = [field(0)?, field(4)?];
    let (mem_type, pitches, has_data) = (image.mem_type, image.pitches, !host_ptr.is_null());
    let is_listed = || {
        let accesses = [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE].into_iter();
        let mut lists = accesses.filter_map(|access| formats(check, access, flags, mem_type));
        !Image::axes(mem_type).is_empty() && lists.any(|it| it.contains(&format))
    };
    image_format::check_pairing(format, is_listed)?;
    let pixel_size = image_format::pixel_size(format);
    let extent = Image::extent(mem_type, image.sizes);
    for (axis, size) in Image::axes(mem_type).iter().zip(extent) {
        negative_size::check(format_args!("image_{axis}"), size)?;
    }
    if let Some(pixel_size) = pixel_size.filter(|_| has_data) {
        image_pitch::check(PITCHES, pitches, mem_type, pixel_size, extent)?;
        if !host_pointer::is_descriptor(flags) {
            let layout = (mem_type, pixel_size, extent, pitches);
            host_memory::check_image_creation(check, host_ptr, layout);
        }
    }

    // Extensions add formats and types, and give the fields other meanings.
    let is_core = image_format::has_core_names(format)
        && !invalid_constant::may_be_of_extension(Meaning::Enum(&MEM_TYPES), mem_type.into())
        && check.is_plain_memory(flags);
    only_if(is_core || check.refused())?;
    let offers = common::offers(check);
    only_if(!ADDED_MEM_TYPES.is_offered(mem_type.into(), offers))?;
    image_format::check_names(format, is_listed, offers)?;
    let context = check.known_context()?;
    let parent = check.object(image.parent).filter(|it| it.is_held());
    let parent = parent.as_ref().and_then(|it| it.typed::<Memory>());
    match parent {
        Some(parent) => {
            context_mismatch::check(context.object, parent.object, "mem_object")?;
            memory_flags::check_derived(flags, parent)?;
            yuv_image::check_plane(format[0], image, parent)?;
            // A plane or another view of such an image gets its sizes from there.
            only_if((parent.image()).is_none_or(|it| image_format::has_core_names(it.format)))?;
        }
        None if image.parent.is_null() => yuv_image::check(format[0], flags, image)?,
        // The parent may be one that the model has not seen.
        None => only_if(check.model.sees_all() || check.refused())?,
    }
    let has_pixels = has_data || check.imports_memory();
    image_description::check(image, pixel_size, has_pixels, parent, offers)?;
    if check.id == CallId::clCreateImage3D {
        image_description::check_depth(extent[2])?;
    }
    if let Some(pixel_size) = pixel_size.filter(|_| has_data) {
        image_pitch::check_whole(pitches, mem_type, pixel_size, extent[0])?;
    }
    only_if(check.devices().any(|device| device.target.images))?;
    let fits = common::on_any_device(check, |it| image_size::check_device(mem_type, extent, it));
    // With this extension, a context can have higher limits than its device states.
    only_if(fits.is_ok() || check.refused() || !offers("cl_qcom_extended_images"))?;
    fits?;

    // Drivers take formats that they do not list.
    only_if(check.refused())?;
    let access = match flags & memory_flags::DEVICE_ACCESS {
        0 => CL_MEM_READ_WRITE,
        access => access,
    };
    let supported = formats(check, access, flags, mem_type);
    image_format_unsupported::check(format, mem_type, access, supported.or_unreadable()?)?;
    let pixel_size = pixel_size.or_not_applicable()?;
    if let Some(parent) = parent.filter(|_| mem_type == CL_MEM_OBJECT_IMAGE2D) {
        let alignment = |device| check.ask(device).number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
        let largest = check.devices().filter_map(|it| alignment(it.handle)).max();
        image_description::check_view(image, pixel_size, parent, largest.unwrap_or(0))?;
    }
    let size = extent.into_iter().fold(pixel_size, u64::saturating_mul);
    check.notes.new_image_bytes.set(Some(size));
    buffers::allocatable(check, size)
}

/// Those that the driver lists for this access. Some need the image's vendor flags to be listed.
fn formats(check: &Check, access: u64, flags: u64, mem_type: u32) -> Option<Vec<[u32; 2]>> {
    let context = check.context()?.handle();
    let ask = |flags| check.host.image_formats(context, flags, mem_type);
    let mut formats = ask(access)?;
    if let vendors @ 1.. = MEM_FLAGS.unknown_bits(flags) {
        let mut more = ask(vendors | flags & memory_flags::DEVICE_ACCESS).unwrap_or_default();
        more.retain(|it| !formats.contains(it));
        formats.extend(more);
    }
    Some(formats)
}

/// An image may suit one device of its context and not the one that it is used on.
pub fn fits_queue(check: &Check, image: &Image) -> Checked {
    let device = check.queue_device()?;
    only_if(device.target.images)?;
    image_size::check_device(image.mem_type, image.extent, device)?;
    Ok(())
}

pub fn list_formats(check: &Check, call: args::clGetSupportedImageFormats) -> Checked {
    check.require(memory_flags::check(call.flags));
    check.require(image_description::check_type(call.image_type));
    let (list, total) = (call.image_formats, call.num_image_formats);
    list_count::check_output(check.id, call.num_entries, list, total)?;
    Ok(())
}

/// An image and the part of it that a command names.
struct ImagePart<'a> {
    memory: Ref<'a, Memory>,
    image: &'a Image,
    origin: [u64; 3],
    region: [u64; 3],
}

const PLAIN: [&str; 2] = ["image", "origin"];
const SOURCE: [&str; 2] = ["src_image", "src_origin"];
const TARGET: [&str; 2] = ["dst_image", "dst_origin"];

fn part<'a>(
    check: &'a Check,
    names: [&str; 2],
    image: Handle,
    origin: Address,
    region: Address,
) -> Checked<ImagePart<'a>> {
    let memory = buffers::memory(check, names[0], image, MemoryType::Image)?;
    let image = memory.detail.image().or_not_applicable()?;
    only_if(!image.mipmapped)?;
    let origin = common::triple(check, names[1], origin)?;
    let region = common::triple(check, "region", region)?;
    image_region::check(memory, image, names[1], origin, region)?;
    if check.refused_with(CL_INVALID_IMAGE_SIZE) {
        check.require(fits_queue(check, image));
    }
    Ok(ImagePart {
        memory,
        image,
        origin,
        region,
    })
}

/// Reads and writes take the same arguments, so one type serves for both.
pub fn transfer(check: &Check, verb: Verb, call: args::clEnqueueReadImage) -> Checked {
    let part = part(check, PLAIN, call.image, call.origin, call.region)?;
    check.require(host_access::check_transfer(part.memory, verb));
    check.require(common::host_pointer(check, "ptr", call.ptr));
    only_if(image_format::has_plain_rows(part.image))?;
    let (mem_type, pixel_size) = (part.image.mem_type, part.image.pixel_size);
    let names = [5, 6].map(|position| check.id.spec().params[position].0);
    let pitches = [call.row_pitch, call.slice_pitch];
    image_pitch::check(names, pitches, mem_type, pixel_size, part.region)?;
    Ok(image_pitch::check_unused(names[1], pitches[1], mem_type)?)
}

pub fn copy(check: &Check, call: args::clEnqueueCopyImage) -> Checked {
    let from = part(check, SOURCE, call.src_image, call.src_origin, call.region)?;
    let to = part(check, TARGET, call.dst_image, call.dst_origin, call.region)?;
    image_format_mismatch::check(from.memory, to.memory)?;
    only_if(from.memory.is(to.memory))?;
    copy_overlap::check_image(from.memory, from.origin, to.origin, from.region)?;
    Ok(())
}

pub fn to_buffer(check: &Check, call: args::clEnqueueCopyImageToBuffer) -> Checked {
    let buffer = buffers::buffer(check, "dst_buffer", call.dst_buffer)?;
    let from = part(check, SOURCE, call.src_image, call.src_origin, call.region)?;
    wrong_memory_type::check_apart("dst_buffer", buffer, from.memory)?;
    only_if(image_format::has_plain_rows(from.image))?;
    let (offset, pixel_size) = (("dst_offset", call.dst_offset), from.image.pixel_size);
    buffer_range::check_pixels(buffer, Verb::Writes, offset, from.region, pixel_size)?;
    Ok(())
}

pub fn from_buffer(check: &Check, call: args::clEnqueueCopyBufferToImage) -> Checked {
    let buffer = buffers::buffer(check, "src_buffer", call.src_buffer)?;
    let to = part(check, TARGET, call.dst_image, call.dst_origin, call.region)?;
    wrong_memory_type::check_apart("src_buffer", buffer, to.memory)?;
    only_if(image_format::has_plain_rows(to.image))?;
    let (offset, pixel_size) = (("src_offset", call.src_offset), to.image.pixel_size);
    buffer_range::check_pixels(buffer, Verb::Reads, offset, to.region, pixel_size)?;
    Ok(())
}

pub fn fill(check: &Check, call: args::clEnqueueFillImage) -> Checked {
    check.require(common::pointer(check, "fill_color", call.fill_color));
    part(check, PLAIN, call.image, call.origin, call.region).map(drop)
}

pub fn map(check: &Check, call: args::clEnqueueMapImage) -> Checked {
    let part = part(check, PLAIN, call.image, call.origin, call.region)?;
    let (image, pixels, flags) = (part.memory, [part.origin, part.region], call.map_flags);
    memory_flags::check_map(flags)?;
    host_access::check_map(image, flags)?;
    let blamed = check.refused_with(CL_INVALID_OPERATION);
    check.require(map_overlap::check_image(image, pixels, flags, blamed));
    if image_pitch::has_slices(part.image.mem_type) {
        check.require(common::pointer(check, PITCHES[1], call.image_slice_pitch));
    }
    common::pointer(check, PITCHES[0], call.image_row_pitch)
}

pub fn sampler(check: &Check, list: Address) -> Checked {
    // None also for a value that is wrong.
    let value = |key: u32, family: &'static Family| {
        let value = check.memory().property(list, key.into())?;
        if !check.refused() && invalid_constant::may_be_of_extension(Meaning::Enum(family), value) {
            return Some(value);
        }
        let verdict = invalid_constant::check_value(Query::find(key)?.name, family, value);
        check.require(verdict).then_some(value)
    };
    value(CL_SAMPLER_FILTER_MODE, &FILTER_MODES);
    let normalized = value(CL_SAMPLER_NORMALIZED_COORDS, &BOOLEANS) != Some(0);
    let addressing = value(CL_SAMPLER_ADDRESSING_MODE, &ADDRESSING_MODES).or_not_applicable()?;
    Ok(sampler_mode::check(normalized, addressing as u32)?)
}
