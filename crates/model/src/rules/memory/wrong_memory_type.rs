use crate::rules::prelude::*;
use crate::state::objects::Layout;

page! {
    /// A memory object of one type is passed to a call for another.
    ///
    /// Buffers, images and pipes are all a `cl_mem`, but each has its own calls. A sub-buffer cannot
    /// be the parent of another, and an image cannot be copied to or from the buffer that holds it.
    "wrong-memory-type", [CL_INVALID_MEM_OBJECT], ["clEnqueue*", "clCreateSubBuffer", "clGetImageInfo", "clGetPipeInfo"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);",
    wrong: "size_t zero[3] = {0}, all[3] = {4, 4, 1};\nclEnqueueWriteImage(queue, buffer, CL_TRUE, zero, all, 0, 0, host, 0, NULL, NULL);",
    right: "clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MemoryType {
    Buffer,
    WholeBuffer,
    OtherBuffer,
    Image,
    Pipe,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrongMemoryType {
    name: String,
    given: Named,
    wanted: MemoryType,
}

#[inline]
pub fn check(name: &str, memory: Ref<Memory>, wanted: MemoryType) -> Result<(), WrongMemoryType> {
    match (wanted, &memory.layout) {
        (MemoryType::Buffer | MemoryType::WholeBuffer, Layout::Buffer { .. })
        | (MemoryType::Buffer, Layout::SubBuffer(_))
        | (MemoryType::Image, Layout::Image(_))
        | (MemoryType::Pipe, Layout::Pipe) => Ok(()),
        _ => Err(WrongMemoryType {
            name: name.into(),
            given: memory.named(),
            wanted,
        }),
    }
}

pub fn check_apart(
    name: &str,
    buffer: Ref<Memory>,
    image: Ref<Memory>,
) -> Result<(), WrongMemoryType> {
    let holder = image.object.owner_as::<Memory>();
    fault_if(holder.is_some_and(|it| it.is(buffer)), || WrongMemoryType {
        name: name.into(),
        given: buffer.named(),
        wanted: MemoryType::OtherBuffer,
    })
}

impl Rule for WrongMemoryType {
    fn describe(&self) -> Diagnosis {
        let (wanted, help) = match self.wanted {
            MemoryType::WholeBuffer if self.given.size.is_some() => (
                "a whole buffer",
                "create it from the parent buffer, with the two origins added",
            ),
            MemoryType::Buffer | MemoryType::WholeBuffer => (
                "a buffer",
                "an image has calls of its own, such as clEnqueueReadImage and clEnqueueWriteImage",
            ),
            MemoryType::OtherBuffer => (
                "another than the one that the image was made from",
                "the image and this buffer are the same memory: leave the copy out, or use clEnqueueCopyBuffer",
            ),
            MemoryType::Image => (
                "an image",
                "a buffer has calls of its own, such as clEnqueueReadBuffer and clGetMemObjectInfo",
            ),
            MemoryType::Pipe => ("a pipe", "clGetMemObjectInfo describes any memory object"),
        };
        let (what, name) = (a(&self.given.what), &self.name);
        let message = format!("is given {what} for {name}, which must be {wanted}");
        Diagnosis::new(message).created(&self.given).help(help)
    }
}
