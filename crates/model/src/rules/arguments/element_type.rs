use super::key;
use crate::argument;
use crate::rules::prelude::*;
use crate::state::contents::Wide;

page! {
    /// A kernel likely reads an array of `double` as `float`, or one of `long` as `int`.
    ///
    /// A buffer has no type, so nothing converts its data. This is found where the host has just filled
    /// the whole buffer with what looks like numbers of 8 bytes, and the kernel reads its first half only.
    "element-type", [], ["clEnqueueNDRangeKernel"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }\", \"twice\");\nsize_t count = 16;",
    wrong: "double values[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};\ncl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);\nclSetKernelArg(kernel, 0, sizeof x, &x);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);",
    right: "float values[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};\ncl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);\nclSetKernelArg(kernel, 0, sizeof x, &x);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ElementType {
    argument: ArgumentUse,
    buffer: Named,
    data: Wide,
}

/// Returns what the host has just filled the buffer with, if the kernel's source must be held
/// against that, and the fault for it.
#[inline]
pub fn check(buffer: Ref<Memory>) -> Option<(Wide, impl FnOnce(ArgumentUse) -> ElementType)> {
    let data = buffer.width.take()?;
    let fault = move |argument| ElementType {
        argument,
        buffer: buffer.named(),
        data,
    };
    Some((data, fault))
}

impl ElementType {
    /// What the parameter points to, if the kernel reads just one of them for each 8 bytes.
    fn narrow(&self) -> Option<&str> {
        let declared = &self.argument.argument.parameter.as_ref()?.declared;
        let read = &self.argument.usage.as_ref()?.reads.as_ref()?.bytes;
        let (half, end) = (self.buffer.size? / 2, read.iter().map(|it| it.end).max()?);
        // Not every work-item is traced, and those at the end may be held back by a guard.
        let reads_half = half / 2 < end && end <= half;
        let mut words = declared.split([' ', '*']);
        words.find(|it| reads_half && matches!(*it, "float" | "int" | "uint"))
    }
}

impl Rule for ElementType {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let (argument, narrow) = (&self.argument.argument, self.narrow().unwrap_or_default());
        let (wide, dtype) = match self.data {
            Wide::Doubles => ("double", "float64"),
            Wide::Longs => ("long", "int64"),
        };
        let wanted = argument::numpy_type(narrow).unwrap_or_default();
        Diagnosis::new(format!("likely gives an array of {wide} for {argument}"))
            .label(format!("the kernel reads each {wide} as two of {narrow}"))
            .note("the data looks like numbers of 8 bytes, and the kernel seems to read only the first half of the buffer")
            .created(&self.buffer)
            .help(format!("fill the buffer from an array of cl_{narrow}, or declare the parameter with {wide}"))
            .in_python(format!("NumPy makes {dtype} unless told otherwise: convert the array with .astype(np.{wanted})"))
    }

    fn key(&self) -> u64 {
        key(&self.argument.argument)
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        vec![&mut self.argument]
    }

    fn verdict(&self) -> Option<FaultClass> {
        self.narrow().map(|_| Self::CLASS)
    }
}
