//! Importing a description into the catalogue and the knowledge tree.

mod discriminators;
mod documents;
mod har;
mod links;
mod operation;
mod options;
mod repository;
mod saving;
mod schemas;
mod spec;
mod styles;

use std::collections::{BTreeMap, BTreeSet};

use e2e_config::{ApiSuccess, Step};
use serde::Serialize;

use self::documents::Documents;
use self::spec::Spec;
use crate::api::Api;
use crate::caller::CallContext;
use crate::catalogue::Operation;
use crate::error::ApiError;

pub use self::options::{ImportOptions, Source};
pub use self::repository::{SKIPPED_FOLDERS, SourceFile, route_files};

/// What an import did.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Imported {
    /// How many operations the description has that can be used.
    pub operations: usize,
    /// Their domains, as `LINE/DOMAIN`.
    pub domains: BTreeSet<String>,
    /// The operations that are new.
    pub added: Vec<String>,
    /// Those whose inputs or answers differ from the last import's.
    pub changed: Vec<String>,
    /// Those that are gone.
    pub removed: Vec<String>,
    /// Each script that calls a changed or removed operation, with those operations.
    pub affected_scripts: BTreeMap<String, Vec<String>>,
    /// What was left out or could not be understood, each with its place.
    pub warnings: Vec<String>,
    /// Whether the API takes HTTP Basic.
    #[serde(skip)]
    pub takes_basic: bool,
    /// How to tell success, if the API wraps its answers.
    #[serde(skip)]
    pub api_success: Option<ApiSuccess>,
}

impl Api {
    /// Reads a description. Nothing is written until [`Api::save_import`].
    pub async fn import(
        &mut self,
        source: &Source,
        options: &ImportOptions,
        caller: &CallContext<'_>,
    ) -> Result<Imported, ApiError> {
        let mut imported = Imported::default();
        let sources = match source {
            Source::Path(folder) if folder.is_dir() => repository::specs_in(folder)?,
            other => vec![other.clone()],
        };
        let mut specs = Vec::new();
        for each in &sources {
            let read = Documents::load(each, options, caller).await;
            match read.and_then(|documents| Spec::read(&documents, options, caller.site, &specs)) {
                Err(error) if sources.len() > 1 => {
                    imported.warnings.push(format!("left out {error}"))
                }
                other => specs.push(other?),
            }
        }
        if specs.is_empty() {
            return Err(ApiError::Invalid(imported.warnings.join("\n")));
        }
        let before = self.signatures();
        let replaced: BTreeSet<_> = specs.iter().map(|spec| spec.source.clone()).collect();
        self.catalogue.operations.retain(|operation| !replaced.contains(&operation.source));
        self.catalogue
            .schemas
            .retain(|name, _| !replaced.contains(name.split('#').next().unwrap_or_default()));
        specs.into_iter().for_each(|spec| self.add_spec(spec, &mut imported));
        self.reindex();
        imported.api_success = crate::envelope::proposed_api_success(&self.catalogue);

        let after = self.signatures();
        for (key, signature) in &after {
            match before.get(key) {
                None => imported.added.push(key.clone()),
                Some(old) if old != signature => imported.changed.push(key.clone()),
                Some(_) => {}
            }
        }
        imported.removed = before.into_keys().filter(|key| !after.contains_key(key)).collect();
        imported.affected_scripts =
            self.scripts_calling(&[&imported.changed[..], &imported.removed].concat());
        Ok(imported)
    }

    /// Adds a description's operations to the catalogue. One with the same method and address from
    /// an earlier description is replaced, even if that description had another title.
    fn add_spec(&mut self, spec: Spec, imported: &mut Imported) {
        let address = |operation: &Operation| {
            (
                operation.origin.clone(),
                operation.method.clone(),
                format!("{}{}", operation.base, operation.path),
            )
        };
        let new: BTreeSet<_> = spec.operations.iter().map(address).collect();
        self.catalogue.operations.retain(|known| !new.contains(&address(known)));
        let taken: BTreeSet<_> =
            self.catalogue.operations.iter().map(|known| known.key.clone()).collect();
        let qualified = |key: &mut String| {
            if taken.contains(key) {
                *key = format!("{}:{key}", spec.source);
            }
        };
        imported.operations += spec.operations.len();
        for mut operation in spec.operations {
            qualified(&mut operation.key);
            operation.links.iter_mut().for_each(|link| qualified(&mut link.from));
            imported.domains.insert(operation.folder());
            self.catalogue.operations.push(operation);
        }
        self.catalogue.schemas.extend(spec.schemas);
        self.purposes.extend(spec.purposes);
        imported.warnings.extend(spec.warnings);
        imported.takes_basic |= spec.takes_basic;
    }

    fn signatures(&self) -> BTreeMap<String, String> {
        self.operations()
            .iter()
            .enumerate()
            .map(|(at, operation)| (operation.key.clone(), self.signature(at)))
            .collect()
    }

    fn scripts_calling(&self, keys: &[String]) -> BTreeMap<String, Vec<String>> {
        let scripts = self.scripts();
        let of_script = |name: String| {
            let own = scripts.get(&name).ok()?;
            let inner = scripts.used_by(&own.steps).unwrap_or_default();
            let steps = own.steps.iter().chain(inner.values().flat_map(|script| &script.steps));
            let called: Vec<_> = steps.filter_map(Step::as_request).collect();
            let is_called =
                |key: &&String| called.iter().any(|request| crate::scripts::calls(request, key));
            let affected: Vec<_> = keys.iter().filter(is_called).cloned().collect();
            (!affected.is_empty()).then_some((name, affected))
        };
        scripts.names().into_iter().filter_map(of_script).collect()
    }
}
