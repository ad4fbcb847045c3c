//! One site's API: its catalogue, what is known about it, and its scripts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use e2e_steps::Scripts;
use e2e_store::{Home, read_text, write_if_changed};
use serde_json::{Value, json};

use crate::catalogue::{Catalogue, Operation};
use crate::input::{Input, inputs_of};
use crate::notes::Notebook;
use crate::source::{Leaf, Profile, leaves_of, profiles};
use crate::words::hash;
use crate::{ApiError, CATALOGUE_VERSION};

/// The folder `api/<id>/` of a home folder.
pub struct Api {
    pub(crate) home: Home,
    pub(crate) site: String,
    pub(crate) folder: PathBuf,
    pub(crate) catalogue: Catalogue,
    pub(crate) notebook: Notebook,
    pub(crate) profiles: Vec<Profile>,
    /// What the description that is being imported says of each domain.
    pub(crate) purposes: BTreeMap<String, String>,
    inputs: Vec<OnceLock<Vec<Input>>>,
    leaves: Vec<OnceLock<Vec<Leaf>>>,
}

impl Api {
    /// Reads what a home folder has for a site, which may be nothing.
    pub fn open(home: &Home, site: &str) -> Result<Self, ApiError> {
        let folder = home.api_dir(site)?;
        let path = folder.join("catalogue.json");
        let read = |text: String| {
            let value: Value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
            crate::knowledge::check_version(&value)?;
            let catalogue: Catalogue =
                serde_json::from_value(value).map_err(|error| error.to_string())?;
            // They are joined to the folder, and a cloned project's may have been edited.
            let is_plain = |name: &&String| {
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '-')
            };
            let odd = catalogue
                .operations
                .iter()
                .flat_map(|each| [&each.line, &each.domain])
                .find(|name| !is_plain(name));
            match odd {
                Some(name) => Err(format!("{name:?} cannot be the name of a line or a domain")),
                None => Ok(catalogue),
            }
        };
        let catalogue = read_text(&path)?.map(read).transpose().map_err(|why: String| {
            ApiError::Invalid(format!("{}: {why}. If it is damaged, delete it and import again: scripts and knowledge are kept", path.display()))
        })?;
        let mut api = Self {
            home: home.clone(),
            site: site.to_owned(),
            notebook: crate::knowledge::read_notebook(&folder)?,
            folder,
            catalogue: catalogue.unwrap_or_default(),
            profiles: Vec::new(),
            purposes: BTreeMap::new(),
            inputs: Vec::new(),
            leaves: Vec::new(),
        };
        api.reindex();
        Ok(api)
    }

    /// The same, for a site that must have an API.
    pub fn open_imported(home: &Home, site: &str) -> Result<Self, ApiError> {
        let api = Self::open(home, site)?;
        if api.operations().is_empty() {
            Err(ApiError::NotImported(site.to_owned()))
        } else {
            Ok(api)
        }
    }

    /// Writes the catalogue and the knowledge tree, after [`Api::import`].
    pub fn save_import(&mut self) -> Result<(), ApiError> {
        let _lock = self.home.lock_site(&self.site)?;
        self.notebook = crate::knowledge::read_notebook(&self.folder)?;
        self.write_tree()?;
        self.catalogue.version = CATALOGUE_VERSION;
        write_if_changed(
            &self.folder.join("catalogue.json"),
            &one_entry_a_line(&json!(self.catalogue)),
        )?;
        Ok(())
    }

    /// Its folder.
    pub fn folder(&self) -> &std::path::Path {
        &self.folder
    }

    /// All operations, in the order of their descriptions.
    pub fn operations(&self) -> &[Operation] {
        &self.catalogue.operations
    }

    /// An operation by its id, or as `POST /path`. The error lists the nearest.
    pub fn operation(&self, name: &str) -> Result<&Operation, ApiError> {
        self.catalogue.find(name).map(|at| &self.catalogue.operations[at])
    }

    /// Its scripts, as their files are now.
    pub fn scripts(&self) -> Scripts {
        Scripts::in_folder(self.folder.join("scripts"))
    }

    /// An operation's `toolPrompt`.
    pub fn prompt(&self, operation: &Operation) -> &str {
        self.notebook.get(&operation.key).map_or("", |notes| &notes.prompt)
    }

    /// An operation's inputs, the fields of its answer, and what is known about it.
    pub fn describe(&self, name: &str) -> Result<String, ApiError> {
        let at = self.catalogue.find(name)?;
        let operation = &self.catalogue.operations[at];
        let mut lines = vec![
            operation.title(),
            format!("Domain: {}", operation.folder()),
            "Inputs:".to_owned(),
        ];
        for input in self.inputs(at) {
            let source = self
                .candidates(at, input, false)
                .first()
                .map(|found| format!(" <- {}", self.catalogue.operations[found.operation].key));
            lines.push(format!("  {}{}", input.describe(), source.unwrap_or_default()));
        }
        let fields: Vec<_> =
            self.leaves(at).iter().take(80).map(|leaf| leaf.path.as_str()).collect();
        lines.push(format!("Answers {}: {}", operation.status, fields.join(" ")));
        if let Some(notes) = self.notebook.get(&operation.key) {
            lines.extend((!notes.prompt.is_empty()).then(|| format!("Known: {}", notes.prompt)));
            lines.extend((!notes.rules.is_empty()).then(|| {
                format!("Rules, which plans follow by themselves: {}", json!(notes.rules))
            }));
            lines.extend(notes.after.iter().map(|key| format!("Plans call {key} first.")));
        }
        Ok(lines.join("\n") + "\n")
    }

    pub(crate) fn reindex(&mut self) {
        self.profiles = profiles(&self.catalogue);
        self.inputs = vec![OnceLock::new(); self.profiles.len()];
        self.leaves = vec![OnceLock::new(); self.profiles.len()];
    }

    pub(crate) fn inputs(&self, at: usize) -> &[Input] {
        self.inputs[at]
            .get_or_init(|| inputs_of(&self.catalogue.operations[at], &self.catalogue.schemas))
    }

    pub(crate) fn leaves(&self, at: usize) -> &[Leaf] {
        let of = |answer| leaves_of(answer, &self.profiles[at].noun, &self.catalogue.schemas);
        self.leaves[at].get_or_init(|| {
            self.catalogue.operations[at].answer.as_ref().map(of).unwrap_or_default()
        })
    }

    /// A hash of what a script relies on: where an operation is, what it takes, and what it answers.
    pub(crate) fn signature(&self, at: usize) -> String {
        let operation = &self.catalogue.operations[at];
        let inputs = self.inputs(at).iter().map(|input| {
            let schema = &input.schema;
            format!(
                "{} {:?} {:?} {} {:?}",
                input.name,
                input.place,
                schema.kind,
                input.required,
                json!([schema.choices, schema.min, schema.max, schema.pattern, input.many])
                    .to_string()
            )
        });
        let answer = operation
            .answer
            .as_ref()
            .map(|answer| answer.resolved(&self.catalogue.schemas))
            .unwrap_or_default();
        let is_written = !operation.is_read();
        let outputs = self
            .leaves_if(is_written, at)
            .iter()
            .filter(|leaf| leaf.keys.len() < 2)
            .map(|leaf| format!("{} {:?}", leaf.path, leaf.kind));
        let mut parts: Vec<_> =
            inputs.chain(outputs).chain(answer.fields.into_iter().map(|(name, _)| name)).collect();
        parts.sort();
        hash(
            &json!([
                operation.base,
                operation.status,
                operation.body.as_ref().map(|body| &body.media_type),
                parts
            ])
            .to_string(),
        )
    }

    fn leaves_if(&self, is_wanted: bool, at: usize) -> &[Leaf] {
        if is_wanted { self.leaves(at) } else { &[] }
    }
}

/// Each operation and each schema on a line, so that a diff shows which changed.
fn one_entry_a_line(file: &Value) -> String {
    let part = |(key, value): (&String, &Value)| {
        let (open, lines, close): (_, Vec<_>, _) = match value {
            Value::Array(items) => ("[", items.iter().map(Value::to_string).collect(), "]"),
            Value::Object(fields) => (
                "{",
                fields.iter().map(|(key, field)| format!("{}: {field}", json!(key))).collect(),
                "}",
            ),
            other => return format!("{}: {other}", json!(key)),
        };
        format!("{}: {open}\n    {}\n  {close}", json!(key), lines.join(",\n    "))
    };
    format!(
        "{{\n  {}\n}}\n",
        file.as_object().into_iter().flatten().map(part).collect::<Vec<_>>().join(",\n  ")
    )
}
