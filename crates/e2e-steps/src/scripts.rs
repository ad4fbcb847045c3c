//! The saved scripts that `script` steps can run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use e2e_config::{Script, Step};
use parking_lot::Mutex;

/// Scripts by name. Each file is read once, when it is first wanted, and clones share what was read.
#[derive(Debug, Clone, Default)]
pub struct Scripts {
    folder: Option<PathBuf>,
    known: Arc<Mutex<BTreeMap<String, Arc<Script>>>>,
}

impl Scripts {
    /// The files `NAME.json` of a folder, which need not exist.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), known: Arc::default() }
    }

    /// Adds a script that has no file.
    pub fn with(self, name: &str, script: Script) -> Self {
        let mut known = self.known.lock().clone();
        known.insert(name.to_owned(), Arc::new(script));
        Self { known: Arc::new(Mutex::new(known)), ..self }
    }

    /// The names of the folder's scripts, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = self.folder.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let files = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> =
            files.filter_map(|file| Some(file.strip_suffix(".json")?.to_owned())).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// One script. The error says what is wrong, and what to do.
    #[doc(hidden)]
    pub fn get(&self, name: &str) -> Result<Arc<Script>, String> {
        let mut known = self.known.lock();
        if let Some(script) = known.get(name) {
            return Ok(Arc::clone(script));
        }
        // Only a listed name is joined to the folder, so none can lead out of it.
        let names = self.names();
        let Some(folder) = self.folder.as_ref().filter(|_| names.iter().any(|own| own == name))
        else {
            let scored = names.iter().map(|own| (strsim::jaro_winkler(name, own), own));
            let next =
                match scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)) {
                    Some((_, nearest)) => format!("Did you mean {nearest:?}?"),
                    None => "See `agent-e2e api scripts SITE`".to_owned(),
                };
            return Err(format!("there is no script {name:?}. {next}"));
        };
        let script =
            Script::load(folder.join(format!("{name}.json"))).map_err(|error| error.to_string())?;
        Ok(Arc::clone(known.entry(name.to_owned()).or_insert(Arc::new(script))))
    }

    /// Every script that some steps run, directly or not. It checks that each exists, gets the
    /// params that it needs, and does not run itself.
    #[doc(hidden)]
    pub fn used_by<'a>(
        &self,
        steps: impl IntoIterator<Item = &'a Step>,
    ) -> Result<BTreeMap<String, Arc<Script>>, String> {
        let mut used = BTreeMap::new();
        steps.into_iter().try_for_each(|step| self.visit(step, &mut Vec::new(), &mut used))?;
        Ok(used)
    }

    /// Whether steps use a page, or a browser's login.
    #[doc(hidden)]
    pub fn need_a_browser<'a>(&self, steps: impl IntoIterator<Item = &'a Step> + Clone) -> bool {
        let needs = |step: &Step| match step {
            Step::Request(request) => request.login,
            other => !other.is_call(),
        };
        steps.clone().into_iter().any(needs)
            || self
                .used_by(steps)
                .unwrap_or_default()
                .values()
                .flat_map(|script| &script.steps)
                .any(needs)
    }

    fn visit(
        &self,
        step: &Step,
        callers: &mut Vec<String>,
        used: &mut BTreeMap<String, Arc<Script>>,
    ) -> Result<(), String> {
        let Step::Script { name, params, .. } = step else { return Ok(()) };
        if callers.contains(name) {
            return Err(format!(
                "the script {name:?} runs itself, by way of {}",
                callers.join(", ")
            ));
        }
        let script = self.get(name)?;
        if let Some(unknown) = params.keys().find(|param| !script.params.contains_key(*param)) {
            let known = Vec::from_iter(script.params.keys().cloned()).join(", ");
            return Err(format!("the script {name:?} has no param {unknown:?}. It has: {known}"));
        }
        let mut required = script.params.iter().filter(|(_, param)| param.default.is_none());
        if let Some((missing, _)) = required.find(|(param, _)| !params.contains_key(*param)) {
            return Err(format!("the script {name:?} needs a value for its param {missing:?}"));
        }
        if !used.contains_key(name) {
            callers.push(name.clone());
            script.steps.iter().try_for_each(|step| self.visit(step, callers, used))?;
            callers.pop();
            used.insert(name.clone(), script);
        }
        Ok(())
    }
}
