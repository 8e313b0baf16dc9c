//! A program's files and options, moved into a capture's folder.
//!
//! Included files keep their places relative to one another, below `include`. So whatever name a
//! source gives one, it is found as before, once the folders in the options have been moved too.

use crate::description::{Form, Program, Unit};
use clwhy_kernel::FrontEnd;
use clwhy_launch::options::{Quoting, split};
use clwhy_launch::program::{LaunchedCode, Recipe, Translation};
use clwhy_sys::paths;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

const MIRROR: &str = "include";

pub struct ProgramFiles {
    pub(crate) program: Program,
    files: BTreeMap<String, Vec<u8>>,
    /// Why the capture may not build.
    pub doubt: Option<String>,
}

/// Without `.` and `..`, and with its links as they are.
fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, part| {
        match part {
            Component::ParentDir => _ = normal.pop(),
            part => normal.push(part),
        }
        normal
    })
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The included files of all units.
struct Mirror {
    files: Vec<PathBuf>,
    /// The folder that [`MIRROR`] stands for.
    root: PathBuf,
}

impl Mirror {
    /// None for a path that leads to none of the files.
    fn moved(&self, path: &Path) -> Option<String> {
        let below = path.strip_prefix(&self.root).ok()?;
        Some(
            Path::new(MIRROR)
                .join(below)
                .components()
                .map(|it| it.as_os_str().to_string_lossy())
                .join("/"),
        )
    }

    /// Moves the whole paths of the files, and of the folders around them, wherever the text has them.
    fn rewrite(&self, bytes: &[u8], with_folders: bool) -> Vec<u8> {
        let named = self.files.iter().flat_map(|it| {
            it.ancestors()
                .take(if with_folders { usize::MAX } else { 1 })
        });
        let named = named
            .filter(|it| it.parent().is_some())
            .unique()
            .sorted_by_key(|it| std::cmp::Reverse(it.as_os_str().len()));
        let Ok(text) = str::from_utf8(bytes) else {
            return bytes.into();
        };
        let replace = |text: String, path: &Path| {
            let starts = ["\"", "<", "="].into_iter().filter_map(|it| {
                Some((
                    format!("{it}{}", path.to_str()?),
                    it.to_owned() + &self.moved(path)?,
                ))
            });
            starts.fold(text, |text, (old, new)| text.replace(&old, &new))
        };
        named.fold(text.to_owned(), replace).into()
    }
}

/// The options without those that name folders, and those folders.
fn take_folders(unit: &Translation, options: &[u8]) -> (Vec<u8>, Vec<PathBuf>) {
    let (mut kept, mut folders) = (Vec::new(), Vec::new());
    let mut words = split(options, Quoting::Lenient).into_iter();
    while let Some(word) = words.next() {
        match word.bytes.strip_prefix(b"-I") {
            Some([]) => folders.extend(words.next().map(|it| it.bytes)),
            Some(folder) => folders.push(folder.into()),
            None => kept.push(&options[word.range]),
        }
    }
    let home = paths::from_bytes(&unit.folder);
    (
        kept.join(&b' '),
        folders
            .iter()
            .map(|it| normal(&home.join(paths::from_bytes(it))))
            .collect(),
    )
}

/// Those in which its includes are looked for, in order.
fn searched_folders(unit: &Translation) -> Vec<PathBuf> {
    let named = [&unit.options, &unit.outside_options].map(|it| take_folders(unit, it).1);
    named
        .concat()
        .into_iter()
        .chain([paths::from_bytes(&unit.folder)])
        .unique()
        .collect()
}

impl ProgramFiles {
    pub fn new(code: &LaunchedCode, front_end: Option<&FrontEnd>) -> Self {
        let (form, file, bytes, options) = match code {
            LaunchedCode::Source(recipe) => return Self::of_source(recipe, front_end),
            LaunchedCode::Il { module, options } => (Form::Il, "program.spv", module, options),
            LaunchedCode::Binary { binary, options } => {
                (Form::Binary, "program.bin", binary, options)
            }
        };
        let units = vec![Unit {
            file: file.into(),
            options: text(options),
        }];
        let program = Program {
            form,
            units,
            link_options: None,
            included: Vec::new(),
        };
        Self {
            program,
            files: [(file.into(), bytes.clone())].into(),
            doubt: None,
        }
    }

