use crate::geometry::Span;
use crate::rules::prelude::*;
use crate::state::objects::Layout;
use std::fmt;

page! {
    /// A command reaches outside its buffer.
    ///
    /// Offsets and sizes count bytes, from the start of the buffer that the call names. The usual
    /// causes are a buffer that was sized in elements, and an offset into the host's whole array
    /// where the buffer holds only a part.
    "buffer-range", [CL_INVALID_VALUE],
    ["clEnqueue*Buffer", "clEnqueueCopyBufferToImage", "clCreateSubBuffer"],
    setup: "cl_mem second_half = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 400, host + 400, NULL);",
    wrong: "clEnqueueReadBuffer(queue, second_half, CL_TRUE, 400, 400, host + 400, 0, NULL, NULL);",
    right: "clEnqueueReadBuffer(queue, second_half, CL_TRUE, 0, 400, host + 400, 0, NULL, NULL);",
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verb {
    Reads,
    Writes,
    Fills,
    Maps,
    Covers,
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BufferRange {
    buffer: Named,
    size: u64,
    /// Where a sub-buffer starts in its parent.
    origin: Option<u64>,
    verb: Verb,
    offset_name: String,
    span: Span,
    pixels: Option<([u64; 3], u64)>,
}

#[inline]
pub fn check(
    buffer: Ref<Memory>,
    verb: Verb,
    offset_name: &str,
    span: Span,
) -> Result<(), BufferRange> {
    let Some(size) = buffer.buffer_size().filter(|size| !span.fits_in(*size)) else {
        return Ok(());
    };
    let origin = match buffer.layout {
        Layout::SubBuffer(part) => Some(part.offset),
        _ => None,
    };
    Err(BufferRange {
        buffer: buffer.named(),
        size,
        origin,
        verb,
        offset_name: offset_name.into(),
        span,
        pixels: None,
    })
}

/// For a copy between the buffer and an image's region.
pub fn check_pixels(
    buffer: Ref<Memory>,
    verb: Verb,
    (offset_name, offset): (&str, u64),
    region: [u64; 3],
    pixel_size: u64,
) -> Result<(), BufferRange> {
    let size = region.into_iter().fold(pixel_size, u64::saturating_mul);
    let pixels = Some((region, pixel_size));
    check(buffer, verb, offset_name, Span::new(offset, size))
        .map_err(|it| BufferRange { pixels, ..it })
}

impl BufferRange {
    /// How many times as large as the buffer the range is, where types could account for that.
    fn factor(&self) -> Option<u64> {
        Some(self.span.size / self.size.max(1))
            .filter(|it| it * self.size == self.span.size && [2, 3, 4, 8, 12, 16, 32].contains(it))
    }

    fn help(&self) -> String {
        let (size, offset_name, span) = (self.size, &self.offset_name, self.span);
        if let Some(origin) = self.origin.filter(|it| (1..=span.offset).contains(it)) {
            format!(
                "{offset_name} counts from the start of this sub-buffer, which lies at {origin} in its parent"
            )
        } else if span.offset != 0 && span.size == size {
            format!(
                "the size alone fits; {offset_name} counts from the start of this buffer, not of the host array"
            )
        } else if let Some(factor) = self.factor() {
            format!(
                "the size is exactly {factor} times the buffer's: the buffer was likely sized in elements, or for a smaller type; both sizes count bytes"
            )
        } else if span.offset < size {
            let room = size - span.offset;
            format!(
                "only {} fit from {offset_name} {}: shorten the size, or create the buffer with {} bytes",
                counted(room, "byte"),
                span.offset,
                span.end()
            )
        } else {
            format!(
                "{offset_name} is already past the last byte; it counts bytes from the start of this buffer"
            )
        }
    }
}

impl Rule for BufferRange {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let (size, verb, offset_name, span) = (self.size, self.verb, &self.offset_name, self.span);
        let past = counted(span.end() - u128::from(size), "byte");
        let pixels = (self.pixels).map(|(region, each)| (shape(&region), bytes(each)));
        let (what, whole) = (a(&self.buffer.what), bytes(size));
        Diagnosis::new(format!("{verb} bytes {span} of {what} of {whole}"))
        .label(format!("{offset_name} {} + size {} ends {past} past the end", span.offset, span.size))
        .created(&self.buffer)
        .notes(pixels.map(|(region, each)| format!("the region is {region} pixels of {each} each")))
        .help(self.help())
        .in_python(self.factor().map_or(self.help(), |factor| format!("the array is exactly {factor} times the buffer: size the buffer with .nbytes, not .size, and check the array's dtype, which is float64 unless told otherwise")))
    }
}
