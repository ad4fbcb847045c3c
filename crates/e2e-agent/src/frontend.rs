//! The program around a model, such as a terminal or an MCP client, which shows its work to a person.

use futures::future::BoxFuture;

/// Shows a model's work to a person, and asks them. The model can neither see nor give their answers.
pub trait Frontend: Send + Sync {
    /// Tells them what happens. The texts hold no secrets, and may hold a page's words.
    fn show(&self, event: AgentEvent);

    /// Asks for a yes. Where nobody can be asked, the answer is no.
    fn confirm<'a>(&'a self, _question: &'a str) -> BoxFuture<'a, bool> {
        Box::pin(async { false })
    }
}

/// Something that a person may want to know.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgentEvent {
    /// The model said something between its calls.
    Said(String),
    /// A tool was called. This is its name and what came of it, in one line.
    Called(String),
    /// A piece of a long call's work is done.
    Progress(String),
    /// These API calls are about to be sent.
    Planned(Vec<String>),
    /// The site file was changed, as this unified diff shows.
    Edited(String),
    /// The live view is at this address, which is as secret as the login.
    LiveView(String),
    /// Something deserves attention.
    Warning(String),
}
