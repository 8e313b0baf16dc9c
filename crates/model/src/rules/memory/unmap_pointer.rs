use crate::lock;
use crate::rules::prelude::*;
use crate::state::objects::Mapping;

page! {
    /// An unmap is given a pointer that is not a current mapping of that memory object.
    ///
    /// It must be exactly what the map returned, and each map is undone once.
    "unmap-pointer", [CL_INVALID_VALUE], ["clEnqueueUnmapMemObject"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);\nchar *view = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, NULL, NULL, NULL);",
    wrong: "*view++ = 1;\nclEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL);",
    right: "view[0] = 1;\nclEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnmapPointer {
    memory: Named,
    pointer: Address,
    /// The nearest mapping: its pointer, its size and its place.
    nearest: Option<(Address, u64, Site)>,
}

pub fn check(memory: Ref<Memory>, pointer: Address) -> Result<(), UnmapPointer> {
    let mappings = lock(&memory.mappings);
    let distance = |it: &&Mapping| pointer.0.wrapping_sub(it.pointer.0);
    let nearest = mappings.iter().min_by_key(distance);
    let is_mapped = nearest.is_some_and(|it| it.pointer == pointer);
    fault_if(!is_mapped, || UnmapPointer {
        memory: memory.named(),
        pointer,
        nearest: nearest.map(|it| (it.pointer, it.span.map_or(0, |span| span.size), it.site)),
    })
}

impl Rule for UnmapPointer {
    const CLASS: FaultClass = FaultClass::Suspect;

    fn describe(&self) -> Diagnosis {
        let (what, pointer) = (&self.memory.what, self.pointer);
        let Some((mapped, size, site)) = self.nearest else {
            return Diagnosis::new(format!(
                "is given the mapped_ptr {pointer} for {} that is not mapped",
                a(what)
            ))
            .created(&self.memory)
            .help("it was already unmapped, or the pointer belongs to another memory object");
        };
        let diagnosis = Diagnosis::new(format!("is given the mapped_ptr {pointer}, which is not a pointer that mapping this {what} returned"))
            .at(site, format!("mapped here, at {mapped}"))
            .help("keep the pointer that the map returned, and pass it unchanged with the same memory object");
        let moved = pointer.0.wrapping_sub(mapped.0);
        let distance = counted(moved, "byte");
        let label =
            (moved <= size).then(|| format!("the pointer has moved {distance} into the mapping"));
        Diagnosis { label, ..diagnosis }
    }
}
