//! Every operation on a home folder: finding a site, logins, locked edits, explore, run, audit, review,
//! the API operations and stored reports. The command line, chat and MCP all work through it, so
//! they leave the same files.
//!
//! ```no_run
//! # async fn example() -> e2e_project::Result<()> {
//! use e2e_project::{ExploreOptions, Project, RunOptions, SiteOptions};
//!
//! let project = Project::discover()?.on_event(|event| eprintln!("{event:?}"));
//! let site = project.open(project.find_site("http://localhost:8000")?, SiteOptions::default())?;
//! // Exploring again adds what is new, and keeps the edits that people made to the site file.
//! site.explore(&ExploreOptions::default()).await?;
//! let run = site.run(&RunOptions::default()).await?;
//! println!("{:?}", run.result.status);
//! # Ok(())
//! # }
//! ```
//!
//! Operations print nothing: they emit an [`Event`], and put their questions to a [`Person`]. Their
//! futures are `Send`, and any number may run at once, in one process or several. The crate holds no
//! model code: a [`Model`] is handed to it.

mod analysis;
mod api;
mod audit;
mod browser;
mod confirming;
#[doc(hidden)]
pub mod environment;
mod error;
mod events;
mod explore;
mod export;
mod history;
mod hosts;
mod init;
mod inspect;
mod intent;
mod knowledge;
mod listing;
mod live_session;
mod live_view;
mod logins;
mod messages;
mod model;
mod notices;
mod open_site;
mod person;
mod project;
mod provenance;
mod record;
mod recordings;
mod reports;
mod review;
mod run;
mod site;
mod site_file;
mod split;
#[doc(hidden)]
pub mod text;

pub use e2e_explorer::{Proposal, Review, TestBody};
pub use e2e_knowledge::{Case, Change, Filed, FiledSource, Gap, Requirement, Strategy, Verdict};
pub use e2e_reporter::Language;
pub use e2e_runner::{CancellationToken, TraceMode};

pub use self::analysis::{AnalyseOptions, Analysis};
pub use self::api::{
    ApiExploreOptions, ApiExploreReport, ApiRun, BatchOptions, CaseOptions, ImportOptions,
    ImportReport, MakeOptions, Planned, SiteApi,
};
pub use self::audit::AuditOptions;
pub use self::error::{Error, ErrorKind, Result};
pub use self::events::{Event, PrivateText};
pub use self::explore::{ExploreOptions, ExploreReport};
pub use self::export::{ExportOptions, ExportReport};
pub use self::history::{History, TestHistory};
pub use self::hosts::HostDecision;
pub use self::init::InitFile;
pub use self::inspect::{PageControl, PageControls};
pub use self::listing::ListedTest;
pub use self::logins::{LoginDiagnosis, LoginExport};
pub use self::model::Model;
pub use self::notices::ChatService;
pub use self::open_site::{OpenSite, Selection, SiteOptions};
pub use self::person::Person;
pub use self::project::{Project, SiteSummary};
pub use self::record::{RecordOptions, RecordReport};
pub use self::recordings::{RecordingFile, RecordingState, Recordings};
pub use self::reports::{Destination, Stored};
pub use self::run::RunOptions;
pub use self::site::Site;
pub use self::site_file::Revision;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    events::Events,
    intent::Intent,
    live_view::{LiveView, ViewSlot, unguessable},
    model::{Engine, GuideTask, Guided, ModelContext},
    reports::{clear_audit, clear_run},
    review::changed_lines,
};
#[doc(hidden)]
pub use e2e_browser::prepare_tls;
