use crate::rules::prelude::*;

page! {
    /// A sub-buffer starts at an offset that the device cannot address.
    ///
    /// The origin counts bytes, and must be a multiple of `CL_DEVICE_MEM_BASE_ADDR_ALIGN`, which
    /// counts bits.
    "sub-buffer-alignment", [CL_MISALIGNED_SUB_BUFFER_OFFSET], ["clCreateSubBuffer", "clEnqueue*", "clGetKernelSuggestedLocalWorkSize*"],
    setup: "cl_mem whole = clCreateBuffer(context, 0, 8192, NULL, NULL);",
    wrong: "cl_buffer_region part = {100, 400};\nclCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &status);",
    right: "cl_buffer_region part = {4096, 400};\nclCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubBufferAlignment {
    origin: u64,
    alignment: u64,
    device: String,
    /// One that exists already, and is being used.
    existing: Option<Named>,
}

/// It is enough for one of the devices to take the origin.
pub fn check<'a>(
    origin: u64,
    devices: impl IntoIterator<Item = &'a DeviceFacts>,
    existing: Option<Ref<Memory>>,
) -> Result<(), SubBufferAlignment> {
    let devices = devices.into_iter();
    let Some(device) = devices.min_by_key(|it| it.base_align_bits) else {
        return Ok(());
    };
    let alignment = (device.base_align_bits / 8).max(1);
    fault_if(!origin.is_multiple_of(alignment), || SubBufferAlignment {
        origin,
        alignment,
        device: device.name.clone(),
        existing: existing.map(Ref::named),
    })
}

impl Rule for SubBufferAlignment {
    fn describe(&self) -> Diagnosis {
        let (origin, alignment, device) = (self.origin, self.alignment, &self.device);
        let below = origin - origin % alignment;
        let verb = self.existing.as_ref().map_or("makes", |_| "uses");
        let diagnosis = Diagnosis::new(format!("{verb} a sub-buffer at origin {origin}, which is not aligned to {alignment} bytes"))
            .note(format!("CL_DEVICE_MEM_BASE_ADDR_ALIGN of \"{device}\" is {} bits", alignment * 8))
            .help(format!(
                "start it at {below} or {}, or pass the whole buffer and give the kernel the offset as an argument",
                below.saturating_add(alignment)
            ));
        self.existing.iter().fold(diagnosis, Diagnosis::created)
    }
}