    fn of_source(recipe: &Recipe, front_end: Option<&FrontEnd>) -> Self {
        let found: Vec<_> = recipe
            .units
            .iter()
            .map(|it| clwhy_kernel::included_files(front_end, it))
            .collect();
        let doubt = found.iter().find_map(|it| it.1.clone());
        let included: Vec<_> = found
            .iter()
            .flat_map(|it| &it.0)
            .map(|it| normal(it))
            .unique()
            .collect();
        // A name such as `../common.h` leads out of the folder that it is looked for in.
        let depth = |it: &PathBuf| {
            it.components()
                .take_while(|it| *it != Component::ParentDir)
                .collect::<PathBuf>()
        };
        let searched: Vec<_> = recipe.units.iter().flat_map(searched_folders).collect();
        let is_used = |folder: &&PathBuf| {
            found
                .iter()
                .flat_map(|it| &it.0)
                .any(|it| depth(it).starts_with(folder))
        };
        let used: Vec<_> = searched.iter().filter(is_used).cloned().collect();
        let mut places = included
            .iter()
            .filter_map(|it| it.parent())
            .chain(used.iter().map(PathBuf::as_path));
        let first = places.next().unwrap_or(Path::new("/"));
        let root = places.fold(first, |root, it| {
            root.ancestors()
                .find(|root| it.starts_with(root))
                .unwrap_or(root)
        });
        let mirror = Mirror {
            root: root.into(),
            files: included.clone(),
        };

        let mut files = BTreeMap::new();
        for path in &included {
            files.extend(
                mirror
                    .moved(path)
                    .zip(fs::read(path).ok().map(|it| mirror.rewrite(&it, false))),
            );
        }
        // An empty file keeps each folder that a `..` passes through.
        for folder in used
            .iter()
            .filter(|folder| !included.iter().any(|it| it.starts_with(folder)))
        {
            files.extend(mirror.moved(folder).map(|it| (it + "/.keep", Vec::new())));
        }
        let (mut units, mut sources) = (Vec::new(), Vec::new());
        for (number, unit) in (1..).zip(&recipe.units) {
            let mut folders =
                Vec::from_iter((!unit.headers.is_empty()).then(|| format!("headers-{number}")));
            let is_inside = |name: &str| {
                Path::new(name)
                    .components()
                    .all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
            };
            let headers = unit.headers.iter().filter(|it| is_inside(&it.0));
            files.extend(headers.map(|(name, text)| {
                (
                    format!("headers-{number}/{}", name.trim_start_matches("./")),
                    text.clone(),
                )
            }));
            folders.extend(
                searched_folders(unit)
                    .iter()
                    .filter(|it| used.contains(it))
                    .filter_map(|it| mirror.moved(it)),
            );
            let (own, source) = (
                take_folders(unit, &unit.options).0,
                unit.source.split(|it| *it == 0).next().unwrap_or_default(),
            );
            let (options, moved) = (mirror.rewrite(&own, true), mirror.rewrite(source, false));
            folders.extend((!included.is_empty()).then(|| ".".to_owned()));
            let quoted = |it: String| {
                if it.contains(' ') {
                    format!("-I \"{it}\"")
                } else {
                    format!("-I {it}")
                }
            };
            let options = [text(&options)]
                .into_iter()
                .chain(folders.into_iter().map(quoted))
                .join(" ");
            let file = if recipe.units.len() == 1 {
                "kernel.cl".into()
            } else {
                format!("unit-{number}.cl")
            };
            units.push(Unit {
                file: file.clone(),
                options: options.trim().into(),
            });
            sources.push((file, unit.target.prepared(&moved)));
        }
        let is_linked = units.len() > 1 || !recipe.link_options.is_empty();
        let link_options = is_linked.then(|| text(&recipe.link_options));
        let program = Program {
            form: Form::Source,
            units,
            link_options,
            included: files.keys().cloned().collect(),
        };
        files.extend(sources);
        Self {
            program,
            files,
            doubt,
        }
    }

    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        self.files.iter().try_for_each(|(name, bytes)| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, bytes)
        })
    }
}
