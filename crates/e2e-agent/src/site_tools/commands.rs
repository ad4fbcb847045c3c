//! The tools that do what a command does: importing and exploring an API, written cases, knowledge,
//! requirements and environments.

use std::path::Path;
use std::sync::Arc;

use e2e_project::{AnalyseOptions, ApiExploreOptions, CaseOptions, ImportOptions, OpenSite};
use e2e_steps::SiteScope;

use super::SiteTools;
use crate::answer::{Answer, ToolResult, say};
use crate::backend::state_of;
use crate::call::ProjectCall;
use crate::model::configured_model;

impl SiteTools {
    pub(super) async fn command(&mut self, call: ProjectCall) -> ToolResult {
        let answer = match call {
            ProjectCall::ImportApi { source, line } => {
                Box::pin(self.import_api(&source, line)).await
            }
            ProjectCall::ExploreApi { writes } => {
                Box::pin(self.explore_api(writes == Some(true))).await
            }
            ProjectCall::RunCase { file } => Box::pin(self.run_case(&file)).await,
            ProjectCall::AddKnowledge { sources } => {
                self.add_knowledge(&sources.unwrap_or_default()).await
            }
            ProjectCall::AnalyseRequirements { file, since, run } => {
                let options = AnalyseOptions::default()
                    .with_since(since.filter(|it| !it.is_empty()))
                    .with_run(run == Some(true));
                Box::pin(self.analyse(&file, &options)).await
            }
            ProjectCall::UseEnvironment { name } => {
                self.use_environment(name.filter(|it| !it.is_empty())).await
            }
        }?;
        self.reload()?;
        Ok(answer)
    }

    /// The site as a command opens it, with the user's model, and with this call's progress and cancelling.
    fn as_a_command(&self) -> ToolResult<OpenSite> {
        let project = self.site.project().clone().with_model(configured_model);
        let project =
            project.with_cancel(self.driver.options.cancel.clone()).on_event(self.listener(true));
        Ok(project.open(self.site.site().clone(), self.site.options().clone())?)
    }

    async fn need_a_yes(&mut self, what: &str) -> ToolResult<()> {
        match self
            .driver
            .frontend
            .confirm(&self.driver.mask(&format!("The model wants to {what}. Allow that?")))
            .await
        {
            true => Ok(()),
            false => Err(say(
                "Refused: that needs the user's yes. They can also run the command themselves.",
            )
            .with(what)),
        }
    }

    /// A page could talk a model into reading any file, so only those of the project are read unasked.
    async fn may_read(&mut self, path: &Path) -> ToolResult<()> {
        let folder = std::env::current_dir().and_then(|folder| folder.canonicalize()).ok();
        let is_a_project =
            |folder: &&Path| !std::env::home_dir().is_some_and(|home| home.starts_with(folder));
        let real = path
            .canonicalize()
            .map_err(|error| say("That path cannot be read.").with(error.to_string()))?;
        let inside = folder
            .as_deref()
            .filter(is_a_project)
            .and_then(|folder| real.strip_prefix(folder).ok());
        match inside.is_some_and(|inside| {
            inside.iter().all(|part| !part.to_string_lossy().starts_with('.'))
        }) {
            true => Ok(()),
            false => self.need_a_yes(&format!("read {}", real.display())).await,
        }
    }

    async fn import_api(&mut self, source: &str, line: Option<String>) -> ToolResult {
        if !source.contains("://") {
            self.may_read(Path::new(source)).await?;
        } else if !source.parse().is_ok_and(|url| SiteScope::of(&self.driver.site).holds(&url)) {
            self.need_a_yes(&format!("fetch {source}, which is not on the site")).await?;
        }
        let options = ImportOptions::default().with_line(line.filter(|it| !it.is_empty()));
        let imported = self.as_a_command()?.api()?.import(source, &options).await?.imported;
        let counts = [
            imported.operations,
            imported.added.len(),
            imported.changed.len(),
            imported.removed.len(),
        ];
        let [all, added, changed, removed] = counts;
        let answer = say(format!(
            "Imported {all} operations: {added} new, {changed} changed, {removed} removed."
        ));
        Ok(answer
            .with(Vec::from_iter(imported.domains).join("\n"))
            .with(imported.warnings.join("\n")))
    }

    async fn explore_api(&mut self, writes: bool) -> ToolResult {
        if writes {
            self.driver
                .need_writes("The model wants to explore the API with records of its own.")
                .await?;
        }
        let options = ApiExploreOptions::default().with_allow_writes(writes);
        let report = self.as_a_command()?.api()?.explore(&options).await?;
        Ok(say(format!("{} tests were added.", report.merged.added.len())).with(report.summary()))
    }

    async fn run_case(&mut self, file: &Path) -> ToolResult {
        self.may_read(file).await?;
        self.driver.need_writes("The model wants to run a written test case.").await?;
        let made = self.as_a_command()?.api()?.run_case(file, &CaseOptions::default()).await?.made;
        let errors =
            made.chains.iter().filter_map(|chain| Some(chain.error.as_ref()?.message.clone()));
        let verdict = say(format!("The case's status is {}.", serde_json::json!(made.status)));
        Ok(errors.chain(made.chains.iter().map(state_of)).fold(verdict, Answer::with))
    }

    async fn add_knowledge(&mut self, sources: &[std::path::PathBuf]) -> ToolResult {
        for source in sources {
            self.may_read(source).await?;
        }
        let filed = self.as_a_command()?.add_knowledge(sources)?;
        let answer = say(format!("{} domains were changed.", filed.changed.len()));
        Ok(answer.with(filed.summary()).with(filed.warnings.join("\n")))
    }

    async fn analyse(&mut self, file: &Path, options: &AnalyseOptions) -> ToolResult {
        let other = options.since.as_deref().map(Path::new).filter(|other| other.exists());
        for path in [file].into_iter().chain(other) {
            self.may_read(path).await?;
        }
        if options.run {
            self.driver
                .need_writes("The model wants to run the requirements' cases and tests.")
                .await?;
        }
        let analysis = self.as_a_command()?.analyse(file, options).await?;
        self.failed_run = analysis.run.or(self.failed_run.take());
        Ok(say(format!("The strategy is saved as {}.", analysis.path.display()))
            .with(analysis.strategy.markdown()))
    }

    /// Leave to write was given for one deployment, so the user is asked before it passes to another.
    async fn use_environment(&mut self, name: Option<String>) -> ToolResult {
        let options = self.site.options().clone().with_environment(name.clone());
        let site = self.site.project().open(self.site.for_operation()?.site().clone(), options)?;
        let frontend = Arc::clone(&self.driver.frontend);
        let mut new = Self::new(site, frontend, false)?;
        let (was_read_only, url) = (self.driver.site.read_only, new.driver.site.base_url.clone());
        if was_read_only && !new.driver.site.read_only {
            self.need_a_yes(&format!("leave the read-only environment for {url}")).await?;
        }
        self.close_browser().await;
        new.cancel_by(self.driver.options.cancel.clone());
        std::mem::swap(&mut new.file, &mut self.file);
        *self = new;
        Ok(say(format!("The tools now use {url}. The user is asked again before a write.")))
    }
}
