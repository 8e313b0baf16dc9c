//! What a kernel can be given besides a whole buffer and a value.

use super::{Buffer, CallFailure, Context, EntryPoints, Kernel, NULL, Queue};
use clwhy_api::CallId::{clReleaseMemObject, clReleaseSampler};
use clwhy_api::constants::*;
use clwhy_api::{Address, Functions, Handle};
use clwhy_launch::{Image, Sampler};

const CORNER: [u64; 3] = [0; 3];

/// Coarse-grained SVM. No command may be using it when it is dropped.
pub struct Block {
    cl: EntryPoints,
    context: Handle,
    start: Address,
    size: u64,
}

impl Block {
    pub fn address(&self) -> u64 {
        self.start.0
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block is ours.
        _ = unsafe { self.cl.clSVMFree(self.context, self.start) };
    }
}

impl Context {
    pub fn block(&self, size: u64) -> Result<Block, CallFailure> {
        let (cl, context) = (self.0.cl, self.0.handle);
        // SAFETY: the handle is live.
        let start = unsafe { cl.clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0) }?;
        Ok(Block {
            cl,
            context,
            start,
            size,
        })
    }

    pub fn image(&self, flags: u64, image: &Image) -> Result<Buffer, CallFailure> {
        // The image keeps its buffer alive.
        let buffer = (image.mem_type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
            .then(|| self.buffer(0, image.bytes()))
            .transpose()?;
        let description = image.description(buffer.as_ref().map_or(0, |it| it.0.handle.0));
        // SAFETY: the handles are live, and both structures are whole.
        let made = unsafe {
            self.0.cl.clCreateImage(
                self.0.handle,
                flags,
                Address::of(&image.format),
                Address::of(&description),
                NULL,
            )
        }?;
        Ok(Buffer(self.0.sibling(made, clReleaseMemObject)))
    }

    pub fn sampler(&self, it: Sampler) -> Result<Buffer, CallFailure> {
        // SAFETY: the handle is live.
        let made = unsafe {
            self.0
                .cl
                .clCreateSampler(self.0.handle, it.normalized, it.addressing, it.filter)
        }?;
        Ok(Buffer(self.0.sibling(made, clReleaseSampler)))
    }
}

impl Buffer {
    pub fn part(&self, flags: u64, offset: u64, size: u64) -> Result<Buffer, CallFailure> {
        let region = [offset, size];
        // SAFETY: the handle is live, and the region is whole.
        let made = unsafe {
            self.0.cl.clCreateSubBuffer(
                self.0.handle,
                flags,
                CL_BUFFER_CREATE_TYPE_REGION,
                Address::of(&region),
            )
        }?;
        Ok(Buffer(self.0.sibling(made, clReleaseMemObject)))
    }
}

impl Kernel {
    /// Of local memory.
    pub fn set_size(&self, index: u32, size: u64) -> Result<(), CallFailure> {
        // SAFETY: no memory is lent.
        Ok(unsafe { self.0.cl.clSetKernelArg(self.0.handle, index, size, NULL) }?)
    }

    pub fn set_pointer(&self, index: u32, block: &Block, offset: u64) -> Result<(), CallFailure> {
        // SAFETY: the driver only keeps the pointer.
        Ok(unsafe {
            self.0
                .cl
                .clSetKernelArgSVMPointer(self.0.handle, index, block.start.offset(offset))
        }?)
    }

    /// Names the blocks that it may reach through pointers in memory.
    pub fn let_reach(&self, blocks: &[&Block]) -> Result<(), CallFailure> {
        let starts: Vec<_> = blocks.iter().map(|it| it.start).collect();
        let (size, list) = (size_of_val(&starts[..]) as u64, Address::of(&starts[..]));
        // SAFETY: the driver copies as many bytes as the list has.
        let set = || unsafe {
            self.0
                .cl
                .clSetKernelExecInfo(self.0.handle, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list)
        };
        Ok(if blocks.is_empty() { Ok(()) } else { set() }?)
    }
}

impl Queue {
    pub fn write_block(&self, block: &Block, bytes: &[u8]) -> Result<(), CallFailure> {
        let size = block.size.min(bytes.len() as u64);
        // SAFETY: the call blocks, and both ends have so many bytes.
        Ok(unsafe {
            self.0.cl.clEnqueueSVMMemcpy(
                self.0.handle,
                true,
                block.start,
                Address::of(bytes),
                size,
                &[],
                NULL,
            )
        }?)
    }

    pub fn read_block(&self, block: &Block, bytes: &mut [u8]) -> Result<(), CallFailure> {
        let size = block.size.min(bytes.len() as u64);
        // SAFETY: the call blocks, and both ends have so many bytes.
        Ok(unsafe {
            self.0.cl.clEnqueueSVMMemcpy(
                self.0.handle,
                true,
                Address::of_mut(bytes),
                block.start,
                size,
                &[],
                NULL,
            )
        }?)
    }

    /// The bytes of all its pixels, by the driver's own size of one.
    fn image_bytes(&self, object: &Buffer, image: &Image) -> Result<u64, CallFailure> {
        // SAFETY: the handle is live.
        let pixel_size = unsafe {
            self.0
                .cl
                .clGetImageInfo(object.0.handle, clwhy_api::queries::CL_IMAGE_ELEMENT_SIZE)
        }
        .number()?;
        Ok(Image {
            pixel_size,
            ..*image
        }
        .bytes())
    }

    /// Missing bytes are zeros.
    pub fn write_image(
        &self,
        object: &Buffer,
        image: &Image,
        bytes: &[u8],
    ) -> Result<(), CallFailure> {
        let (mut pixels, corner, extent) = (
            bytes.to_vec(),
            Address::of(&CORNER),
            Address::of(&image.extent),
        );
        pixels.resize(self.image_bytes(object, image)? as usize, 0);
        // SAFETY: the call blocks, and reads as many bytes as there are.
        Ok(unsafe {
            self.0.cl.clEnqueueWriteImage(
                self.0.handle,
                object.0.handle,
                true,
                corner,
                extent,
                0,
                0,
                Address::of(&pixels[..]),
                &[],
                NULL,
            )
        }?)
    }

    pub fn read_image(
        &self,
        object: &Buffer,
        image: &Image,
        bytes: &mut Vec<u8>,
    ) -> Result<(), CallFailure> {
        let (corner, extent) = (Address::of(&CORNER), Address::of(&image.extent));
        bytes.resize(self.image_bytes(object, image)? as usize, 0);
        // SAFETY: the call blocks, and writes as many bytes as there is room for.
        Ok(unsafe {
            self.0.cl.clEnqueueReadImage(
                self.0.handle,
                object.0.handle,
                true,
                corner,
                extent,
                0,
                0,
                Address::of_mut(&mut bytes[..]),
                &[],
                NULL,
            )
        }?)
    }
}
