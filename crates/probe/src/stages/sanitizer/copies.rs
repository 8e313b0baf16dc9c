//! Copies of all that a launch may write, for an instrumented kernel to run on.

use super::preparations::Preparations;
use super::shadows;
use crate::runtime::driver::{ContextDriver, Owned};
use clwhy_api::CallId::{self, *};
use clwhy_api::constants::*;
use clwhy_api::{Address, Functions, Handle};
use clwhy_launch::instrumented::{BoundArgument, InstrumentedKernel, Role};
use clwhy_launch::{Launch, MemoryView, Passed};
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use std::collections::BTreeMap;

/// Bytes after each copy, so that an access just past it does not land in another argument.
const SLACK: u64 = 256;

#[derive(Default)]
pub struct Copies {
    /// What the instrumented kernel gets in place of the argument of each index.
    pub arguments: BTreeMap<usize, Passed>,
    pub pairs: Vec<Pair>,
    objects: Vec<Owned>,
    blocks: Vec<Block>,
}

/// The program's memory and its copy, by their handles or addresses.
pub struct Pair {
    pub own_and_copy: [u64; 2],
    pub bytes: u64,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Buffer,
    /// Of SVM or USM, with the call that takes it as an argument.
    Block(CallId),
    /// With its extent.
    Image([u64; 3]),
}

/// A block that no command may be using when this is dropped, and the call that frees it.
struct Block(ContextDriver, Address, CallId);

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block is this value's own.
        _ = unsafe { self.0.invoke(self.2, &[self.0.context.0, self.1.0]) };
    }
}

/// An argument that may need a copy.
struct Original<'a> {
    index: usize,
    memory: &'a MemoryView,
    /// None for a block.
    handle: Option<Handle>,
    /// The call that has set it, if it is a pointer.
    setter: Option<CallId>,
    is_written: bool,
}

impl Original<'_> {
    /// The same for arguments that share their bytes.
    fn storage(&self) -> Option<u64> {
        match self.memory.image {
            Some(_) => self.handle.map(|it| it.0),
            None => Some(self.memory.storage),
        }
    }

    fn bytes(&self) -> u64 {
        self.memory.start + self.memory.bytes()
    }
}

/// Those that the kernel may write, and those that share their bytes, in order.
fn to_copy<'a>(
    kernel: &InstrumentedKernel,
    launch: &'a Launch,
) -> Result<Vec<Original<'a>>, Reason> {
    let mut all = Vec::new();
    for (index, (parameter, given)) in kernel.bound_arguments(launch).enumerate() {
        let (argument, is_written) = (&launch.arguments[index], parameter.written);
        let memory = match (given, &argument.memory) {
            (BoundArgument::Memory(_) | BoundArgument::Image(_), Some(memory)) => memory,
            (BoundArgument::Other, _) if is_written && parameter.role != Role::Value => {
                return Err(Reason::NoCopy);
            }
            _ => continue,
        };
        let (handle, setter) = match argument.passed {
            Passed::Object(handle) => (Some(handle), None),
            Passed::Pointer(setter, _) => {
                let is_buffer = argument.passed.is_device_address();
                (is_buffer.then_some(Handle(memory.storage)), Some(setter))
            }
            _ => (None, None),
        };
        // The host may be talking to the running kernel through it.
        let is_live = handle.is_none() && memory.flags & CL_MEM_SVM_ATOMICS != 0;
        if is_written && (is_live || memory.image.is_some_and(|it| it.mipmapped)) {
            return Err(Reason::NoCopy);
        }
        all.push(Original {
            index,
            memory,
            handle,
            setter,
            is_written,
        });
    }
    let written = all.iter().filter(|it| it.is_written);
    let written: Vec<_> = written.map(Original::storage).collect();
    all.retain(|it| written.contains(&it.storage()));
    all.sort_by_key(|it| (it.storage(), it.memory.offset, it.handle.map(|it| it.0)));
    Ok(all)
}

impl Copies {
    /// Even after a failure it holds what the commands in `before` use.
    pub fn make(
        &mut self,
        kernel: &InstrumentedKernel,
        before: &mut Preparations,
    ) -> Result<(), Reason> {
        let launching = before.launching;
        let arguments = to_copy(kernel, &launching.launch)?;
        let distinct =
            arguments.chunk_by(|a, b| (a.storage(), a.handle) == (b.storage(), b.handle));
        let sizes = distinct.map(|it| it[0].bytes());
        if sizes.fold(0, u64::saturating_add) > shadows::limit(before.driver, launching.device) {
            return Err(Reason::NoMemory);
        }
        for sharing in arguments.chunk_by(|a, b| a.storage() == b.storage()) {
            match (sharing[0].handle, sharing[0].memory.image) {
                (None, _) => self.copy_block(sharing, before),
                (Some(_), None) => self.copy_buffers(sharing, before),
                (Some(image), Some(_)) => self.copy_image(image, sharing, before),
            }?;
        }
        Ok(())
    }

