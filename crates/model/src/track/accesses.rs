//! The memory accesses of a command.
//!
//! [`of`] is the one place that reads this out of a call's arguments. `record` hands the result, as
//! an [`Enqueued`], to each module that keeps track of memory. Extents are relative to
//! the target as the program named it: `Ref::<Memory>::storage` leads from a sub-buffer to its
//! parent. A pointer is an SVM target if it lies in a known block, and a host target otherwise.
//! Markers, barriers, migrations and frees touch nothing.

use crate::geometry::{Extent, Rect, Span};
use crate::rules::images::image_format;
use crate::state::objects::{
    AccessKind, Accesses, CommandBuffer, Kernel, Memory, MemoryAccess, Queue, Ref, SvmBlock, Target,
};
use crate::state::order::Command;
use crate::state::setting::Setting;
use crate::{Check, lock};
use clwhy_api::constants::*;
use clwhy_api::{Address, Call, CallId, Handle, Kind, args};
use std::sync::Arc;

/// A command that the driver has just accepted.
pub struct Enqueued<'a> {
    /// Not yet marked as ended, even if the call has waited for it.
    pub command: &'a Command,
    pub has_waited: bool,
    pub queue: Ref<'a, Queue>,
    /// Sources come before destinations.
    pub accesses: &'a [MemoryAccess],
    /// Of a launch.
    pub kernel: Option<Ref<'a, Kernel>>,
    /// Of a map that returns its pointer.
    pub returned: Address,
}

impl Enqueued<'_> {
    pub fn kernel_name(&self) -> Option<&Arc<str>> {
        Some(&self.kernel?.detail.facts.name)
    }
}

struct Collector<'a> {
    check: &'a Check<'a>,
    accesses: &'a mut Accesses,
}

fn bytes(offset: u64, size: u64) -> Option<Extent> {
    Some(Extent::Bytes(Span::new(offset, size)))
}

impl Collector<'_> {
    #[inline(always)]
    fn push(&mut self, target: Target, extent: Extent, kind: AccessKind) {
        self.accesses.push(MemoryAccess {
            target,
            extent,
            kind,
            argument: None,
        });
    }

    #[inline(always)]
    fn memory(&mut self, handle: Handle, extent: Option<Extent>, kind: AccessKind) {
        if let (Some(memory), Some(extent)) = (self.check.get::<Memory>(handle), extent) {
            self.push(Target::Memory(memory.object.clone()), extent, kind);
        }
    }

    fn block(&self, pointer: Address) -> Option<SvmBlock> {
        self.check.context()?.svm.containing(pointer)
    }

    #[inline(always)]
    fn pointer(&mut self, pointer: Address, extent: Option<Extent>, kind: AccessKind) {
        let Some(mut extent) = extent else { return };
        let Some(block) = self.block(pointer) else {
            return self.push(Target::Host(pointer), extent, kind);
        };
        if let Extent::Bytes(Span { offset, .. })
        | Extent::Rect(Rect {
            origin: [offset, ..],
            ..
        }) = &mut extent
        {
            *offset = offset.saturating_add(pointer.0 - block.start.0);
        }
        self.push(Target::Svm(block), extent, kind);
    }

    #[inline(always)]
    fn transfer(&mut self, memory: (Handle, Option<Extent>), host: (Address, Option<Extent>)) {
        use CallId::*;
        if let clEnqueueReadBuffer | clEnqueueReadBufferRect | clEnqueueReadImage = self.check.id {
            self.memory(memory.0, memory.1, AccessKind::Read);
            self.pointer(host.0, host.1, AccessKind::Write);
        } else {
            self.pointer(host.0, host.1, AccessKind::Read);
            self.memory(memory.0, memory.1, AccessKind::Write);
        }
    }

    #[inline(always)]
    fn copy(&mut self, from: (Handle, Option<Extent>), to: (Handle, Option<Extent>)) {
        self.memory(from.0, from.1, AccessKind::Read);
        self.memory(to.0, to.1, AccessKind::Write);
    }

    /// For a command that may do anything with the memory objects that it names.
    fn operands(&mut self) {
        for object in &self.check.operands.objects {
            self.memory(object.handle, Some(Extent::Any), AccessKind::Unknown);
        }
    }

    #[inline(always)]
    fn launch(&mut self, kernel: Ref<Kernel>) {
        let Check { model, cache, .. } = self.check;
        for (index, handle, serial) in kernel.objects() {
            match model.objects.get(cache, handle) {
                Some(it) if it.serial == serial && it.kind() == Kind::Mem => self
                    .accesses
                    .push(MemoryAccess::of_argument(Target::Memory(it), index)),
                Some(it) if it.kind() == Kind::Sampler => {
                    it.activity.note(model.objects.latest_serial())
                }
                _ => {}
            }
        }
        if kernel.has_plain_arguments() {
            return;
        }
        for (index, setting) in kernel.settings() {
            if let Setting::Svm(pointer) = setting
                && !pointer.is_null()
            {
                let target = self
                    .block(pointer)
                    .map_or(Target::Host(pointer), Target::Svm);
                self.accesses.push(MemoryAccess::of_argument(target, index));
            }
            // What the source tells of an argument counts from the start of its buffer.
            if let Setting::DeviceAddress(address) = setting
                && let Some(context) = self.check.context()
                && let Some((buffer, 0)) = context.device_addresses.containing(address)
            {
                self.accesses
                    .push(MemoryAccess::of_argument(Target::Memory(buffer), index));
            }
        }
        self.accesses.sort_by_key(|it| it.argument);
    }
}

