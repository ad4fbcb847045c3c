//! One site's API: its catalogue, what is known about it, and its scripts.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::OnceLock;

use e2e_steps::Scripts;
use e2e_store::{Home, read_text};
use e2e_values::words::folded;
use serde_json::{Value, json};

use crate::answer::{Leaf, leaves_of};
use crate::catalogue::{CATALOGUE_VERSION, Catalogue, Operation, check_version};
use crate::error::ApiError;
use crate::index::Index;
use crate::input::{Input, Inputs, inputs_of};
use crate::notes::NotesByOperation;
use crate::profile::{Profile, profiles};
use crate::tool_list::read_all_notes;
use crate::words::hash;

/// The folder `api/<id>/` of a home folder.
pub struct Api {
    pub(crate) home: Home,
    pub(crate) site: String,
    pub(crate) folder: PathBuf,
    pub(crate) catalogue: Catalogue,
    pub(crate) all_notes: NotesByOperation,
    /// One for each operation, in the catalogue's order. So are the two caches below.
    pub(crate) profiles: Vec<Profile>,
    /// What the description that is being imported says of each domain.
    pub(crate) purposes: BTreeMap<String, String>,
    pub(crate) index: Index,
    inputs: Vec<OnceLock<Inputs>>,
    leaves: Vec<OnceLock<Vec<Leaf>>>,
    answering: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Api {
    /// Reads what a home folder has for a site, which may be nothing.
    pub fn open(home: &Home, site: &str) -> Result<Self, ApiError> {
        let folder = home.api_dir(site)?;
        let path = folder.join("catalogue.json");
        let read = |text: String| {
            let value: Value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
            check_version(&value, CATALOGUE_VERSION)?;
            let catalogue: Catalogue =
                serde_json::from_value(value).map_err(|error| error.to_string())?;
            // Lines and domains become parts of paths, and the catalogue of a cloned project may
            // have been edited to lead outside the folder.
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
            all_notes: read_all_notes(&folder)?,
            folder,
            catalogue: catalogue.unwrap_or_default(),
            profiles: Vec::new(),
            purposes: BTreeMap::new(),
            index: Index::default(),
            inputs: Vec::new(),
            leaves: Vec::new(),
            answering: OnceLock::new(),
        };
        api.reindex();
        Ok(api)
    }

    /// Like [`Api::open`], but fails if the site has no operations yet.
    pub fn open_imported(home: &Home, site: &str) -> Result<Self, ApiError> {
        let api = Self::open(home, site)?;
        if api.operations().is_empty() {
            Err(ApiError::NotImported(site.to_owned()))
        } else {
            Ok(api)
        }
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
        self.all_notes.get(&operation.key).map_or("", |notes| &notes.prompt)
    }

    /// Derives the profiles again and empties the caches, after the catalogue has changed.
    pub(crate) fn reindex(&mut self) {
        self.profiles = profiles(&self.catalogue);
        self.index = Index::of(&self.catalogue, &self.profiles);
        self.inputs = vec![OnceLock::new(); self.profiles.len()];
        self.answering = OnceLock::new();
        self.leaves = vec![OnceLock::new(); self.profiles.len()];
    }

    /// The index of the operation with this key.
    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.index.position(key)
    }

    /// The key of the operation with this index.
    pub(crate) fn key(&self, at: usize) -> &String {
        &self.catalogue.operations[at].key
    }

    /// Whether the operation with this index only reads.
    pub(crate) fn is_read(&self, at: usize) -> bool {
        self.catalogue.operations[at].is_read()
    }

    /// Whether the operation with this index makes a record.
    pub(crate) fn creates(&self, at: usize) -> bool {
        self.profiles[at].creates
    }

    /// The inputs of the operation with this index.
    pub(crate) fn inputs(&self, at: usize) -> &[Input] {
        &self.all_inputs(at).inputs
    }

    /// The name of each of its inputs that has alternatives, or `body`, and how many it has.
    pub(crate) fn alternatives(&self, at: usize) -> &[(String, usize)] {
        &self.all_inputs(at).alternatives
    }

    fn all_inputs(&self, at: usize) -> &Inputs {
        let Catalogue { operations, schemas, .. } = &self.catalogue;
        self.inputs[at].get_or_init(|| inputs_of(&operations[at], schemas, &BTreeMap::new()))
    }

    /// The plain values in the documented answer of the operation with this index.
    pub(crate) fn leaves(&self, at: usize) -> &[Leaf] {
        let of = |answer| leaves_of(answer, &self.profiles[at].noun, &self.catalogue.schemas);
        self.leaves[at].get_or_init(|| {
            self.catalogue.operations[at].answer.as_ref().map(of).unwrap_or_default()
        })
    }

    /// The operations that make a record whose answer has a field of this folded name.
    pub(crate) fn creators_answering(&self, name: &str) -> &[usize] {
        let all = self.answering.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::new();
            for at in (0..self.profiles.len()).filter(|at| self.creates(*at)) {
                let keys =
                    self.leaves(at).iter().flat_map(|leaf| &leaf.keys).map(|key| folded(key));
                BTreeSet::from_iter(keys)
                    .into_iter()
                    .for_each(|key| all.entry(key).or_default().push(at));
            }
            all
        });
        all.get(name).map_or(&[], Vec::as_slice)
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
                json!([schema.choices, schema.min, schema.max, schema.pattern, input.min_items])
                    .to_string()
            )
        });
        let answer = operation
            .answer
            .as_ref()
            .map(|answer| answer.resolved(&self.catalogue.schemas))
            .unwrap_or_default();
        let leaves = if operation.is_read() { &[] } else { self.leaves(at) };
        let outputs = leaves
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
}
