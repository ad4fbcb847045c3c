//! Finding the specs, or else the routes, in a folder of code.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

use super::options::Source;
use crate::error::ApiError;

const MOST_FILES: usize = 200_000;
const LARGEST_CODE_FILE: u64 = 400_000;
/// The folders of a repository that hold nothing of its own application.
pub const SKIPPED_FOLDERS: [&str; 12] = [
    "node_modules",
    "vendor",
    "target",
    "dist",
    "build",
    "venv",
    "site-packages",
    "test",
    "tests",
    "testdata",
    "fixtures",
    "__tests__",
];
const CODE: [&str; 12] =
    ["py", "js", "mjs", "cjs", "ts", "go", "java", "kt", "rb", "php", "cs", "rs"];

static SPEC: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?m)(^|[{,]\s*)\s*["']?(openapi|swagger)["']?\s*:\s*["']?[23]\."#).ok()
});
static ROUTE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let calls = r#"(?i:\.(get|post|put|patch|delete|route|handle|handlefunc|map(get|post))\(\s*["'`](\w+ )?/)"#;
    let marks = r"@(Get|Post|Put|Patch|Delete|Request)(Mapping)?\(|@(GET|POST)\b|\[Http(Get|Post)|#\[(get|post)\(|Route::|urlpatterns|\bresources :";
    Regex::new(&format!("{calls}|{marks}")).ok()
});
/// A text in quotes that is given to a name such as `password`, and the login in a URL.
static SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?i)((?:pass(?:word|wd)?|pwd|secret|token|api_?key|private_?key|credential)\w*["']?\s*(?::=|=>|[:=,])\s*["'`])[^"'`\n]{4,}|(://[^/\s:@]+:)[^/\s@]+|(bearer )[\w.~+/=-]{12,}"#).ok()
});

/// A file of code that declares routes. What looks like a secret in it is masked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SourceFile {
    /// Its path inside the folder.
    pub name: String,
    /// Its text.
    pub text: String,
}

/// The files with these extensions. Symbolic links are not followed, so nothing outside the folder
/// is read.
fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name))
    });
    let paths = entries
        .flatten()
        .take(MOST_FILES)
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path);
    paths
        .filter(|path| {
            path.extension().is_some_and(|own| extensions.iter().any(|wanted| own == *wanted))
        })
        .collect()
}

pub(super) fn specs_in(folder: &Path) -> Result<Vec<Source>, ApiError> {
    let is_spec = |path: &PathBuf| {
        let text = e2e_store::read_text(path).ok().flatten().unwrap_or_default();
        SPEC.as_ref().is_some_and(|mark| mark.is_match(&text))
    };
    let specs: Vec<_> = files(folder, &["json", "yaml", "yml"])
        .into_iter()
        .filter(is_spec)
        .map(Source::Path)
        .collect();
    if specs.is_empty() { Err(ApiError::NoSpec(folder.display().to_string())) } else { Ok(specs) }
}

/// The files of a folder that declare HTTP routes, by the marks of the usual frameworks.
pub fn route_files(folder: &Path) -> Vec<SourceFile> {
    let read = |path: PathBuf| {
        path.metadata().ok().filter(|file| file.len() <= LARGEST_CODE_FILE)?;
        let text = e2e_store::read_text(&path).ok()??;
        let name = path.strip_prefix(folder).ok()?.display().to_string();
        ROUTE.as_ref()?.find(&text)?;
        Some(SourceFile {
            name,
            text: SECRET.as_ref()?.replace_all(&text, "${1}${2}${3}***").into_owned(),
        })
    };
    files(folder, &CODE).into_iter().filter_map(read).collect()
}