fn rect(check: &Check, origin: Address, region: Address, pitches: [u64; 2]) -> Option<Extent> {
    let [origin, region] = [origin, region].map(|it| check.memory().triple(it));
    Some(Extent::Rect(Rect::new(origin?, region?, pitches)))
}

fn pixels(check: &Check, origin: Address, region: Address) -> Option<Extent> {
    let memory = check.memory();
    let (origin, region) = (memory.triple(origin)?, memory.triple(region)?);
    Some(Extent::Pixels { origin, region })
}

/// Whether only the driver knows how many bytes a region of the call's image has.
fn has_opaque_image(check: &Check) -> bool {
    let mut images = check.all::<Memory>().filter_map(|it| it.detail.image());
    images.any(|it| !image_format::has_plain_rows(it))
}

/// A region of an image as it lies in linear memory.
fn laid_out(check: &Check, image: Handle, region: Address, pitches: [u64; 2]) -> Option<Rect> {
    let image = *check.get::<Memory>(image)?.image()?;
    let [width, height, depth] = check.memory().triple(region)?;
    let row = width.saturating_mul(image.pixel_size);
    let region = match image.mem_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [row, 1, height],
        _ => [row, height, depth],
    };
    Some(Rect::new([0; 3], region, pitches))
}

fn packed(check: &Check, image: Handle, region: Address, offset: u64) -> Option<Extent> {
    let end = laid_out(check, image, region, [0; 2])?.end();
    bytes(offset, end.try_into().ok()?)
}

#[inline]
pub fn of(check: &Check, kernel: Option<Ref<Kernel>>, accesses: &mut Accesses) {
    let mut all = Collector { check, accesses };
    match kernel {
        Some(kernel) => all.launch(kernel),
        None => of_other_command(all),
    }
}

