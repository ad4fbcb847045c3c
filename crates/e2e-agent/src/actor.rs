//! A model that does `act` steps for the runner.

mod ending;
mod moves;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use e2e_browser::Session;
use e2e_config::Step;
use e2e_explorer::outline::digest;
use e2e_explorer::recorder::Recorder;
use e2e_guard::Risk;
use e2e_llm::{Client, Message};
use e2e_result::{Failure, FailureKind, ModelUse};
use e2e_runner::cache::{Action, JournalMark, Performed, Performer, Task, Traffic};
use e2e_vocabulary::words_of;
use futures::future::BoxFuture;

use self::moves::{PageState, TakenAction};
use crate::answer::{Answer, ToolResult, say};
use crate::call::{BrowserCall, Call, OtherCall};
use crate::digest::listed;
use crate::driver::Driver;
use crate::frontend::{AgentEvent, Frontend};
use crate::harness::{End, Harness, Limits, ToolHandler};
use crate::history::History;
use crate::prompts;
use crate::tools::{Use, tools_with_vision};

const NOTICE_WORDS: [&str; 8] =
    ["consent", "cookie", "dismiss", "notice", "banner", "announce", "tour", "seen"];

/// Does the `act` steps that no recording can.
pub struct Actor {
    client: Client,
    limits: Limits,
    calls_left: AtomicUsize,
}

struct SilentFrontend;

impl Frontend for SilentFrontend {
    fn show(&self, _: AgentEvent) {}
}

struct ActTools {
    driver: Driver,
    session: Arc<Session>,
    traffic: Traffic,
    moves: Vec<TakenAction>,
    verdict: Option<(bool, String)>,
}

impl Actor {
    /// `most_calls` is for all steps together. One step has at most 30 actions.
    pub fn new(client: Client, most_calls: usize) -> Self {
        Self {
            client,
            limits: Limits { steps: 30, ..Limits::default() },
            calls_left: most_calls.into(),
        }
    }

    async fn act(&self, task: Task<'_>) -> Result<Performed, Failure> {
        let failed = |why: String| Failure::new(FailureKind::Step, why);
        let unreadable =
            |answer: Answer| failed(format!("the page could not be read: {}", answer.content));
        let mut driver = Driver::new(
            task.site.clone(),
            task.options.clone(),
            Arc::new(SilentFrontend),
            !task.read_only,
        );
        driver.act_instruction = Some(
            task.params.values().fold(task.instruction.clone(), |all, value| all + " " + value),
        );
        driver.live =
            Some(Recorder::new(Arc::clone(&task.session), task.slots.values().clone(), ""));
        driver.take_snapshot().await.map_err(unreadable)?;
        let mut history = History::new(prompts::ACT);
        history.pin(Message::user(&briefing(&task, &driver).await));

        let mut acting = ActTools {
            driver,
            session: Arc::clone(&task.session),
            traffic: task.traffic.clone(),
            moves: Vec::new(),
            verdict: None,
        };
        let first = acting.driver.snapshot.outline();
        let harness = Harness {
            client: &self.client,
            tools: &tools_with_vision(Use::Act, &self.client),
            limits: self.limits,
            cancel: &task.options.cancel,
            shared_calls_left: Some(&self.calls_left),
        };
        match Box::pin(harness.converse(&mut history, &mut acting)).await {
            End::Failed(error) => {
                return Err(Failure::new(FailureKind::Infrastructure, error.to_string()));
            }
            End::Stopped(limit) => {
                return Err(failed(format!("the model was stopped after {limit}")));
            }
            End::Said(_) | End::Finished | End::Cancelled => {}
        }
        let (success, summary) = acting.verdict.take().unwrap_or_default();
        if !success {
            return Err(failed(format!("the model gave up: {summary:.300}")));
        }
        acting.driver.take_snapshot().await.map_err(unreadable)?;
        let last = acting.state().await.map_err(unreadable)?;
        let mut log: Vec<_> =
            acting.moves.iter().map(|made| made.action.step.to_string()).collect();
        log.push(format!("{summary:.300}"));
        let has_navigated = acting.moves.first().is_some_and(|first| first.before.url != last.url);
        let actions = moves::without_dead_ends(acting.moves, &last);
        let counted = actions
            .iter()
            .map(|action| &action.step)
            .find(|step| serde_json::to_string(step).is_ok_and(|json| json.contains("\"nth\":")));
        Ok(Performed {
            unrecordable: counted.map(|step| format!("only its position tells the control of `{step}` from its like. Give it a name or a test id")),
            shows: ending::shows(&first, &acting.driver, &actions, task.slots, has_navigated),
            actions,
            log,
        })
    }
}

