//! Lines and inlined functions from a PDB, the file of debug information of Microsoft's tools.

mod variables;

use super::binary::{Binary, PdbLink};
use super::table::Named;
use clwhy_model::paths;
use clwhy_report::Frame;
use pdb_addr2line::pdb::PDB;
use pdb_addr2line::{Context, ContextPdbData, TypeFormatterFlags};
use std::fs::{self, File};
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

/// A copy, since a run may rebuild its program, and a linker wants the file to itself.
type Contents = Cursor<Arc<[u8]>>;
type Lookup<'a> = Context<'a, 'static>;

self_cell::self_cell! {
    struct Parsed {
        owner: ContextPdbData<'static, 'static, Contents>,
        #[not_covariant]
        dependent: Lookup,
    }
}

pub struct Pdb {
    contents: Contents,
    parsed: Parsed,
}

impl Pdb {
    /// One left over from another build would give wrong lines.
    pub fn of(module: &Binary) -> Option<Self> {
        let link = module.pdb_link.as_ref()?;
        let candidates = [
            module.path.with_file_name(paths::file_name(&link.path)),
            module.path.with_extension("pdb"),
            link.path.clone().into(),
        ];
        let is_it = |path: &Path| path.is_file() && guarded(|| matches(path, link)) == Some(true);
        let path = candidates.iter().find(|it| is_it(it))?;
        guarded(|| Self::parse(Cursor::new(fs::read(path).ok()?.into())))
    }

    fn parse(contents: Contents) -> Option<Self> {
        let flags = TypeFormatterFlags::NO_FUNCTION_RETURN
            | TypeFormatterFlags::NO_MEMBER_FUNCTION_STATIC
            | TypeFormatterFlags::NO_ARGUMENTS
            | TypeFormatterFlags::NAME_ONLY;
        let data = ContextPdbData::try_from_pdb(PDB::open(contents.clone()).ok()?).ok()?;
        let parsed = Parsed::try_new(data, |it| it.make_context_with_formatter_flags(flags));
        let parsed = parsed.ok()?;
        Some(Self { contents, parsed })
    }

    /// A function's name may still be mangled.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        // MSVC gives these to code that a debugger is to step over.
        const NO_LINE: [u32; 3] = [0, 0xf00f00, 0xfeefee];
        let frame = |it: pdb_addr2line::Frame| Frame {
            function: it.function,
            file: it.file.map(Into::into),
            line: it.line.filter(|line| !NO_LINE.contains(line)),
            ..Frame::default()
        };
        let frames = self.parsed.with_dependent(|_, lookup| {
            let found = guarded(|| lookup.find_frames(address.try_into().ok()?).ok()?)?;
            Some(found.frames.into_iter().map(frame).collect())
        });
        frames.unwrap_or_default()
    }

    pub fn variables(&self) -> Vec<Named> {
        let variables = guarded(|| {
            let formatter = self.parsed.borrow_owner().make_type_formatter().ok()?;
            variables::all(PDB::open(self.contents.clone()).ok()?, &formatter).ok()
        });
        variables.unwrap_or_default()
    }
}

fn matches(path: &Path, link: &PdbLink) -> Option<bool> {
    let mut pdb = PDB::open(File::open(path).ok()?).ok()?;
    let whole = pdb.pdb_information().ok()?;
    // Tools that add to the file raise the age of the whole, and leave the linker's.
    let age = pdb.debug_information().ok()?.age().unwrap_or(whole.age);
    Some(whole.guid.to_bytes_le() == link.guid && age == link.age)
}

/// The reader panics at some records that it does not expect, which must not cost the run.
fn guarded<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(read)).ok()?
}
