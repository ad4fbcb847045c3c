//! Adding sources to the knowledge tree. `sources.json` holds the lines that each gave, as the base
//! for merging what it gives later with what people have made of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use e2e_api::{Api, ApiError, SOURCE_MARK};
use e2e_config::SiteConfig;
use e2e_store::{read_text, write_if_changed};
use serde::{Deserialize, Serialize};
use serde_json::json;
use walkdir::WalkDir;

use crate::document::{EXTENSIONS, extension_of, invalid};
use crate::facts::{self, Fact, Section, escaped, is_traffic};
use crate::subjects::Subjects;

const VERSION: u32 = 1;
const MOST_FILES: usize = 2_000;

/// The lines of each section of each domain.
type Lines = BTreeMap<String, BTreeMap<Section, Vec<String>>>;

#[derive(Default, Serialize, Deserialize)]
struct Sources {
    version: u32,
    /// By path: from the folder that holds the home folder if it lies inside that, and else absolute.
    sources: BTreeMap<String, Lines>,
}

/// What adding sources changed.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Filed {
    /// Each source that was read, or is gone.
    pub sources: Vec<FiledSource>,
    /// The `knowledge.md` files that were written.
    pub changed: Vec<PathBuf>,
    /// What was not read, and why.
    pub warnings: Vec<String>,
}

/// What one file or folder gave.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct FiledSource {
    /// Its path.
    pub source: String,
    /// How many facts it has in each domain.
    pub domains: BTreeMap<String, usize>,
    /// How many of them are new.
    pub added: usize,
    /// How many it no longer gives.
    pub removed: usize,
}

impl Filed {
    /// Each source with its counts, and the files that were written.
    pub fn summary(&self) -> String {
        let mut text = String::new();
        for source in &self.sources {
            text += &format!("{}: {} new, {} gone\n", source.source, source.added, source.removed);
            text.extend(
                source.domains.iter().map(|(domain, count)| format!("  {domain}: {count}\n")),
            );
        }
        text.extend(self.changed.iter().map(|path| format!("Wrote {}\n", path.display())));
        text.extend(self.changed.is_empty().then_some("The knowledge tree is up to date.\n"));
        text
    }
}

/// Files the facts of these sources or, with none, of all that are known. `root` is the folder from
/// which paths are noted. The caller holds the site's lock. Nothing is written if one cannot be read.
pub fn add_sources(
    api: &Api,
    site: &SiteConfig,
    root: &Path,
    paths: &[PathBuf],
) -> Result<Filed, ApiError> {
    let file = api.folder().join("sources.json");
    let (old, mut filed) = (read_sources(&file)?, Filed::default());
    let root = root.canonicalize().unwrap_or(root.to_owned());
    let names = match paths {
        [] => old.keys().cloned().collect(),
        _ => paths.iter().map(|path| name_of(path, &root)).collect::<Result<BTreeSet<_>, _>>()?,
    };
    if names.is_empty() {
        return Err(ApiError::Invalid(
            "the site has no sources yet. Name a file or a folder to add.".to_owned(),
        ));
    }
    let (subjects, mut new) = (Subjects::of(api, site), old.clone());
    for name in names {
        let path = root.join(&name);
        if path.exists() {
            let reader = Reader { site, subjects: &subjects, own_folder: api.folder() };
            new.insert(
                name.clone(),
                reader.lines_of(&path, (&name, old.get(&name)), &mut filed.warnings)?,
            );
        } else if Path::new(&name).is_absolute() {
            filed.warnings.push(format!("{name} is not on this machine, so its facts were kept"));
            continue;
        } else {
            new.remove(&name);
        }
        filed.sources.push(summary(&name, old.get(&name), new.get(&name)));
    }
    for domain in BTreeSet::from_iter(old.values().chain(new.values()).flat_map(Lines::keys)) {
        let sections_in = |all: &BTreeMap<String, Lines>| {
            let mut sections = BTreeMap::<_, Vec<_>>::new();
            for (section, lines) in all.values().filter_map(|it| it.get(domain)).flatten() {
                sections.entry(*section).or_default().extend(lines.iter().cloned());
            }
            Vec::from_iter(sections.into_iter().map(|(section, lines)| (section.heading(), lines)))
        };
        let base = Vec::from_iter(sections_in(&old).into_iter().flat_map(|(_, lines)| lines));
        filed.changed.extend(api.merge_knowledge(domain, &base, &sections_in(&new))?);
    }
    // Last: after a crash, a base that was ahead would make the new facts look deleted.
    write_if_changed(&file, &format!("{:#}\n", json!(Sources { version: VERSION, sources: new })))?;
    Ok(filed)
}

fn read_sources(file: &Path) -> Result<BTreeMap<String, Lines>, ApiError> {
    let Some(text) = read_text(file)? else { return Ok(BTreeMap::new()) };
    let damaged = |error| {
        invalid(file, &format!("{error}. Restore it, or delete it and add the sources again"))
    };
    let value: serde_json::Value = serde_json::from_str(&text).map_err(damaged)?;
    e2e_api::check_version(&value, VERSION).map_err(|why| invalid(file, &why))?;
    Ok(serde_json::from_value::<Sources>(value).map_err(damaged)?.sources)
}

