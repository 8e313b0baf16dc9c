use crate::geometry::Span;
use crate::rules::prelude::*;
use crate::state::capacity::PrivateStorage;
use std::ops::Range;

page! {
    /// A fill reaches further than NVIDIA's driver can count.
    ///
    /// That driver counts a fill's patterns, and those before it, in 32 bits. From 2^31 of them on, it
    /// leaves most of the range unwritten with no error, hangs, or breaks the queue. This was seen on
    /// driver 580, also in buffers within the stated limit.
    "long-fill", [], ["clEnqueueFillBuffer"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LongFill {
    span: Span,
    pattern_size: u64,
}

/// Whether a fill that ends so many bytes into its buffer is safe on every driver.
pub fn is_within_reach(end: u64, pattern_size: u64) -> bool {
    end / pattern_size.max(1) < 1 << 31
}

/// The copies that repeat the pattern at the start of a range over the rest of it: where each goes,
/// and its size.
pub fn doublings(bytes: Range<u64>, pattern_size: u64) -> impl Iterator<Item = (u64, u64)> {
    let size = bytes.end - bytes.start;
    let done = std::iter::successors(Some(pattern_size), |it| it.checked_mul(2));
    done.take_while(move |it| *it < size)
        .map(move |it| (bytes.start + it, it.min(size - it)))
}

pub fn check(span: Span, pattern_size: u64, device: &DeviceFacts) -> Result<(), LongFill> {
    let is_nvidia = device.real.private_storage == PrivateStorage::Nvidia;
    let is_beyond = !is_within_reach(span.offset.max(span.size), pattern_size);
    fault_if(is_nvidia && is_beyond, || LongFill { span, pattern_size })
}

impl Rule for LongFill {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let (Span { offset, size }, pattern) = (self.span, self.pattern_size);
        Diagnosis::new(format!("fills {} at offset {offset} with a pattern of {}, which NVIDIA's driver likely gets wrong", bytes(size), counted(pattern, "byte")))
            .cause(Cause::Environment)
            .note("it counts patterns in 32 bits: from 2147483648 on it skips most of them, hangs or breaks the queue")
            .help("fill with a kernel, or fill the start and copy that onwards; `clwhy run --lift-limit` does so for the program")
    }
}

#[cfg(test)]
mod tests {
    use super::doublings;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_copy_takes_whole_patterns_from_what_is_filled(start in 0..1u64 << 40, count in 1..1u64 << 34, power in 0..8u32) {
            let (pattern, end) = (1 << power, start + (count << power));
            let mut filled = start + pattern;
            for (to, size) in doublings(start..end, pattern) {
                prop_assert!(to == filled && start + size <= filled && size % pattern == 0);
                filled += size;
            }
            prop_assert_eq!(filled, end);
        }
    }
}
