//! From a file to a checked [`SiteConfig`].

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::Fault;
use crate::problem::{AtPath, Checked, Problem, refuse};
use crate::schema::SCHEMA;
use crate::syntax::{self, Located};
use crate::{ConfigError, SiteConfig, SiteFiles, render, rules, shape};

/// The size of the largest site file that is read.
pub const MAX_FILE_BYTES: usize = 16 << 20;
/// How deep a site file's objects and lists may be nested.
pub const MAX_NESTING: usize = 64;

pub(crate) const BOM: char = '\u{feff}';

impl SiteConfig {
    /// Reads and checks the site file at `path`. The site has the pages of its page files too.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        SiteFiles::read(path)?.site(path)
    }

    /// Reads and checks a site file's bytes. `file_name` is only for errors.
    pub fn from_bytes(bytes: &[u8], file_name: &str) -> Result<Self, ConfigError> {
        Self::parse(&decode(bytes, file_name)?, file_name)
    }

    /// Reads and checks a site file's text. `file_name` is only for errors.
    pub fn parse(text: &str, file_name: &str) -> Result<Self, ConfigError> {
        let site =
            parse(text, file_name, &SCHEMA, |site: &Self| match site.page_files.is_empty() {
                true => rules::check(&trimmed(site.clone())),
                false => refuse(
                    "its page files cannot be found from its text alone",
                    "load it by its path",
                )
                .at("pageFiles"),
            });
        site.map(trimmed)
    }

    /// Checks a site that was built in code, as its file would be checked. An error points into the
    /// text that [`render`] gives for it.
    pub fn validate(&self) -> Result<(), ConfigError> {
        Self::parse(&render(self, None), "<site>").map(drop)
    }
}

/// The text of the file at `path`, for [`SiteConfig::parse`] and later [`render`].
pub fn read_text(path: impl AsRef<Path>) -> Result<String, ConfigError> {
    let path = path.as_ref();
    let file_name = path.display().to_string();
    let mut bytes = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| {
        let help = match error.kind() {
            io::ErrorKind::PermissionDenied => "check the file's permissions",
            _ => "give the path of a site file; `agent-e2e explore URL` writes one",
        };
        ConfigError::of_file(&file_name, Fault::new(format!("cannot read the file: {error}"), help))
    })?;
    decode(&bytes, &file_name)
}

/// The text of a site file: UTF-8, or UTF-16 with a byte order mark. `file_name` is only for errors.
pub fn decode(bytes: &[u8], file_name: &str) -> Result<String, ConfigError> {
    check_size(bytes.len(), file_name)?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let help = "save it as UTF-8; an editor may have used GBK or another local encoding";
        let fault = Fault::new(format!("the file is not valid {}", encoding.name()), help);
        return Err(ConfigError::at(file_name, &text, at..at + 1, fault));
    }
    Ok(text.into_owned())
}

fn check_size(length: usize, file_name: &str) -> Result<(), ConfigError> {
    if length > MAX_FILE_BYTES {
        let message = format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20);
        let help = "check that it is a site file, and if so split it into several";
        return Err(ConfigError::about(file_name, message, help));
    }
    Ok(())
}

/// Reads a file that has a schema, and further rules.
pub(crate) fn parse<T: DeserializeOwned>(
    text: &str,
    file_name: &str,
    schema: &Value,
    rules: impl FnOnce(&T) -> Checked,
) -> Result<T, ConfigError> {
    check_size(text.len(), file_name)?;
    let text = text.trim_start_matches(BOM);
    let checked = shaped(text, schema).and_then(|(tree, file)| {
        rules(&file).map_err(|problem| locate(problem, &tree))?;
        Ok(file)
    });
    checked.map_err(|(span, fault)| ConfigError::at(file_name, text, span, fault))
}

/// Reads any JSON as leniently as a site file, with errors that point at the place.
pub fn parse_json(text: &str, file_name: &str) -> Result<Value, ConfigError> {
    let text = text.trim_start_matches(BOM);
    let tree =
        syntax::parse(text).map_err(|(span, fault)| ConfigError::at(file_name, text, span, fault));
    tree.map(Value::from)
}

/// Refuses JSON that has too many values, or twice a site file's levels, without building them.
pub fn check_json_limits(text: &str, file_name: &str) -> Result<(), ConfigError> {
    let scanned = syntax::scan(text, 2 * MAX_NESTING).map(drop);
    scanned.map_err(|(span, fault)| ConfigError::at(file_name, text, span, fault))
}

/// The line, from 1, at which a site file's text has the test `PAGE` or `PAGE/INTERACTION`.
pub fn line_of_test(text: &str, test: &str) -> Option<usize> {
    let text = text.trim_start_matches(BOM);
    let tree = syntax::parse(text).ok()?;
    let found =
        test.split('/').zip(["pages", "interactions"]).try_fold(&tree, |owner, (id, key)| {
            let has_id = |each: &&ast::Value<'_>| {
                each.as_object()
                    .and_then(|own| own.get_string("id"))
                    .is_some_and(|own| own.value == id)
            };
            owner.as_object()?.get_array(key)?.elements.iter().find(has_id)
        });
    Some(1 + text[..found?.start()].matches('\n').count())
}

/// The syntax tree and the file that it spells, which may still break the [`rules`].
pub(crate) fn shaped<'a, T: DeserializeOwned>(
    text: &'a str,
    schema: &Value,
) -> Result<(ast::Value<'a>, T), Located> {
    let tree = syntax::parse(text)?;
    let mut value = Value::from(tree.clone());
    check_version(&value, schema).map_err(|problem| locate(problem, &tree))?;
    syntax::check_unique_keys(&tree)?;
    shape::check(&mut value, schema).map_err(|problem| locate(problem, &tree))?;
    let file = serde_json::from_value(value)
        .map_err(|error| (0..0, Fault::new(error, "compare the file with `agent-e2e schema`")))?;
    Ok((tree, file))
}

pub(crate) fn trimmed(site: SiteConfig) -> SiteConfig {
    SiteConfig { base_url: site.base_url.trim().trim_end_matches('/').to_owned(), ..site }
}

/// Refuses a file from a newer release. This is checked first, because such a file is bound to have
/// keys that are unknown here, and those errors would mislead.
fn check_version(file: &Value, schema: &Value) -> Checked {
    let newest = schema["properties"]["version"]["maximum"].as_f64().unwrap_or_default();
    match file.get("version") {
        Some(version) if version.as_f64().is_some_and(|version| version >= newest + 1.0) => {
            let message = format!(
                "the file has version {version}, and this agent-e2e reads version {newest}"
            );
            refuse(message, "upgrade agent-e2e to use this newer file").at("version")
        }
        _ => Ok(()),
    }
}

fn locate(problem: Problem, tree: &ast::Value<'_>) -> Located {
    (problem.span(tree), problem.fault)
}
