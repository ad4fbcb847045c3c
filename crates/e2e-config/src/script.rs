//! Saved steps that tests share, such as a chain of API calls.

use std::collections::BTreeMap;
use std::path::Path;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::problem::{AtPath, Checked, each, refuse};
use crate::schema::SCRIPT_SCHEMA;
use crate::step_rules::{Scope, check_variable_name};
use crate::{Cast, ConfigError, Step, read};

/// The version of the script format that this release reads and writes.
pub const SCRIPT_VERSION: u32 = 1;

/// Steps that tests share, with their inputs and outputs. Its name is that of its file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Script {
    /// Where an editor finds this file's JSON Schema.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The version of the file format.
    #[schemars(range(min = 1, max = SCRIPT_VERSION))]
    pub version: u32,
    /// What it does.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The requests that it answers exactly. `api make` runs it at once for these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
    /// Its inputs, which its steps read as `${vars.NAME}`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, ScriptParam>,
    /// Its steps. Those that need a page run in the calling test's.
    pub steps: Vec<Step>,
    /// The variables that its caller gets. The default is all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    /// A hash of each operation as it was when the script was derived. The tool writes it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub signatures: BTreeMap<String, String>,
}

/// An input of a script.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ScriptParam {
    /// Its value unless the caller gives one. It may hold templates. Without it, the param is required.
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "crate::request::given"
    )]
    pub default: Option<Value>,
    /// How a value from the command line is read. The default is the type of `default`, or else JSON if it is that.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub cast: Option<Cast>,
    /// What it is for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
}

impl Script {
    /// Reads and checks the script at `path`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        Self::parse(&crate::read_text(path)?, &path.display().to_string())
    }

    /// Reads and checks a script's text, as leniently as a site file's. `file_name` is only for errors.
    pub fn parse(text: &str, file_name: &str) -> Result<Self, ConfigError> {
        read::parse(text, file_name, &SCRIPT_SCHEMA, Self::check)
    }

    /// The text of its file.
    pub fn to_json(&self) -> String {
        crate::lay_out(&serde_json::to_value(self).unwrap_or_default())
    }

    fn check(&self) -> Checked {
        let mut scope = Scope::default();
        for (name, param) in &self.params {
            let default = Scope::default().check_templates_of(&param.default).at("default");
            check_variable_name(name).and(default).at(name.as_str()).at("params")?;
            scope.captured.insert(name);
        }
        if self.steps.is_empty() {
            return refuse("the script does nothing", "add a step").at("steps");
        }
        each(&self.steps, check_address).at("steps")?;
        scope.check_plain_steps(&self.steps).at("steps")?;
        each(&self.outputs, |name| scope.check_template(&format!("${{vars.{name}}}"))).at("outputs")
    }
}

/// `--base-url` moves the whole URLs of a site file to the other deployment, but not those of a script.
fn check_address(step: &Step) -> Checked {
    let (key, address) = match step {
        Step::Goto { path } => ("path", path.as_str()),
        Step::Mock { url, .. } => ("url", url.as_str()),
        _ => return Ok(()),
    };
    match address.split('?').next().is_some_and(|start| start.contains("://")) {
        true => refuse("a script must work on every deployment", "write only the path").at(key),
        false => Ok(()),
    }
}
