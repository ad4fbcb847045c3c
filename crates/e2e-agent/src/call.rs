//! A model's call of a tool, read into checked arguments.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use e2e_api::{Goal, Rule};
use e2e_config::Assertion;
use e2e_llm::Tool;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::answer::{ToolResult, say};

/// A call whose arguments have been checked.
#[derive(Debug)]
pub(crate) enum Call {
    Browser(BrowserCall),
    Diagnose(Diagnosis),
    Edit(Edit),
    Api(ApiCall),
    Project(ProjectCall),
    Other(OtherCall),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BrowserCall {
    Open { url: String },
    Snapshot { filter: Option<String> },
    Click { r#ref: String },
    Fill { r#ref: String, value: String },
    Select { r#ref: String, value: String },
    Check { r#ref: String },
    Uncheck { r#ref: String },
    Press { r#ref: Option<String>, key: String },
    Hover { r#ref: String },
    Goto { url: String },
    Upload { r#ref: String, file: String },
    DoubleClick { r#ref: String },
    RightClick { r#ref: String },
    Drag { r#ref: String, to: String },
    Type { r#ref: String, value: String },
    Scroll { r#ref: Option<String> },
    Reload {},
    Back {},
    Settle {},
    Mock { url: String, method: Option<String>, status: Option<u16>, body: Option<String> },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Diagnosis {
    Screenshot {},
    Errors {},
    Network { filter: Option<String>, har: Option<bool> },
    Diff { of: Option<Compared> },
    Inspect { r#ref: String },
    LiveView { wait: Option<bool> },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Compared {
    Snapshot,
    Screenshot,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OtherCall {
    SaveScenario {
        id: String,
        assertions: Option<Vec<Assertion>>,
    },
    FinishExploration {},
    FinishStep {
        success: bool,
        summary: Option<String>,
    },
    ListSites {},
    #[serde(rename_all = "camelCase")]
    ExploreSite {
        max_pages: Option<NonZeroUsize>,
        depth: Option<usize>,
    },
    AuditSite {
        only: Option<Vec<String>>,
    },
    ListPages {
        filter: Option<String>,
    },
    ReadPage {
        id: String,
    },
    Undo {},
    RunTests {
        only: Option<Vec<String>>,
    },
    LastFailure {
        test: Option<String>,
    },
    DecideDomain {
        host: String,
        decision: Decision,
    },
    AllowWrites {},
}

/// The tools that do what a command does.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProjectCall {
    ImportApi { source: String, line: Option<String> },
    ExploreApi { writes: Option<bool> },
    RunCase { file: PathBuf },
    AddKnowledge { sources: Option<Vec<PathBuf>> },
    AnalyseRequirements { file: PathBuf, since: Option<String>, run: Option<bool> },
    UseEnvironment { name: Option<String> },
}

const PROJECT_TOOLS: [&str; 6] = [
    "import_api",
    "explore_api",
    "run_case",
    "add_knowledge",
    "analyse_requirements",
    "use_environment",
];

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Decision {
    Approve,
    Reject,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Edit {
    SetPage {
        id: String,
        #[serde(flatten)]
        fields: Map<String, Value>,
    },
    SetInteraction {
        page: String,
        id: String,
        #[serde(flatten)]
        fields: Map<String, Value>,
    },
    SetAssertion {
        test: String,
        assertion: Value,
        index: Option<usize>,
    },
    RemoveAssertion {
        test: String,
        index: usize,
    },
    RemoveTest {
        test: String,
    },
    SetHook {
        when: When,
        page: Option<String>,
        steps: Vec<Value>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum When {
    Before,
    After,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ApiCall {
    GetKnowledge {
        domain: Option<String>,
    },
    ListTools {
        domain: Option<String>,
        words: Option<String>,
        operation: Option<String>,
    },
    Plan {
        #[serde(default)]
        todo: Vec<Goal>,
    },
    Run {
        through: Option<usize>,
    },
    Learn {
        operation: String,
        note: String,
        rules: Option<Vec<Rule>>,
        after: Option<String>,
    },
    Script {
        name: String,
        set: Option<Map<String, Value>>,
        each: Option<Vec<Map<String, Value>>>,
        count: Option<NonZeroUsize>,
    },
    Search {
        words: Option<String>,
    },
    Read {
        name: String,
    },
    Save {
        name: Option<String>,
        description: Option<String>,
    },
}

impl ApiCall {
    /// Two of the tools say in an argument what they are to do.
    fn read(tool: &str, mut arguments: Map<String, Value>) -> ToolResult<Self> {
        let chosen = ["skill", "action"].iter().find_map(|key| arguments.shift_remove(*key));
        parse(chosen.as_ref().and_then(Value::as_str).unwrap_or(tool), arguments)
    }
}

impl Call {
    pub(crate) fn read(name: &str, arguments: &Value, offered: &[Tool]) -> ToolResult<Self> {
        // Within a step there is nothing to begin anew.
        let name = if name == "browser_open" && offered.iter().all(|tool| tool.name != name) {
            "browser_goto"
        } else {
            name
        };
        let Some(tool) = offered.iter().find(|tool| tool.name == name) else {
            let names: Vec<_> = offered.iter().map(|tool| tool.name.as_str()).collect();
            return Err(say(format!(
                "There is no tool {name:.60?}. There are: {}.",
                names.join(", ")
            )));
        };
        let known = &tool.parameters["properties"];
        let mut given = Map::new();
        for (key, value) in
            arguments.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
        {
            let value = match (known[key]["type"].as_str(), value) {
                // A remark does no harm, but a misspelt key of an edit would be lost unseen.
                (None, _) if name.starts_with("set_") => {
                    let keys: Vec<_> =
                        known.as_object().into_iter().flat_map(Map::keys).cloned().collect();
                    return Err(say(format!(
                        "{name} takes no {key:.60?}. It takes: {}.",
                        keys.join(", ")
                    )));
                }
                (Some("string"), Value::Number(number)) => number.to_string().into(),
                (Some("array" | "object" | "integer" | "boolean"), Value::String(text)) => {
                    serde_json::from_str(text).unwrap_or_else(|_| value.clone())
                }
                _ => value.clone(),
            };
            given.insert(key.clone(), with_numeric_statuses(value));
        }
        if (name == "browser_mock" && may_be_a_page(&arguments["body"]))
            || given.values().any(mocks_a_page)
        {
            return Err(say(
                "Refused: a mock of yours may answer with JSON or text, but not with a page.",
            ));
        }
        match name.strip_prefix("browser_") {
            Some(
                short @ ("screenshot" | "errors" | "network" | "diff" | "inspect" | "live_view"),
            ) => parse(short, given).map(Self::Diagnose),
            Some(short) => parse(short, given).map(Self::Browser),
            None if name.contains('-') => ApiCall::read(name, given).map(Self::Api),
            None if PROJECT_TOOLS.contains(&name) => parse(name, given).map(Self::Project),
            None if name.starts_with("set_") || name.starts_with("remove_") => {
                parse(name, given).map(Self::Edit)
            }
            None => parse(name, given).map(Self::Other),
        }
    }
}

/// A page at the site's own address could run a script that reads the login.
fn may_be_a_page(body: &Value) -> bool {
    body.as_str().is_some_and(|body| body.starts_with(['<', '$']))
}

fn mocks_a_page(steps: &Value) -> bool {
    let mut steps = steps.as_array().into_iter().flatten();
    steps.any(|step| step["action"] == "mock" && may_be_a_page(&step["body"]))
}

/// The schema has one `value` for all assertions, a string, and `page_status` needs a number.
fn with_numeric_statuses(mut value: Value) -> Value {
    if value["type"] == "page_status"
        && let Some(status) = value["value"].as_str().and_then(|text| text.parse::<u16>().ok())
    {
        value["value"] = status.into();
    }
    match value {
        Value::Array(items) => items.into_iter().map(with_numeric_statuses).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, with_numeric_statuses(field))).collect()
        }
        other => other,
    }
}

fn parse<T: DeserializeOwned>(name: &str, arguments: Map<String, Value>) -> ToolResult<T> {
    serde_path_to_error::deserialize(json!({ name: arguments }))
        .map_err(|error| say(format!("The arguments are wrong: {error}.")))
}
