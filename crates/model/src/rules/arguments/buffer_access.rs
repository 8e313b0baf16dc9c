use super::{blame_flag, forbidden_by, key};
use crate::rules::prelude::*;
use clwhy_api::constants::*;
use clwhy_launch::usage::SourceAccess;

page! {
    /// A kernel writes a `CL_MEM_READ_ONLY` buffer, or uses the contents of a `CL_MEM_WRITE_ONLY` one.
    ///
    /// The flags are the kernel's view, not the host's. Drivers accept the launch, and its result is
    /// undefined. An access counts only if the kernel's source shows that the launch must make it.
    "buffer-access", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void mark(global int *out) { *out = 1; }\", \"mark\");",
    wrong: "cl_mem out = clCreateBuffer(context, CL_MEM_READ_ONLY, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BufferAccess {
    argument: ArgumentUse,
    buffer: Named,
    flag: u64,
}

/// Returns the flag that the kernel's source must be held against, and the fault for that.
/// An instrumented kernel sees writes itself.
#[inline]
pub fn check(
    buffer: Ref<Memory>,
    is_instrumented: bool,
) -> Option<(u64, impl FnOnce(ArgumentUse) -> BufferAccess)> {
    let flag = buffer.flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    let is_open = flag == CL_MEM_WRITE_ONLY || (flag == CL_MEM_READ_ONLY && !is_instrumented);
    let fault = move |argument| BufferAccess {
        argument,
        buffer: buffer.named(),
        flag,
    };
    (is_open && buffer.buffer_size().is_some()).then_some((flag, fault))
}

impl BufferAccess {
    fn witness(&self) -> Option<&SourceAccess> {
        let usage = self.argument.usage.as_ref()?;
        match self.flag {
            CL_MEM_READ_ONLY => usage.writes.as_ref().filter(|it| it.sure),
            _ => usage.inputs.first().map(|it| &it.access),
        }
    }
}

impl Rule for BufferAccess {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let (flag, argument) = (MEM_FLAGS.spell_flags(self.flag), &self.argument.argument);
        let verb = forbidden_by(self.flag);
        let place = self.witness().and_then(|it| {
            let (line, text) = (it.line?, it.text.trim());
            let kernel = &argument.kernel;
            Some(format!(
                "`{kernel}` {verb} it in line {line} of its source: {text}"
            ))
        });
        let what = &self.buffer.what;
        let message = format!("launches a kernel that {verb} a {flag} {what}, as {argument}");
        blame_flag(
            Diagnosis::new(message),
            "buffer",
            self.buffer.born,
            self.flag,
        )
        .label("the result is undefined, though it may be right on this driver")
        .notes(place)
    }

    fn key(&self) -> u64 {
        key(&self.argument.argument)
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        vec![&mut self.argument]
    }

    fn verdict(&self) -> Option<FaultClass> {
        self.witness().map(|_| Self::CLASS)
    }
}
