//! A site whose pages are in several files: its site file, and the page files that it lists.

use std::collections::HashMap;
use std::path::Path;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::grouping::{self, shared_segments};
use crate::problem::{AtPath, Checked, cited, each, refuse};
use crate::read::{self, BOM, line_of_test, read_text, trimmed};
use crate::schema::{PAGE_FILE_SCHEMA, SCHEMA};
use crate::{ConfigError, FORMAT_VERSION, Page, SiteConfig, edit, rules};

pub(crate) const MOST_PAGE_FILES: usize = 500;
/// The most that a site's page files may hold together.
const MOST_BYTES: usize = 4 * read::MAX_FILE_BYTES;

/// Some of a site's pages, in a file that the site file lists under `pageFiles`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(deny_unknown_fields)]
#[setters(prefix = "with_")]
pub(crate) struct PageFile {
    /// Where an editor finds this file's JSON Schema.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    /// The version of the file format.
    #[schemars(range(min = 1, max = FORMAT_VERSION))]
    version: u32,
    /// The pages to test.
    pages: Vec<Page>,
}

/// The texts of a site's files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SiteFiles {
    /// The site file's, or `None` if there is none yet.
    pub main: Option<String>,
    /// Each page file's path from the site file's folder, and its text.
    pub page_files: Vec<(String, String)>,
}

impl SiteFiles {
    /// Reads the site file at `path`, and its page files.
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let text = read_text(path)?;
        let (mut page_files, mut size) = (Vec::new(), 0);
        // Most sites have none, and are then parsed only once.
        if text.contains("pageFiles") {
            let name = path.display().to_string();
            let listed = read::parse(&text, &name, &SCHEMA, |site: &SiteConfig| {
                check_paths(&site.page_files, path).at("pageFiles")
            })?;
            for file in listed.page_files {
                let text = read_text(path.with_file_name(&file))?;
                size += text.len();
                if size > MOST_BYTES {
                    let message = format!("its page files hold over {} MiB", MOST_BYTES >> 20);
                    return Err(ConfigError::about(&name, message, "make several sites of it"));
                }
                page_files.push((file, text));
            }
        }
        Ok(Self { main: Some(text), page_files })
    }

    /// The checked site, with the pages of all files. `path` is the site file's, and only for errors.
    pub fn site(&self, path: &Path) -> Result<SiteConfig, ConfigError> {
        let (main, name) = (self.main.as_deref().unwrap_or_default(), path.display().to_string());
        if self.page_files.is_empty() {
            return SiteConfig::parse(main, &name);
        }
        let own_rules = |site: &SiteConfig| rules::check(&trimmed(site.clone()));
        let mut site = trimmed(read::parse(main, &name, &SCHEMA, own_rules)?);
        site.page_files.clear();
        let mut homes: HashMap<_, _> =
            site.pages.iter().map(|page| (page.id.clone(), "the site file")).collect();
        let mut part = SiteConfig { pages: Vec::new(), ..site.clone() };
        for (file, text) in &self.page_files {
            let name = path.with_file_name(file).display().to_string();
            let read = read::parse(text, &name, &PAGE_FILE_SCHEMA, |read: &PageFile| {
                each(&read.pages, |page| check_is_new(page, &homes)).at("pages")?;
                part.pages.clone_from(&read.pages);
                rules::check(&part)
            })?;
            homes.extend(read.pages.iter().map(|page| (page.id.clone(), file.as_str())));
            site.pages.extend(read.pages);
        }
        Ok(site)
    }

    /// The texts for a changed site, with the comments and order of these. A page stays in its file,
    /// and a new one joins the page whose path is most like its own.
    pub fn revised(&self, site: &SiteConfig) -> Self {
        let homes = self.homes(site);
        self.with_homes(site, &homes)
    }

    /// The texts with the site file's own pages moved into page files in `folder`, by their paths.
    /// The first page stays, since it may be where exploring starts.
    pub fn split(&self, site: &SiteConfig, folder: &str) -> Self {
        let mut homes = self.homes(site);
        let own = site.pages.iter().skip(1).filter(|page| !homes.contains_key(&page.id));
        for (name, pages) in grouping::by_path(own.collect()) {
            let file = format!("{folder}/{name}.json");
            homes.extend(pages.into_iter().map(|page| (page.id.clone(), file.clone())));
        }
        // Each new file begins as the text of its pages, so that their comments come along.
        let mut seeded = self.clone();
        for page in &site.pages {
            let Some(file) = homes.get(&page.id) else { continue };
            if seeded.page_files.iter().all(|(known, _)| known != file) {
                let is_its = |page: &&Page| homes.get(&page.id) == Some(file);
                let pages = site.pages.iter().filter(is_its).cloned().collect();
                let text = edit::as_page_file(self.main.as_deref(), &page_file(pages));
                seeded.page_files.push((file.clone(), text));
            }
        }
        seeded.with_homes(site, &homes)
    }

    /// The page file that has the test `PAGE` or `PAGE/INTERACTION`, unless the site file does, and its line there.
    pub fn place_of_test(&self, test: &str) -> Option<(Option<&str>, usize)> {
        let parts = self.page_files.iter().map(|(file, text)| (Some(file.as_str()), text));
        let mut all = self.main.iter().map(|text| (None, text)).chain(parts);
        all.find_map(|(file, text)| Some((file, line_of_test(text, test)?)))
    }

    /// The page file of each page that belongs in one.
    fn homes(&self, site: &SiteConfig) -> HashMap<String, String> {
        if self.page_files.is_empty() {
            return HashMap::new();
        }
        let own = self.main.as_deref().and_then(|text| structure::<SiteConfig>(text, &SCHEMA));
        let own = own.into_iter().flat_map(|site| site.pages).map(|page| (page, None));
        let listed = self.page_files.iter().flat_map(|(file, text)| {
            let pages = structure::<PageFile>(text, &PAGE_FILE_SCHEMA).unwrap_or_default().pages;
            pages.into_iter().map(move |page| (page, Some(file)))
        });
        let known = Vec::from_iter(own.chain(listed));
        let home_of = |page: &Page| {
            let likeness = |other: &Page| match other.id == page.id {
                true => usize::MAX,
                false => shared_segments(&other.path, &page.path),
            };
            let nearest = known.iter().rev().max_by_key(|(other, _)| likeness(other));
            nearest.filter(|(other, _)| likeness(other) > 0)?.1
        };
        site.pages.iter().filter_map(|it| Some((it.id.clone(), home_of(it)?.clone()))).collect()
    }

    fn with_homes(&self, site: &SiteConfig, homes: &HashMap<String, String>) -> Self {
        let pages_in = |file: Option<&String>| {
            site.pages.iter().filter(|page| homes.get(&page.id) == file).cloned().collect()
        };
        let page_files = Vec::from_iter(self.page_files.iter().map(|(file, text)| {
            let old =
                structure::<PageFile>(text, &PAGE_FILE_SCHEMA).unwrap_or(page_file(Vec::new()));
            (file.clone(), edit::render_page_file(&old.with_pages(pages_in(Some(file))), text))
        }));
        let listed = page_files.iter().map(|(file, _)| file.clone()).collect();
        let own = SiteConfig { pages: pages_in(None), page_files: listed, ..site.clone() };
        Self { main: Some(crate::render(&own, self.main.as_deref())), page_files }
    }
}

