//! An access out of bounds, and the mistake that its numbers point to.

use super::incident::{
    AccessedMemory, FaultyAccess, LaunchFacts, Position, USUAL_GROUP, WorkItems,
};
use crate::rules::prelude::*;
use clwhy_launch::instrumented::Space;

/// So many elements before the start are a neighbour's, and more are a wild index.
const NEAR: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Overrun {
    pub at: Position,
    pub bytes: u64,
    /// Of the memory.
    pub size: u64,
    /// The furthest end of any work-item's access, if that is known and past the end.
    pub reach: Option<u64>,
}

impl Overrun {
    pub fn extent(&self) -> String {
        let element = u64::from(self.at.element);
        match self.size.checked_rem(element) {
            Some(0) if element > 1 => {
                let count = counted(self.size / element, "element");
                format!("{count} ({} bytes)", self.size)
            }
            _ => bytes(self.size),
        }
    }

    /// As if the memory began so many bytes later.
    pub fn after(self, start: u64) -> Self {
        Self {
            at: Position {
                offset: self.at.offset.saturating_sub_unsigned(start),
                ..self.at
            },
            size: self.size.saturating_sub(start),
            reach: self.reach.map(|it| it.saturating_sub(start)),
            ..self
        }
    }

    pub fn end(&self) -> i128 {
        i128::from(self.at.offset) + i128::from(self.bytes)
    }
}

#[derive(Debug, PartialEq)]
enum Mistake {
    NoNeighbourBefore,
    NegativeIndex,
    ElementsForBytes,
    GlobalOffset,
    /// The global size along this axis is rounded up from so many.
    RoundedUp(usize, u64),
    /// The group has so many work-items.
    LargeGroup(u64),
    /// The driver has chosen the group's size.
    NoLocalSize,
    GlobalIdInLocal,
    SwappedAxes,
    /// The host has so many bytes for each element.
    SmallerElement(u64),
    /// There is room for one element less than there are groups.
    OneGroupMore(u64),
    GlobalSizeInBytes,
    /// There is room for one element less than there are work-items.
    OneItemMore,
    Straddles,
    OffByOne,
    /// The kernel goes so many times as far as the memory does.
    Multiple(u64),
    /// An argument has this value.
    LargeCount(u64),
    /// An argument has this value, which is more than the memory holds, and the index grows by it.
    LargeStride(u64),
    LargeGlobalSize,
    Unknown,
}

