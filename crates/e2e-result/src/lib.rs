//! What an agent-e2e run produced, and the events on the way there.
//!
//! These are plain data, and all but step ids and step events have a stable JSON form.
//! The crate does not know how a run happens.

mod act;
mod api_exploration;
mod audit;
mod constructors;
mod event;
mod exploration;
mod film;
mod host;
mod record_kind;
mod run;
mod schema;
mod step;
mod test;

pub use act::{ActOutcome, ActReason, ActResult};
pub use api_exploration::{ApiExploration, ApiOperation};
pub use audit::{
    AUDIT_VERSION, AuditEvent, AuditResult, AuditRound, FalseAlarm, FaultTally, HarmlessChange,
    InjectedFault, Miss, NotAudited,
};
pub use event::{ExploreEvent, ExplorePhase, RunEvent, StepEvent};
pub use exploration::{
    AvoidedControl, Exploration, Finding, LEFT_BEHIND, PendingForm, StopReason, SuspectedWrite,
};
pub use film::{ConsoleLine, FilmFrame, FilmPicture, FilmRequest};
pub use host::{BlockedHost, HostUse};
pub use record_kind::{OperationCoverage, RecordKind, RecordOperation};
pub use run::{
    AuthUse, CacheUse, ModelUse, RESULT_VERSION, RunResult, RunStatus, ShardOf, Summary,
};
pub use schema::{audit_schema, result_schema};
pub use step::{StepId, StepList, StepResult, StepStatus};
pub use test::{
    BlockedRequest, Failure, FailureKind, Mismatch, PageIssue, PageIssueKind, Severity, TestResult,
    TestStatus,
};