fn name_of(path: &Path, root: &Path) -> Result<String, ApiError> {
    let whole =
        path.canonicalize().map_err(|error| invalid(path, &format!("{error}. Check the path")))?;
    Ok(match whole.strip_prefix(root) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
        Ok(inside) => inside.to_string_lossy().replace('\\', "/"),
        Err(_) => whole.to_string_lossy().into_owned(),
    })
}

fn summary(name: &str, old: Option<&Lines>, new: Option<&Lines>) -> FiledSource {
    let [before, after] = [old, new].map(|lines| {
        BTreeSet::from_iter(
            lines.into_iter().flat_map(Lines::values).flat_map(BTreeMap::values).flatten(),
        )
    });
    let counts = new
        .into_iter()
        .flatten()
        .map(|(domain, it)| (domain.clone(), it.values().map(Vec::len).sum()));
    FiledSource {
        source: name.to_owned(),
        domains: counts.collect(),
        added: after.difference(&before).count(),
        removed: before.difference(&after).count(),
    }
}

fn keep_lines_of(file: &str, earlier: Option<&Lines>, lines: &mut Lines) {
    let marks = [',', ')'].map(|end| format!("{SOURCE_MARK}{}{end}", escaped(file)));
    for (domain, sections) in earlier.into_iter().flatten() {
        for (section, old) in sections {
            for line in old.iter().filter(|line| marks.iter().any(|mark| line.contains(mark))) {
                lines
                    .entry(domain.clone())
                    .or_default()
                    .entry(*section)
                    .or_default()
                    .push(line.clone());
            }
        }
    }
}

struct Reader<'a> {
    site: &'a SiteConfig,
    subjects: &'a Subjects,
    /// Its files are never sources, or each refresh would file the last one's facts.
    own_folder: &'a Path,
}

impl Reader<'_> {
    fn lines_of(
        &self,
        path: &Path,
        (name, earlier): (&str, Option<&Lines>),
        warnings: &mut Vec<String>,
    ) -> Result<Lines, ApiError> {
        // A path outside the project means nothing to others, so facts give only its last part.
        let name = if Path::new(name).is_absolute() {
            name.rsplit(['/', '\\']).next().unwrap_or(name)
        } else {
            name
        };
        let inside = |file: &str| {
            format!("{name}/{file}").trim_start_matches("./").trim_end_matches('/').to_owned()
        };
        let code = crate::code::facts(path, self.subjects).into_iter();
        let mut facts =
            Vec::from_iter(code.map(|it| (inside(&it.place), Fact { place: String::new(), ..it })));
        let files = match path.is_dir() {
            true => self.documents_in(path)?,
            false => Vec::from_iter(facts.is_empty().then(|| path.to_owned())),
        };
        let mut lines = Lines::new();
        for file in files {
            let own = inside(
                &file.strip_prefix(path).unwrap_or(&file).to_string_lossy().replace('\\', "/"),
            );
            match facts::of_file(&file, self.site, self.subjects) {
                Ok(found) => facts.extend(found.into_iter().map(|fact| (own.clone(), fact))),
                Err(error) if path.is_dir() => {
                    warnings.push(format!("not read, so its facts stay as they were: {error}"));
                    keep_lines_of(&own, earlier, &mut lines);
                }
                Err(error) => return Err(error),
            }
        }
        warnings.extend(facts.is_empty().then(|| format!("{name} holds nothing to file")));
        let mut seen = BTreeSet::new();
        for (file, Fact { domain, section, text, place }) in facts {
            let source =
                Vec::from_iter([file, place].into_iter().filter(|it| !it.is_empty())).join(", ");
            let line = format!(
                "- {text}{SOURCE_MARK}{})",
                escaped(&source.replace(char::is_control, " "))
            );
            if seen.insert((domain.clone(), line.clone())) {
                lines.entry(domain).or_default().entry(section).or_default().push(line);
            }
        }
        Ok(lines)
    }

    /// Links are not followed, so nothing outside the folder is read.
    fn documents_in(&self, folder: &Path) -> Result<Vec<PathBuf>, ApiError> {
        let home = self.own_folder.ancestors().nth(2).and_then(|home| home.canonicalize().ok());
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            let is_skipped =
                name.starts_with(['.', '~']) || e2e_api::SKIPPED_FOLDERS.contains(&&*name);
            entry.depth() == 0 || !(is_skipped || home.as_deref() == Some(entry.path()))
        });
        let files = entries
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path);
        let is_read =
            |path: &PathBuf| is_traffic(path) || EXTENSIONS.contains(&extension_of(path).as_str());
        let files = Vec::from_iter(files.filter(is_read).take(MOST_FILES + 1));
        match files.len() > MOST_FILES {
            true => Err(invalid(
                folder,
                &format!(
                    "it has more than {MOST_FILES} documents. Add the folders inside it that matter"
                ),
            )),
            false => Ok(files),
        }
    }
}