    fn keep(&mut self, object: Option<Owned>) -> Result<Handle, Reason> {
        let object = object.ok_or(Reason::NoMemory)?;
        Ok(self.objects.push_mut(object).handle)
    }

    /// Arguments that are pointers count from `start`, where the copy lies.
    fn replace(
        &mut self,
        sharing: &[Original],
        own_and_copy: [u64; 2],
        start: Address,
        layout: Layout,
    ) {
        for argument in sharing {
            let passed = match (argument.setter, layout) {
                (Some(_), Layout::Block(setter)) | (Some(setter), _) => {
                    Passed::Pointer(setter, start.offset(argument.memory.start))
                }
                (None, _) => Passed::word(own_and_copy[1]),
            };
            self.arguments.insert(argument.index, passed);
        }
        let bytes = sharing[0].bytes();
        self.pairs.push(Pair {
            own_and_copy,
            bytes,
            layout,
        });
    }

    /// Sub-buffers of one buffer become sub-buffers of one copy, and so overlap as they did.
    fn copy_buffers(
        &mut self,
        sharing: &[Original],
        before: &mut Preparations,
    ) -> Result<(), Reason> {
        let start = sharing[0].memory.offset;
        let ends = sharing.iter().map(|it| it.memory.offset + it.memory.size);
        let size = ends.fold(start, u64::max) - start;
        let (whole, address) = match sharing.iter().any(|it| it.setter.is_some()) {
            true => before.driver.addressable_buffer(size + SLACK).unzip(),
            false => (
                before.driver.buffer(CL_MEM_READ_WRITE, size + SLACK, 0),
                None,
            ),
        };
        let (whole, address) = (self.keep(whole)?, address.unwrap_or(Address::NULL));
        for same in sharing.chunk_by(|a, b| a.handle == b.handle) {
            let (own, memory) = (same[0].handle.ok_or(Reason::NoCopy)?, same[0].memory);
            let region @ [origin, bytes] = [memory.offset - start, memory.size];
            before.add(|it| it.copy((own, 0), (whole, origin), bytes))?;
            let copy = match bytes == size {
                true => whole,
                false => self.keep(before.driver.sub_buffer(whole, 0, region))?,
            };
            self.replace(same, [own.0, copy.0], address, Layout::Buffer);
        }
        Ok(())
    }

    fn copy_block(
        &mut self,
        sharing: &[Original],
        before: &mut Preparations,
    ) -> Result<(), Reason> {
        let (driver, memory) = (before.driver, sharing[0].memory);
        let (own, size) = (memory.storage, memory.storage_size);
        let (setter, device) = (
            sharing[0].setter.ok_or(Reason::NoCopy)?,
            before.launching.device,
        );
        // SAFETY: the context is live, and has this device.
        let (copy, free) = unsafe {
            match setter {
                clSetKernelArgMemPointerINTEL => (
                    driver.clDeviceMemAllocINTEL(driver.context, device, Address::NULL, size, 0),
                    clMemFreeINTEL,
                ),
                _ => (
                    driver.clSVMAlloc(driver.context, CL_MEM_READ_WRITE, size, 0),
                    clSVMFree,
                ),
            }
        };
        let copy = copy.or(Err(Reason::NoMemory))?;
        self.blocks.push(Block(driver.clone(), copy, free));
        before.add(|it| it.copy_pointed(setter, Address(own), copy, size))?;
        self.replace(sharing, [own, copy.0], copy, Layout::Block(setter));
        Ok(())
    }

    fn copy_image(
        &mut self,
        own: Handle,
        sharing: &[Original],
        before: &mut Preparations,
    ) -> Result<(), Reason> {
        let (driver, memory) = (before.driver, sharing[0].memory);
        let image = memory.image.ok_or(Reason::NoCopy)?;
        let mut buffer = Handle::NULL;
        if image.mem_type == CL_MEM_OBJECT_IMAGE1D_BUFFER {
            buffer = self.keep(driver.buffer(CL_MEM_READ_WRITE, sharing[0].bytes(), 0))?;
        }
        let description = image.description(buffer.0);
        let (format, description) = (Address::of(&image.format), Address::of(&description));
        let flags = memory.flags & (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY);
        // SAFETY: the context is live, and both structures are whole.
        let copy = unsafe {
            driver.clCreateImage(driver.context, flags, format, description, Address::NULL)
        };
        let copy = self.keep(copy.ok().map(|it| driver.own(it, clReleaseMemObject)))?;
        before.add(|it| it.copy_image(own, copy, image.extent))?;
        self.replace(
            sharing,
            [own.0, copy.0],
            Address::NULL,
            Layout::Image(image.extent),
        );
        Ok(())
    }

    pub fn has_blocks(&self) -> bool {
        !self.blocks.is_empty()
    }
}
