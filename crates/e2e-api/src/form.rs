//! An operation or a script as the fields of a form.

use e2e_config::{Script, spelled};
use e2e_secrets::is_secret_name;
use e2e_values::Kind;

use crate::api::Api;
use crate::catalogue::Place;
use crate::error::ApiError;

/// A value that a person may give.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct FormField {
    /// Its key in a batch's values.
    pub name: String,
    /// What the description says of it.
    pub description: String,
    /// The only values that it takes, if there is such a list.
    pub choices: Vec<String>,
    /// Whether the call always sends it, with a value of its own if none is given.
    pub is_sent: bool,
    /// Whether a value must be given.
    pub is_needed: bool,
    /// Whether a value is the id of a record, which is otherwise made or looked up.
    pub is_a_reference: bool,
    /// Whether it should be hidden while it is typed.
    pub is_secret: bool,
}

impl Api {
    /// The inputs of an operation that take a text. Files are left out.
    pub fn form_of(&self, operation: &str) -> Result<Vec<FormField>, ApiError> {
        let at = self.catalogue.find(operation)?;
        let inputs = self.inputs(at);
        let plain = inputs.iter().filter(|input| {
            input.place != Place::Header
                && input.schema.kind != Kind::File
                && !inputs.iter().any(|other| other.is_inside(&input.name))
        });
        let fields = plain.map(|input| FormField {
            name: input.name.clone(),
            description: input.schema.description.clone(),
            choices: match input.schema.kind {
                Kind::Boolean => vec!["true".to_owned(), "false".to_owned()],
                _ => input.schema.choices.iter().map(spelled).collect(),
            },
            is_sent: input.required,
            is_needed: false,
            is_a_reference: !self.candidates(at, input, false).is_empty(),
            is_secret: is_secret_name(input.key()),
        });
        Ok(fields.collect())
    }

    /// Whether an operation makes a record.
    pub fn makes_a_record(&self, operation: &str) -> bool {
        self.position(operation).is_some_and(|at| self.creates(at))
    }
}

impl FormField {
    /// A script's params.
    pub fn all_of(script: &Script) -> Vec<Self> {
        let fields = script.params.iter().map(|(name, param)| Self {
            name: name.clone(),
            description: param.description.clone(),
            is_sent: true,
            is_needed: param.default.is_none(),
            is_secret: is_secret_name(name),
            ..Self::default()
        });
        fields.collect()
    }
}
