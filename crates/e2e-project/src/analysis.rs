//! From a requirements document to a test strategy and, if asked, to a verdict on each requirement.

mod running;
mod versions;

use std::path::{Path, PathBuf};

use derive_setters::Setters;
use e2e_api::Api;
use e2e_knowledge::{Document, STRATEGY_VERSION, Strategy};
use e2e_result::RunResult;
use e2e_store::{read_bytes, read_text, write_bytes_if_changed, write_if_changed};

use crate::error::{ErrorKind, Result};
use crate::events::Event;
use crate::knowledge::root_of;
use crate::open_site::OpenSite;

/// The most requirements that get cases in one call. The next call goes on with the rest.
const MOST_MODEL_CALLS: usize = 100;

/// What a requirements document is compared with, and how far the analysis goes.
#[derive(Debug, Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct AnalyseOptions {
    /// The other version: a file, or else a git revision of the same file.
    #[setters(into)]
    pub since: Option<String>,
    /// Turns the cases into tests, and runs those and the tests that the changes touch. They write to the site.
    pub run: bool,
    /// Has the project's model, if it has one, write cases.
    pub use_model: bool,
}

impl Default for AnalyseOptions {
    fn default() -> Self {
        Self { since: None, run: false, use_model: true }
    }
}

/// What an analysis found and saved.
#[derive(Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// Each requirement, with what it touches.
    pub strategy: Strategy,
    /// The strategy as Markdown. Its JSON is beside it.
    pub path: PathBuf,
    /// The result of the tests, if any were run.
    pub run: Option<RunResult>,
}

impl OpenSite {
    /// Writes a test strategy for a requirements document. Cases that an earlier analysis saved are kept.
    pub async fn analyse(&self, file: &Path, options: &AnalyseOptions) -> Result<Analysis> {
        let this = self.for_operation()?;
        let site = this.effective(None)?;
        let api = Api::open(&this.project.home, &site.id)?;
        if api.operations().is_empty() && site.pages.is_empty() {
            return Err(ErrorKind::InvalidInput.because(format!(
                "nothing is known of the site yet. Run `agent-e2e explore {0}` or `agent-e2e api import {0} SOURCE` first.",
                this.site.name()
            )));
        }
        let new = Document::read(file)?;
        let mut old = Document::default();
        if let Some(since) = &options.since {
            match versions::other(file, since)? {
                Some(other) => old = other,
                None => this.events().warn(&format!(
                    "{since} has no file of that name, so every requirement counts as added"
                )),
            }
        }
        let (root, whole) = (root_of(&api), file.canonicalize().unwrap_or(file.to_owned()));
        let inside = whole.strip_prefix(root.canonicalize().unwrap_or(root)).ok();
        let name = inside
            .or(file.file_name().map(Path::new))
            .unwrap_or(file)
            .to_string_lossy()
            .replace('\\', "/");
        let mut strategy = e2e_knowledge::analyse(&api, &site, &name, (&old, &new))?;
        let json_of = |stem: &str| api.folder().join("strategies").join(format!("{stem}.json"));
        let mut stem = e2e_api::slug(&file.file_stem().unwrap_or_default().to_string_lossy());
        // Two documents may have one name, in different folders.
        let mut saved = read_strategy(&json_of(&stem))?;
        if saved.as_ref().is_some_and(|saved| saved.document != name) {
            stem = format!("{stem}-{:.6}", e2e_api::hash(&name));
            saved = read_strategy(&json_of(&stem))?;
        }
        strategy.take_cases_from(saved.unwrap_or_default());
        let path = json_of(&stem).with_extension("md");

        let work = async {
            if options.use_model {
                Box::pin(this.write_cases(&api, &mut strategy)).await?;
            }
            match options.run {
                true => Box::pin(this.run_requirements(&mut strategy, &stem, options)).await,
                false => Ok(None),
            }
        };
        let run = work.await;
        this.events().emit(Event::PhaseEnded);
        // Saved after a failure too, since the cases so far have cost model calls.
        write_if_changed(&path.with_extension("json"), &e2e_reporter::any_json(&strategy)?)?;
        write_if_changed(&path, &strategy.markdown())?;
        Ok(Analysis { strategy, path, run: run? })
    }