/// `is_passed` for an argument, whose size the host chose.
fn guess(
    launch: &LaunchFacts,
    work_items: WorkItems,
    overrun: Overrun,
    is_passed: bool,
    is_local: bool,
) -> Mistake {
    let (at, bytes, size) = (overrun.at, overrun.bytes, overrun.size);
    let element = u64::from(at.element).max(1);
    let Ok(offset) = u64::try_from(at.offset) else {
        return match at.offset.unsigned_abs() / element {
            ..NEAR => Mistake::NoNeighbourBefore,
            _ => Mistake::NegativeIndex,
        };
    };
    // A negative `int` that has passed through a `uint`.
    if ((1 << 32) - NEAR..1 << 32).contains(&(offset / element)) {
        return Mistake::NoNeighbourBefore;
    }
    let end = offset.saturating_add(bytes);
    let reach = overrun.reach.unwrap_or(end);
    let (count, needed) = (size / element, reach.div_ceil(element));
    let group = launch.range.group_size().unwrap_or(USUAL_GROUP);
    let all = launch.range.work_items();
    let is_padded = |size: u64| needed == all && (size..size + group).contains(&all);
    let is_last =
        |axis: usize| work_items.last[axis].checked_add(1) == Some(launch.range.global[axis]);
    let rounded = (0..launch.range.dimensions).find(|&axis| {
        let first = work_items.first[axis];
        launch.rounds_up(axis, first) && is_last(axis) && size.is_multiple_of(first)
    });
    let (index, mut values) = (offset / element, launch.values.iter().map(|it| it.1));
    let stride = values.find(|&it| it > count && it <= index && index % it < count);
    let shifted = launch.range.offset[0].saturating_add(all);
    let [wide, high, deep] = launch.range.global;
    let (longer, shorter) = (wide.max(high), wide.min(high));
    // The longer side counts the rows, which are as long as it is.
    let transposed = longer
        .saturating_mul(longer.saturating_sub(1))
        .saturating_add(shorter);
    let groups = all / group.max(1);
    let has_count = launch.argument_of(count).is_some();
    let share = size.checked_div(needed).filter(|it| it * needed == size);
    let is_wanted = needed == all || launch.argument_of(needed).is_some();
    let share = share.filter(|_| is_passed && element > 8 && is_wanted && !has_count);
    let has_local_size = launch.range.local.is_some();
    match rounded {
        _ if !is_local && all == count && deep == 1 && shorter > 1 && needed == transposed => {
            Mistake::SwappedAxes
        }
        _ if is_passed && element > 1 && needed == size && needed == all && has_count => {
            Mistake::GlobalSizeInBytes
        }
        _ if is_passed && element > 1 && needed == size => Mistake::ElementsForBytes,
        _ if launch.range.offset[0] > 0 && needed == shifted && all <= count => {
            Mistake::GlobalOffset
        }
        _ if is_local && has_local_size && needed == group => Mistake::LargeGroup(group),
        _ if is_local && has_local_size && needed == all => Mistake::GlobalIdInLocal,
        _ if is_local && has_local_size && group > count && needed > count + 1 => {
            Mistake::LargeGroup(group)
        }
        _ if is_local && !has_local_size && needed > count + 1 => Mistake::NoLocalSize,
        _ if let Some(share @ 1..) = share => Mistake::SmallerElement(share),
        _ if has_local_size && group > 1 && needed == groups && count + 1 == groups => {
            Mistake::OneGroupMore(groups)
        }
        Some(axis) if !is_local => Mistake::RoundedUp(axis, work_items.first[axis]),
        _ if is_passed && element > 1 && is_padded(size) => Mistake::ElementsForBytes,
        _ if offset < size && reach == end => Mistake::Straddles,
        _ if needed == all
            && all == count + 1
            && work_items.first == work_items.last
            && is_last(0) =>
        {
            Mistake::OneItemMore
        }
        _ if offset == size && reach == end => Mistake::OffByOne,
        _ if offset > size.saturating_add(bytes) => {
            stride.map_or(Mistake::Unknown, Mistake::LargeStride)
        }
        _ if launch.argument_of(needed).is_some() && needed != all => Mistake::LargeCount(needed),
        // The last work-item may use only the first part of its step.
        _ => match reach.div_ceil(size.max(1)) {
            times @ (2 | 3 | 4 | 8 | 16) if is_passed && times * size < reach + times * bytes => {
                Mistake::Multiple(times)
            }
            _ if needed == all => Mistake::LargeGlobalSize,
            _ => Mistake::Unknown,
        },
    }
}

/// For a type such as `float16`, where the host has as many bits for each element as it has lanes.
fn lanes_for_bits(ty: &str, share: u64) -> Option<String> {
    let bits = share.checked_mul(8)?;
    let lane = ty.strip_suffix(&bits.to_string())?;
    let meant = match (lane, bits) {
        ("float", 16) => "`half`, with vload_half and vstore_half",
        ("int", 8) => "`char`",
        ("uint", 8) => "`uchar`",
        ("int", 16) => "`short`",
        ("uint", 16) => "`ushort`",
        _ => return None,
    };
    Some(format!(
        "`{ty}` is a vector of {bits} {lane}s, not a number of {bits} bits: the host has {bits} bits for each element, so likely the kernel should use {meant}"
    ))
}

