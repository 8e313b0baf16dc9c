//! New memory, and its first use, as the rehearsed device would take them.

use crate::host::RehearsedDevice;
use crate::rules::images::{image_format, image_size};
use crate::state::holdings::Account;
use crate::track::holdings::{self, commits_at_creation};
use crate::{Check, lock};
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Call, CallId, Handle, Status};
use clwhy_launch::Image;

/// What a creating call asks for.
enum Request {
    /// Its flags and its size.
    Buffer(u64, u64),
    Image(ImageRequest),
    /// The size of a block of shared virtual memory, or of Intel's unified memory.
    Block(u64),
}

struct ImageRequest {
    flags: u64,
    format: Address,
    mem_type: u32,
    /// Width, height, depth and array size.
    sizes: [u64; 4],
    /// It has the bytes of a buffer or of another image.
    borrows: bool,
}

fn request(check: &Check) -> Option<Request> {
    use Call::*;
    let buffer = |flags, size| Some(Request::Buffer(flags, size));
    let block = |size| Some(Request::Block(size));
    let image = |flags, format, mem_type, sizes, borrows| {
        Some(Request::Image(ImageRequest {
            flags,
            format,
            mem_type,
            sizes,
            borrows,
        }))
    };
    let described = |flags, format, description| {
        let word = |index| check.memory().element(description, index);
        let sizes = [word(1)?, word(2)?, word(3)?, word(4)?];
        let mem_type = check.memory().uint(description)?;
        image(flags, format, mem_type, sizes, word(8)? != 0)
    };
    match check.call() {
        clCreateBuffer(it) => buffer(it.flags, it.size),
        clCreateBufferWithProperties(it) => buffer(it.flags, it.size),
        clCreateBufferWithPropertiesINTEL(it) => buffer(it.flags, it.size),
        clCreateImage(it) => described(it.flags, it.image_format, it.image_desc),
        clCreateImageWithProperties(it) => described(it.flags, it.image_format, it.image_desc),
        clCreateImage2D(it) => {
            let sizes = [it.image_width, it.image_height, 0, 0];
            let mem_type = CL_MEM_OBJECT_IMAGE2D;
            image(it.flags, it.image_format, mem_type, sizes, false)
        }
        clCreateImage3D(it) => {
            let sizes = [it.image_width, it.image_height, it.image_depth, 0];
            let mem_type = CL_MEM_OBJECT_IMAGE3D;
            image(it.flags, it.image_format, mem_type, sizes, false)
        }
        clSVMAlloc(it) => block(it.size),
        clHostMemAllocINTEL(it) => block(it.size),
        clDeviceMemAllocINTEL(it) => block(it.size),
        clSharedMemAllocINTEL(it) => block(it.size),
        _ => None,
    }
}

fn lacks_room(device: &RehearsedDevice, account: &Account, bytes: u64) -> bool {
    let size = device.number(CL_DEVICE_GLOBAL_MEM_SIZE);
    size.is_some_and(|size| account.committed.now().saturating_add(bytes) > size)
}

pub fn refusal_to_create(check: &Check, device: &RehearsedDevice) -> Option<Status> {
    if let Call::clCreateSubBuffer(call) = check.call() {
        let alignment = (device.number(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? / 8).max(1);
        let span = check.memory().span(call.buffer_create_info)?;
        let is_aligned = span.offset.is_multiple_of(alignment);
        return (!is_aligned).then_some(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    }
    let (request, account) = (request(check)?, holdings::account(check)?);
    let (size, is_committed, [too_large, no_room]) = match request {
        Request::Buffer(flags, size) => (
            size,
            commits_at_creation(check, flags),
            [CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE],
        ),
        Request::Block(size) => (
            size,
            check.id != CallId::clHostMemAllocINTEL,
            [CL_INVALID_BUFFER_SIZE, CL_OUT_OF_RESOURCES],
        ),
        Request::Image(image) => {
            if device.number(CL_DEVICE_IMAGE_SUPPORT) == Some(0) {
                return Some(CL_INVALID_OPERATION);
            }
            let extent = Image::extent(image.mem_type, image.sizes);
            if image_size::check(image.mem_type, extent, "", |it| device.number(it)).is_err() {
                return Some(CL_INVALID_IMAGE_SIZE);
            }
            let format = [image.format, image.format.offset(4)].map(|it| check.memory().uint(it));
            let pixel_size = image_format::pixel_size([format[0]?, format[1]?]);
            let pixel_size = pixel_size.filter(|_| !image.borrows)?;
            (
                extent.into_iter().fold(pixel_size, u64::saturating_mul),
                commits_at_creation(check, image.flags),
                [CL_MEM_OBJECT_ALLOCATION_FAILURE; 2],
            )
        }
    };
    let query = CL_DEVICE_MAX_MEM_ALLOC_SIZE;
    let largest = [device.number(query), device.ceiling(query)];
    if largest.into_iter().flatten().any(|it| size > it) {
        return Some(too_large);
    }
    (is_committed && lacks_room(device, account, size)).then_some(no_room)
}

/// A command fails if the device has no room for what it is the first to use.
pub fn refusal_to_use(check: &Check, device: &RehearsedDevice) -> Option<Status> {
    let demand = holdings::demand(check).filter(|it| it.fresh().next().is_some())?;
    // The room is taken now, since a blocking call may last while other threads ask for it too.
    let is_sound = !check.found_error();
    let _alone = lock(&check.model.rehearsed_room);
    if lacks_room(device, demand.account, demand.fresh_bytes()) {
        return Some(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    for allocation in demand.fresh().filter(|_| is_sound) {
        allocation.commit(demand.account);
    }
    None
}

/// New memory that the real driver is to allocate at once.
pub struct Commitment {
    pub context: Handle,
    pub device: Handle,
    pub is_image: bool,
}

pub fn commitment(check: &Check) -> Option<Commitment> {
    let (flags, is_image) = match request(check)? {
        Request::Buffer(flags, _) => (flags, false),
        Request::Image(image) if !image.borrows => (image.flags, true),
        _ => return None,
    };
    let context = check.context()?;
    commits_at_creation(check, flags).then_some(Commitment {
        context: context.handle(),
        device: context.detail.devices.first()?.handle,
        is_image,
    })
}
