use super::memory_flags::MAP_WRITES;
use crate::geometry::Span;
use crate::lock;
use crate::rules::prelude::*;
use crate::state::objects::Mapping;

page! {
    /// A region is mapped for writing while it overlaps one that is still mapped for writing.
    ///
    /// Some drivers also refuse an overlap where only one of the two is for writing.
    "map-overlap", [CL_INVALID_OPERATION], ["clEnqueueMapBuffer", "clEnqueueMapImage"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);\nchar *front = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 32, 0, NULL, NULL, NULL);",
    wrong: "char *back = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 31, 33, 0, NULL, NULL, NULL);\nif (back) clEnqueueUnmapMemObject(queue, buffer, back, 0, NULL, NULL);\nclEnqueueUnmapMemObject(queue, buffer, front, 0, NULL, NULL);",
    right: "char *back = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 32, 32, 0, NULL, NULL, NULL);\nif (back) clEnqueueUnmapMemObject(queue, buffer, back, 0, NULL, NULL);\nclEnqueueUnmapMemObject(queue, buffer, front, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapOverlap {
    regions: Regions,
    site: Site,
}

/// The wanted one, and the one that is mapped.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Regions {
    Bytes(Span, Span),
    /// Each is an origin and a region.
    Pixels([[u64; 3]; 2], [[u64; 3]; 2]),
}

fn first_clash(
    memory: Ref<Memory>,
    flags: u64,
    refused: bool,
    overlap: impl Fn(&Mapping) -> Option<Regions>,
) -> Result<(), MapOverlap> {
    let writes = flags & MAP_WRITES != 0;
    if !writes && !refused {
        return Ok(());
    }
    let mappings = lock(&memory.mappings);
    let mut rivals = mappings
        .iter()
        .filter(|it| it.writes || (writes && refused));
    let clash = rivals.find_map(|it| Some((overlap(it)?, it.site)));
    fault_if_some(clash, |(regions, site)| MapOverlap { regions, site })
}

pub fn check(
    memory: Ref<Memory>,
    wanted: Span,
    flags: u64,
    refused: bool,
) -> Result<(), MapOverlap> {
    first_clash(memory, flags, refused, |earlier| {
        let mapped = earlier.span.filter(|span| span.shared(wanted) > 0)?;
        Some(Regions::Bytes(wanted, mapped))
    })
}

pub fn check_image(
    memory: Ref<Memory>,
    wanted: [[u64; 3]; 2],
    flags: u64,
    refused: bool,
) -> Result<(), MapOverlap> {
    let side = |[origin, region]: [[u64; 3]; 2], axis: usize| Span::new(origin[axis], region[axis]);
    first_clash(memory, flags, refused, |earlier| {
        let mapped = earlier.pixels?;
        let meet = (0..3).all(|axis| side(wanted, axis).shared(side(mapped, axis)) > 0);
        meet.then_some(Regions::Pixels(wanted, mapped))
    })
}

impl Rule for MapOverlap {
    fn describe(&self) -> Diagnosis {
        let pixels =
            |[origin, region]: [[u64; 3]; 2]| format!("{} at {}", braces(region), braces(origin));
        Diagnosis::new(match self.regions {
            Regions::Bytes(wanted, mapped) => {
                format!("maps bytes {wanted}, which overlap bytes {mapped} that are still mapped")
            }
            Regions::Pixels(wanted, mapped) => format!(
                "maps the region {}, which overlaps the region {} that is still mapped",
                pixels(wanted),
                pixels(mapped)
            ),
        })
        .at(self.site, "mapped here, and not unmapped since")
        .help("unmap first with clEnqueueUnmapMemObject; only maps for reading may overlap")
    }
}