pub fn advice(launch: &LaunchFacts, access: &FaultyAccess<Overrun>) -> String {
    let start = access.target.memory().map_or(0, |it| it.start);
    let overrun = access.numbers.after(start);
    let (at, bytes, size) = (overrun.at, overrun.bytes, overrun.size);
    let (name, source) = (access.name(), &access.source);
    let is_passed = matches!(access.target, AccessedMemory::Argument { .. });
    let is_local = access.target.space() == Some(Space::Local);
    let (element, global) = (u64::from(at.element).max(1), launch.range.global[0]);
    let named = |value| launch.name_or_number(value);
    let is_vector = source.calls("vload") || source.calls("vstore");
    match guess(launch, access.work_items, overrun, is_passed, is_local) {
        Mistake::SmallerElement(share) if let Some(advice) = lanes_for_bits(&source.site.element, share) => advice,
        Mistake::ElementsForBytes if let Some(advice) = lanes_for_bits(&source.site.element, 1) => advice,
        Mistake::Straddles | Mistake::Multiple(_) | Mistake::Unknown if source.calls("async") => format!("an asynchronous copy counts elements, not bytes, and is made once for the whole group: check its count against {name}, and shorten it for the last group"),
        Mistake::Multiple(times) if is_vector && times * element == bytes => format!("the offset of vloadn and vstoren counts whole vectors, not elements: likely the offset or the global size must be divided by {times}"),
        Mistake::NoNeighbourBefore => "the index is negative, likely that of a neighbour of the first element: clamp it, or guard the access".into(),
        Mistake::NegativeIndex => "the index is far below 0: it likely overflowed an `int`, or comes from data or an argument that is wrong".into(),
        Mistake::ElementsForBytes => format!("elements were likely taken for bytes: {size} elements need {} bytes, so multiply the size of {name} by {element}; or else the global size or the kernel's count is one of bytes", u128::from(size) * u128::from(element)),
        Mistake::GlobalOffset => format!("get_global_id includes the launch's offset of {}: subtract get_global_offset, or launch fewer work-items", launch.range.offset[0]),
        Mistake::GlobalSizeInBytes => format!("the global size, {global}, likely counts bytes: it counts work-items, so pass {}", size / element),
        Mistake::RoundedUp(axis, from) => launch.guard(axis, from),
        Mistake::OneItemMore => format!("the launch is off by one: it has {global} work-items, whose ids go from 0 to {}, so launch {0}, or guard the access with `<`", global.saturating_sub(1)),
        Mistake::SwappedAxes => format!("{name} has an element for each work-item, so the dimensions are likely swapped. If the index multiplies by the wrong side, as in a transpose, mend that. Else try the global size {} x {global}: an array's shape is (rows, columns), but get_global_id(0) commonly counts columns", launch.range.global[1]),
        Mistake::SmallerElement(share) => {
            let cure = match element.checked_rem(share) {
                Some(0) => format!("give both the same type, or launch one work-item for each {} of the host's elements", element / share),
                _ => "a vector of three takes the room of four, and a struct is padded to the size of its widest vector".into(),
            };
            format!("an element of {name} takes {element} bytes in the kernel, and likely {share} on the host: {cure}")
        }
        Mistake::OneGroupMore(groups) => format!("there are {groups} work-groups, and {name} likely needs an element for each: round up the division that gives its size"),
        Mistake::GlobalIdInLocal => format!("{name} is local memory, and likely indexed by the global id: each work-group has its own, so use get_local_id"),
        Mistake::NoLocalSize => format!("the launch has no local size, so the driver has chosen one, likely larger than {name} was sized for: pass the one that the kernel expects"),
        Mistake::LargeGroup(group) => format!("a work-group has {group} work-items, likely more than {name} was sized for: enlarge it, or lower the local size"),
        Mistake::Straddles => format!("the access starts inside {name} and ends outside it: pad the memory, or handle the last elements one by one"),
        Mistake::OffByOne => "the index is off by one: likely a `<=` that should be `<`, or a neighbour of the last element".into(),
        Mistake::Multiple(times) => format!("the kernel goes {times} times as far as {name} does: likely the host sized it for a smaller type or for fewer elements, the global size counts scalars where each work-item takes {times}, or the index counts bytes"),
        Mistake::LargeCount(count) => format!("the argument `{}` is {count}, likely more elements than {name} was sized for", named(count)),
        Mistake::LargeStride(step) => format!("the index likely grows by the argument `{}`, which is {step}, more than all that {name} holds: check the value that the host sets, and that it counts elements", named(step)),
        Mistake::LargeGlobalSize if launch.range.dimensions == 1 => format!("the global size, {global}, is likely more than {name} was sized for: enlarge it, or guard the access"),
        Mistake::LargeGlobalSize | Mistake::Unknown => format!("check the size of {name} and what the index is made of: a stride, a width and a height, or values from another buffer"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clwhy_launch::NdRange;
    use proptest::prelude::*;

    /// Of a buffer of floats, in a launch with groups of 64. All numbers count elements.
    fn of(global: u64, items: [u64; 2], index: i64, count: u64, needed: u64) -> Mistake {
        let launch = LaunchFacts {
            range: NdRange {
                dimensions: 1,
                global: [global, 1, 1],
                local: Some([64, 1, 1]),
                ..NdRange::default()
            },
            values: vec![("n".into(), 1500)],
            ..LaunchFacts::default()
        };
        let [first, last] = items.map(|it| [it, 0, 0]);
        let work_items = WorkItems {
            first,
            last,
            count: 1,
        };
        let overrun = Overrun {
            at: Position {
                offset: 4 * index,
                element: 4,
            },
            bytes: 4,
            size: 4 * count,
            reach: Some(4 * needed),
        };
        guess(&launch, work_items, overrun, true, false)
    }

    #[test]
    fn the_common_mistakes_are_told_apart() {
        use Mistake::*;
        assert_eq!(of(1024, [1000, 1023], 1000, 1000, 1024), RoundedUp(0, 1000));
        assert_eq!(of(1024, [1023, 1023], 1023, 1023, 1024), RoundedUp(0, 1023));
        assert_eq!(of(1024, [1023, 1023], 1024, 1024, 1025), OffByOne);
        assert_eq!(of(1024, [1000, 1000], 1000, 1000, 1001), OffByOne);
        assert_eq!(of(1024, [256, 1023], 256, 256, 1024), ElementsForBytes);
        assert_eq!(of(1024, [250, 1023], 250, 250, 1024), ElementsForBytes);
        assert_eq!(of(1024, [512, 1023], 512, 512, 1024), Multiple(2));
        assert_eq!(of(1024, [700, 1023], 700, 700, 1024), LargeGlobalSize);
        assert_eq!(of(64, [0, 63], 700, 700, 1500), LargeCount(1500));
        assert_eq!(of(64, [0, 0], -1, 64, 0), NoNeighbourBefore);
        assert_eq!(of(64, [0, 0], u32::MAX.into(), 64, 0), NoNeighbourBefore);
        assert_eq!(of(256, [64, 255], 256, 256, 1021), Multiple(4));
        assert_eq!(of(64, [1, 63], 1501, 1024, 94564), LargeStride(1500));
        assert_eq!(of(64, [1, 63], 64000001, 4096, 1 << 29), Unknown);
    }

    #[test]
    fn one_work_item_too_many_is_no_rounding() {
        let launch = LaunchFacts {
            range: NdRange {
                dimensions: 1,
                global: [1001, 1, 1],
                local: None,
                ..NdRange::default()
            },
            ..LaunchFacts::default()
        };
        let work_items = WorkItems {
            first: [1000, 0, 0],
            last: [1000, 0, 0],
            count: 1,
        };
        let at = Position {
            offset: 4000,
            element: 4,
        };
        let overrun = Overrun {
            at,
            bytes: 4,
            size: 4000,
            reach: Some(4004),
        };
        assert_eq!(
            guess(&launch, work_items, overrun, true, false),
            Mistake::OneItemMore
        );
    }

    /// `shape` is the size of an element, how many bytes there are, and how many elements it takes.
    fn of_shape(global: [u64; 2], local: Option<u64>, shape: [u64; 3], is_local: bool) -> Mistake {
        let [element, size, needed] = shape;
        let launch = LaunchFacts {
            range: NdRange {
                dimensions: 1 + usize::from(global[1] > 1),
                global: [global[0], global[1], 1],
                local: local.map(|it| [it, if global[1] > 1 { it } else { 1 }, 1]),
                ..NdRange::default()
            },
            values: vec![("n".into(), 1500)],
            ..LaunchFacts::default()
        };
        let work_items = WorkItems {
            first: [size / element % global[0], size / element / global[0], 0],
            last: [global[0] - 1, global[1] - 1, 0],
            count: 2,
        };
        let overrun = Overrun {
            at: Position {
                offset: size as i64,
                element: element as u32,
            },
            bytes: element,
            size,
            reach: Some(element * needed),
        };
        guess(&launch, work_items, overrun, !is_local, is_local)
    }

    #[test]
    fn a_guard_is_not_advised_where_it_would_hide_the_mistake() {
        use Mistake::*;
        let global = |sizes, local, shape| of_shape(sizes, local, shape, false);
        assert_eq!(global([30, 40], None, [4, 4800, 1590]), SwappedAxes);
        assert_eq!(global([100, 1], None, [16, 1200, 100]), SmallerElement(12));
        assert_eq!(
            global([2000, 1], Some(1000), [16, 24000, 2000]),
            RoundedUp(0, 1500)
        );
        assert_eq!(global([320, 1], None, [64, 640, 320]), SmallerElement(2));
        assert_eq!(global([6000, 1], None, [4, 6000, 6000]), GlobalSizeInBytes);
        assert_eq!(
            global([10112, 1], Some(128), [4, 312, 79]),
            OneGroupMore(79)
        );
        let local = |sizes, local, shape| of_shape(sizes, local, shape, true);
        assert_eq!(local([1024, 1], Some(64), [4, 256, 1024]), GlobalIdInLocal);
        assert_eq!(local([64, 64], Some(16), [4, 256, 136]), LargeGroup(256));
        assert_eq!(local([64, 64], None, [4, 256, 136]), NoLocalSize);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_launch_that_is_rounded_up_is_known_for_one(count in 64u64..1 << 28) {
            let global = count.next_multiple_of(64);
            prop_assume!(global > count);
            let guess = of(global, [count, global - 1], count as i64, count, global);
            prop_assert_eq!(guess, Mistake::RoundedUp(0, count));
        }
    }
}