#[inline(never)]
fn of_other_command(mut all: Collector) {
    use AccessKind::*;
    use Call::*;
    let check = all.check;
    match check.call_in_line() {
        clEnqueueReadBuffer(_) | clEnqueueWriteBuffer(_) => {
            let it: args::clEnqueueReadBuffer = check.words.into();
            all.transfer(
                (it.buffer, bytes(it.offset, it.size)),
                (it.ptr, bytes(0, it.size)),
            );
        }
        clEnqueueReadBufferRect(_) | clEnqueueWriteBufferRect(_) => {
            let it: args::clEnqueueReadBufferRect = check.words.into();
            let pitches = [it.buffer_row_pitch, it.buffer_slice_pitch];
            let inside = rect(check, it.buffer_origin, it.region, pitches);
            let pitches = [it.host_row_pitch, it.host_slice_pitch];
            let outside = rect(check, it.host_origin, it.region, pitches);
            all.transfer((it.buffer, inside), (it.ptr, outside));
        }
        clEnqueueReadImage(_) | clEnqueueWriteImage(_) if has_opaque_image(check) => {
            let it: args::clEnqueueReadImage = check.words.into();
            all.pointer(it.ptr, Some(Extent::Any), Unknown);
            all.operands();
        }
        clEnqueueCopyImageToBuffer(_) | clEnqueueCopyBufferToImage(_)
            if has_opaque_image(check) =>
        {
            all.operands()
        }
        clEnqueueReadImage(_) | clEnqueueWriteImage(_) => {
            let it: args::clEnqueueReadImage = check.words.into();
            let inside = pixels(check, it.origin, it.region);
            let outside = laid_out(check, it.image, it.region, [it.row_pitch, it.slice_pitch]);
            all.transfer((it.image, inside), (it.ptr, outside.map(Extent::Rect)));
        }
        clEnqueueCopyBuffer(it) => all.copy(
            (it.src_buffer, bytes(it.src_offset, it.size)),
            (it.dst_buffer, bytes(it.dst_offset, it.size)),
        ),
        clEnqueueCopyBufferRect(it) => {
            let pitches = [it.src_row_pitch, it.src_slice_pitch];
            let from = rect(check, it.src_origin, it.region, pitches);
            let pitches = [it.dst_row_pitch, it.dst_slice_pitch];
            let to = rect(check, it.dst_origin, it.region, pitches);
            all.copy((it.src_buffer, from), (it.dst_buffer, to));
        }
        clEnqueueCopyImage(it) => all.copy(
            (it.src_image, pixels(check, it.src_origin, it.region)),
            (it.dst_image, pixels(check, it.dst_origin, it.region)),
        ),
        clEnqueueCopyImageToBuffer(it) => {
            let from = pixels(check, it.src_origin, it.region);
            let to = packed(check, it.src_image, it.region, it.dst_offset);
            all.copy((it.src_image, from), (it.dst_buffer, to));
        }
        clEnqueueCopyBufferToImage(it) => {
            let from = packed(check, it.dst_image, it.region, it.src_offset);
            let to = pixels(check, it.dst_origin, it.region);
            all.copy((it.src_buffer, from), (it.dst_image, to));
        }
        clEnqueueFillBuffer(it) => all.memory(it.buffer, bytes(it.offset, it.size), Write),
        clEnqueueFillImage(it) => all.memory(it.image, pixels(check, it.origin, it.region), Write),
        clEnqueueMapBuffer(it) => {
            all.memory(it.buffer, bytes(it.offset, it.size), Map(it.map_flags))
        }
        clEnqueueMapImage(it) => {
            let extent = pixels(check, it.origin, it.region);
            all.memory(it.image, extent, Map(it.map_flags));
        }
        clEnqueueUnmapMemObject(it) => {
            all.memory(it.memobj, Some(Extent::Any), Unmap(it.mapped_ptr))
        }
        clEnqueueSVMMemcpy(it) => {
            all.pointer(it.src_ptr, bytes(0, it.size), Read);
            all.pointer(it.dst_ptr, bytes(0, it.size), Write);
        }
        clEnqueueSVMMemFill(it) => all.pointer(it.svm_ptr, bytes(0, it.size), Write),
        clEnqueueSVMMap(it) => all.pointer(it.svm_ptr, bytes(0, it.size), Map(it.flags)),
        clEnqueueSVMUnmap(it) => all.pointer(it.svm_ptr, Some(Extent::Any), Unmap(it.svm_ptr)),
        clEnqueueMemsetINTEL(it) => all.pointer(it.dst_ptr, bytes(0, it.size), Write),
        clEnqueueCommandBufferKHR(it) => {
            if let Some(buffer) = check.get::<CommandBuffer>(it.command_buffer) {
                all.accesses
                    .extend(lock(&buffer.contents).accesses.iter().cloned());
            }
        }
        clEnqueueMigrateMemObjects(_) => {}
        _ => all.operands(),
    }
}
