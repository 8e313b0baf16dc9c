//! The functions that the checks call on the device, in OpenCL C. They know nothing of how a back
//! end finds the accesses.

use clwhy_launch::instrumented::Checks;
use clwhy_launch::instrumented::layout;
use std::fmt::Write;

/// Inlining saves a third of a deep instrumented kernel's time, but makes a large program slow to
/// build.
const MOST_INLINED_WATCHES: u32 = 32;

macro_rules! definitions {
    ($($name:ident),*) => {
        [$(format!("#define CLWHY_{} {}\n", stringify!($name), layout::$name)),*].concat()
    };
}

/// What a program needs of the runtime.
pub struct Runtime {
    pub checks: Checks,
    /// Whether the build options promise that there is no NaN and no infinity.
    pub is_finite: bool,
    /// False for a language that is older than `static`.
    pub has_static: bool,
    pub has_images: bool,
    /// Whether there is a barrier, or another call that the whole group must make.
    pub gathers: bool,
    /// Whether work-items vote on the way to a barrier.
    pub votes: bool,
    /// For the preprocessor: whether the compiler is not to run work-items in the lanes of a vector.
    pub is_scalar: String,
    pub cell_words: u64,
    /// The bytes of the largest number or vector, or of what a test of it gives.
    pub widest: u32,
    /// For each kernel, how many of the accesses that it comes to are outside private memory.
    pub watches: Vec<u32>,
    /// The length of the table in which a pointer of unknown origin is looked up.
    pub slots: usize,
}

impl Runtime {
    pub fn source(&self) -> String {
        let mut text = definitions![
            FLAGS_SHIFT,
            READ_ONLY,
            UNKNOWN,
            FLOATS,
            INTS,
            UINTS,
            UNADDRESSED,
            NORMALIZED,
            HEADER_WORDS,
            ENTRY_WORDS,
            SHARED_ENTRIES,
            ENTRIES,
            TALLIES_START,
            TALLY_WORDS,
            CLASSES,
            KIND_BITS,
            OUT_OF_BOUNDS,
            WRITES_READ_ONLY,
            MISALIGNED,
            SUBSCRIPT,
            OUTSIDE_IMAGE,
            IMAGE_TYPE,
            BARRIER,
            UNWRITTEN,
            RACE,
            RACE_OF_GROUPS,
            STRAYED_WORD,
            FIRST_CELL,
            POLL_WORDS,
            UNKNOWN_REGION,
            NULL_REGION,
            STUCK_WORD,
            TRAIL_WORD,
            OPERANDS,
            ARRIVED,
            UNDERWAY,
            MEANT,
            MADE,
            FROM_INPUT,
            FROM_LOCAL,
            SOURCE_MASK,
            COMPUTED,
            IS_NAN,
            TAG_SITE_SHIFT,
            CAUSE_IS_INPUT,
            PLACE_ELEMENT_SHIFT,
            PLACE_SPACE_SHIFT,
            PLACE_REGION_SHIFT,
            MOST_OPERANDS,
            TRAIL_TIMES
        ];
        let storage = if self.has_static { "static inline" } else { "" };
        let large = (0..)
            .zip(&self.watches)
            .filter(|it| *it.1 > MOST_INLINED_WATCHES);
        let is_large: String = large
            .map(|it| format!(" || CLWHY_KERNEL == {}", it.0))
            .collect();
        _ = writeln!(text, "#define CLWHY_STATIC {storage}");
        let Checks {
            deep,
            values,
            trail,
        } = self.checks;
        for (name, is_on) in [
            ("DEEP", deep),
            ("VALUES", values),
            ("TRAIL", trail),
            ("FINITE", self.is_finite),
        ] {
            _ = writeln!(text, "#define CLWHY_{name} {}", u8::from(is_on));
        }
        _ = writeln!(text, "#define CLWHY_CELL_WORDS {}", self.cell_words);
        _ = writeln!(text, "#define CLWHY_WIDEST {}", self.widest);
        _ = writeln!(text, "#define CLWHY_GATHERS {}", u8::from(self.gathers));
        _ = writeln!(text, "#define CLWHY_IS_LARGE (0{is_large})");
        _ = writeln!(text, "#define CLWHY_SLOTS {}", self.slots);
        _ = writeln!(text, "#define CLWHY_SCALAR ({})", self.is_scalar);
        let parts = [
            (true, include_str!("state.cl")),
            (true, include_str!("bounds.cl")),
            (self.has_images, include_str!("images.cl")),
            (self.votes, include_str!("votes.cl")),
            (deep, include_str!("deep.cl")),
            (values || trail, include_str!("places.cl")),
            (values, include_str!("origins.cl")),
            (values, include_str!("operands.cl")),
            (trail, include_str!("trail.cl")),
        ];
        text.extend(parts.into_iter().filter(|part| part.0).map(|part| part.1));
        text
    }
}