    /// Keeps a document in the home folder and analyses it. What has changed is judged against the last
    /// other version that was given under this name, so `since` is not used.
    pub async fn analyse_upload(
        &self,
        name: &str,
        content: &[u8],
        options: &AnalyseOptions,
    ) -> Result<Analysis> {
        let name = Path::new(name.rsplit(['/', '\\']).next().unwrap_or_default());
        let refuse = |why: String| ErrorKind::InvalidInput.because(why);
        if content.trim_ascii().is_empty() {
            return Err(refuse(format!("{} is empty. Choose another file.", name.display())));
        }
        Document::of_bytes(name, content).map_err(|error| refuse(error.to_string()))?;
        // A sign becomes its number, since "C++ rules" and "C# rules" are two documents.
        let letters = name.file_stem().unwrap_or_default().to_string_lossy();
        let stem = e2e_api::slug(&String::from_iter(letters.chars().map(|it| match it {
            _ if it.is_alphanumeric() || " -_.".contains(it) => it.to_string(),
            sign => format!(" {:x} ", u32::from(sign)),
        })));
        let name = Path::new(&stem).with_extension(name.extension().unwrap_or_default());
        let (home, site) = (&self.project.home, &self.site.config.id);
        let folder = home.documents_dir(site)?;
        let (file, earlier) = (folder.join(&name), folder.join("earlier").join(&name));
        let lock = home.lock_site(site)?;
        if let Some(old) = read_bytes(&file)?.filter(|old| old != content) {
            write_bytes_if_changed(&earlier, &old)?;
        }
        write_bytes_if_changed(&file, content)?;
        drop(lock);
        let since = earlier.is_file().then(|| earlier.display().to_string());
        Box::pin(self.analyse(&file, &options.clone().with_since(since))).await
    }

    async fn write_cases(&self, api: &Api, strategy: &mut Strategy) -> Result<()> {
        let mut open = Vec::from_iter(strategy.requirements.iter_mut().filter(|it| {
            it.is_new_or_changed()
                && it.cases.is_empty()
                && !(it.operations.is_empty() && it.pages.is_empty())
        }));
        let Some(model) = self.model()?.filter(|_| !open.is_empty()) else { return Ok(()) };
        if open.len() > MOST_MODEL_CALLS {
            open.truncate(MOST_MODEL_CALLS);
            self.events().warn(&format!("only {MOST_MODEL_CALLS} requirements get cases at a time. Analyse again for the next ones"));
        }
        let site = self.effective(None)?;
        let (logins, total) = (self.account_logins(&site)?, open.len());
        self.events().emit(Event::Phase("Writing test cases"));
        for (requirement, done) in open.into_iter().zip(1..) {
            let briefing = logins.secrets().mask(&e2e_knowledge::briefing(api, &site, requirement));
            let asked = self.project.cancel.run_until_cancelled(model.write_cases(&briefing));
            let mut cases =
                asked.await.ok_or_else(|| ErrorKind::Interrupted.because("interrupted."))??;
            cases.retain(|case| case.page.as_ref().is_none_or(|id| requirement.pages.contains(id)));
            requirement.cases = cases;
            self.events().emit(Event::Progress { done, total });
        }
        Ok(())
    }
}

fn read_strategy(file: &Path) -> Result<Option<Strategy>> {
    let Some(text) = read_text(file)? else { return Ok(None) };
    let refuse =
        |why: String| ErrorKind::InvalidFile.because(format!("{}: {why}.", file.display()));
    let damaged =
        |error| refuse(format!("{error}. Correct it, or delete it to have the cases written anew"));
    let value: serde_json::Value = serde_json::from_str(&text).map_err(damaged)?;
    e2e_api::check_version(&value, STRATEGY_VERSION).map_err(refuse)?;
    serde_json::from_value(value).map(Some).map_err(damaged)
}