fn page_file(pages: Vec<Page>) -> PageFile {
    PageFile { schema: None, version: FORMAT_VERSION, pages }
}

fn structure<T: serde::de::DeserializeOwned>(text: &str, schema: &serde_json::Value) -> Option<T> {
    read::shaped(text.trim_start_matches(BOM), schema).ok().map(|(_, file)| file)
}

fn check_is_new(page: &Page, homes: &HashMap<String, &str>) -> Checked {
    let Some(home) = homes.get(&page.id) else { return Ok(()) };
    refuse(format!("{home} has a page {} too", cited(&page.id)), "give one of them another id")
        .at("id")
}

/// The files are written too, so they must be below the site file's folder. One beside it would be taken for a site.
fn check_paths(files: &[String], site_file: &Path) -> Checked {
    let mut seen = std::collections::HashSet::new();
    each(files, |file| {
        let parts = Vec::from_iter(file.split('/'));
        let is_plain =
            |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains(['\\', ':']);
        if parts.len() < 2 || !parts.iter().all(is_plain) {
            let help =
                "write a path into a folder beside the site file, such as \"shop/orders.json\"";
            return refuse(format!("{} cannot be a page file", cited(file)), help);
        }
        if !seen.insert(file.to_lowercase()) {
            return refuse(format!("{} is listed twice", cited(file)), "remove one of the two");
        }
        if !site_file.with_file_name(file).is_file() {
            let help = "restore it, or remove it from this list; its path starts from the site file's folder";
            return refuse(format!("there is no file {}", cited(file)), help);
        }
        Ok(())
    })
}