async fn briefing(task: &Task<'_>, driver: &Driver) -> String {
    let mut text = format!("Instruction: {}", task.instruction);
    text.extend(task.params.iter().map(|(name, value)| format!("\n{name}: {value}")));
    let mut answer = say(text);
    if let Some((done, why)) = &task.hand_off {
        let room = task.site.max_output() / 8;
        let nothing = if done.is_empty() { "Done: nothing yet" } else { "" };
        answer = answer
            .and(say(prompts::HAND_OFF))
            .with(listed("Done", done.iter().cloned(), room))
            .with(nothing);
        answer = answer
            .with(listed("Sent", task.sent.iter().cloned(), room))
            .with(format!("Stopped because: {why:.400}"));
    }
    let page = driver.page(None, answer.content.chars().count()).await;
    driver.render(&Ok(answer.with(page)))
}

impl Performer for Actor {
    fn perform<'a>(&'a self, task: Task<'a>) -> BoxFuture<'a, Result<Performed, Failure>> {
        Box::pin(self.act(task))
    }

    fn usage(&self) -> ModelUse {
        crate::harness::usage_of(&self.client)
    }
}

impl ActTools {
    async fn state(&self) -> ToolResult<PageState> {
        let lines = self.driver.snapshot.lines.iter().map(|(line, _)| line);
        Ok(PageState {
            url: self.session.url(),
            outline: self.driver.snapshot.plain(),
            links: lines
                .filter(|line| !line.href.is_empty())
                .map(|line| (line.name.clone(), line.href.clone()))
                .collect(),
            digest: digest(&self.session).await?,
        })
    }

    async fn take_action(&mut self, call: BrowserCall) -> ToolResult {
        let (before, mark, count) =
            (self.state().await?, JournalMark::now(&self.session), self.driver.live()?.steps.len());
        let clicked = match &call {
            BrowserCall::Click { r#ref } => self.driver.snapshot.line(r#ref).cloned(),
            _ => None,
        };
        let outcome = self.driver.handle(call).await;
        let live = self.driver.live()?;
        if let Some(step) = live.steps.get(count) {
            let (journal, control) = (self.session.journal(), live.last_control.as_ref());
            let is_gone = clicked.as_ref().is_some_and(|line| {
                self.driver
                    .snapshot
                    .controls()
                    .all(|(element, _)| Some(element) != line.element.as_ref())
            });
            let mut action = Action::new(step.clone());
            (action.reads, action.writes) =
                (self.traffic.reads(&journal, mark), self.traffic.writes(&journal, mark));
            // A "Close" button may close a ticket and not a notice, so its writes must be about a notice.
            let is_about_a_notice = |write: &String| {
                words_of(write)
                    .iter()
                    .any(|word| NOTICE_WORDS.iter().any(|known| word.starts_with(known)))
            };
            action.optional = is_gone
                && control.is_some_and(|control| control.dismisses)
                && self.session.url() == before.url
                && action.writes.iter().all(is_about_a_notice);
            // A link with a query or a redirect may have set something, such as the language.
            let went_to = control.and_then(|control| control.link.as_ref());
            let may_set_something = went_to
                .is_some_and(|link| link.query().is_some() || link.as_str() != self.session.url());
            let sounds_like_a_write = step.presses()
                && control.is_some_and(|control| control.risk() == Some(Risk::Writes));
            let link =
                clicked.filter(|line| !line.href.is_empty()).map(|line| (line.name, line.href));
            self.moves.push(TakenAction {
                may_have_written: sounds_like_a_write
                    || may_set_something
                    // The outline may not show what these did: the order of items, or which rows are drawn.
                    || matches!(step, Step::Drag { .. } | Step::Scroll { .. } | Step::Settle { .. })
                    || !action.writes.is_empty(),
                action,
                before,
                link,
            });
        }
        outcome
    }
}

impl ToolHandler for ActTools {
    const ENDS_ON_REPLY_WITHOUT_CALLS: bool = false;

    async fn handle(&mut self, call: Call) -> ToolResult {
        match call {
            Call::Browser(call @ BrowserCall::Snapshot { .. }) => self.driver.handle(call).await,
            Call::Browser(call) => Box::pin(self.take_action(call)).await,
            Call::Diagnose(_) => self.driver.screenshot().await,
            Call::Other(OtherCall::FinishStep { success, summary }) => {
                self.verdict = Some((success, summary.unwrap_or_default()));
                Ok(say("Finished."))
            }
            _ => Err(say("That tool is not for a step.")),
        }
    }

    fn driver(&self) -> &Driver {
        &self.driver
    }

    fn is_finished(&self) -> bool {
        self.verdict.is_some()
    }
}
