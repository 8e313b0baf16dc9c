//! Plain answers about the call in progress.

use crate::objects::{Device, Program, Queue};
use crate::record::programs::outside_options;
use crate::{Check, Site};
use clwhy_api::{Effect, Handle, Kind};
use clwhy_launch::signature::{Target, Translation};

impl Check<'_> {
    /// Whether a rule has found that the driver should refuse the call.
    pub fn is_faulty(&self) -> bool {
        self.found_error()
    }

    pub fn call_site(&self) -> Site {
        self.full_site()
    }

    /// Whether the program still has a reference to the object of this handle.
    pub fn is_held(&self, handle: u64) -> bool {
        let object = self.model.objects.get(self.cache, Handle(handle));
        object.is_some_and(|it| it.is_held())
    }

    pub fn context_handle(&self) -> Option<Handle> {
        self.context().map(|it| it.handle())
    }

    /// The objects that end with this release: its subject, and then the owners that only that held.
    pub fn ending_objects(&self) -> Vec<(Kind, Handle)> {
        let subject = self
            .subject()
            .filter(|_| self.id.spec().effect == Effect::Releases);
        std::iter::successors(subject, |it| it.owner.as_ref())
            .take_while(|it| !it.is_held())
            .map(|it| (it.kind(), it.handle))
            .collect()
    }

    /// Whether the call returns only once all that its queue holds has ended.
    pub fn drains_its_queue(&self) -> bool {
        let is_finish = self.id == clwhy_api::CallId::clFinish;
        let drains = |queue: &Queue| is_finish || super::launch::is_in_order(queue);
        self.blocks() && !self.found_error() && self.queue().is_some_and(|it| drains(&it))
    }

    /// Whether the program may have learnt from this call that a command has ended.
    pub fn may_show_an_end(&self) -> bool {
        self.blocks() || self.id.queried() == Some(Kind::Event)
    }

    /// The devices that a build names, or else those of its context.
    pub fn build_devices(&self) -> Vec<Handle> {
        let objects = self.operands.objects.iter();
        let listed = objects.filter(|it| it.kind() == Kind::Device);
        let listed: Vec<_> = listed.map(|it| it.handle).collect();
        match self.context() {
            Some(context) if listed.is_empty() => {
                context.devices.iter().map(|it| it.handle).collect()
            }
            _ => listed,
        }
    }

    fn target(&self, device: Handle) -> Option<Target> {
        let device = self.model.objects.get(self.cache, device)?;
        Some(device.typed::<Device>()?.facts(self.host).target.clone())
    }

    /// What the program that the call is about was built from, if that was one source.
    pub fn source_of_subject(&self) -> Option<Translation> {
        let [build] = self
            .subject()?
            .typed::<Program>()?
            .builds()
            .try_into()
            .ok()?;
        Some(build.translation.clone())
    }

    /// The source as the compiler of this device reads it, from the present working folder.
    pub fn translation(
        &self,
        device: Handle,
        source: Vec<u8>,
        options: Vec<u8>,
        headers: Vec<(String, Vec<u8>)>,
    ) -> Option<Translation> {
        let folder = std::env::current_dir().unwrap_or_default();
        Some(Translation {
            source,
            outside_options: outside_options(&options),
            options,
            headers,
            folder: folder.into_os_string().into_encoded_bytes(),
            target: self.target(device)?,
        })
    }

    /// The text at this address, up to its closing zero or to the end of readable memory.
    pub fn text_at(&self, address: u64) -> Vec<u8> {
        self.host.c_string(clwhy_api::Address(address))
    }

    pub fn bytes_at(&self, start: u64, size: u64) -> Option<Vec<u8>> {
        let bytes = self.host.bytes(clwhy_api::Address(start), size);
        (bytes.len() as u64 == size).then_some(bytes)
    }

    /// As many of these words as can be read.
    pub fn words_at(&self, array: u64, count: u32) -> Vec<u64> {
        let array = clwhy_api::Address(array);
        self.host.words(array, count.into()).collect()
    }
}
