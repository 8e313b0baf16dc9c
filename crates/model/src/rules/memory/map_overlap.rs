use crate::geometry::Span;
use crate::objects::Mapping;
use crate::rules::prelude::*;

page! {
    /// A region is mapped while it overlaps one that is still mapped, and one of them is for writing.
    "map-overlap", [CL_INVALID_OPERATION], ["clEnqueueMapBuffer"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapOverlap {
    wanted: Span,
    mapped: Span,
    site: Site,
}

pub fn check(wanted: Span, writes: bool, mappings: &[Mapping]) -> Result<(), MapOverlap> {
    let clash = mappings.iter().find_map(|earlier| {
        let mapped = earlier
            .span
            .filter(|span| span.shared(wanted) > 0 && (writes || earlier.writes))?;
        Some(MapOverlap {
            wanted,
            mapped,
            site: earlier.site,
        })
    });
    clash.map_or(Ok(()), Err)
}

impl Rule for MapOverlap {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new(format!(
            "maps bytes {}, which overlap bytes {} that are still mapped",
            self.wanted, self.mapped
        ))
        .at(self.site, "mapped here, and not unmapped since")
        .help("unmap first with clEnqueueUnmapMemObject; only maps for reading may overlap")
    }
}
