//! The WeCom bot: who may ask for what, and what becomes of each message.

mod connection;
mod reply;
mod requests;
mod texts;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use e2e_project::{CancellationToken, ErrorKind, Language, Project, Result, SiteOptions};
use e2e_reporter::Translator;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;
use url::Url;

use self::connection::{Link, Message};
use self::reply::Reply;
use self::requests::Request;
use crate::job::Job;
use crate::queue::{Order, Queue};
use crate::task::Task;
use crate::wording;

/// WeCom takes 30 messages a minute for each conversation.
const UPDATE_EVERY: Duration = Duration::from_millis(2_500);
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// How long the last replies may delay the exit.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(5);

/// Which bot this is, and who may use it on what. It has no `Debug`, because it holds the secret.
#[derive(Clone)]
pub struct BotOptions {
    /// The address of WeCom's long connection.
    pub url: Url,
    /// The bot's id.
    pub bot_id: String,
    /// Its secret.
    pub secret: String,
    /// Its name in groups. It is needed only if that has a space.
    pub name: Option<String>,
    /// The ids of the users whom it serves.
    pub users: Vec<String>,
    /// What they may use. Each conversation begins with the first.
    pub places: Vec<Place>,
}

/// A site's usual deployment, or one of its environments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    site: String,
    environment: Option<String>,
}

impl From<&str> for Place {
    /// From `SITE` or `SITE/ENVIRONMENT`.
    fn from(text: &str) -> Self {
        let (site, environment) =
            text.split_once('/').map_or((text, None), |(site, it)| (site, Some(it)));
        Self { site: site.to_owned(), environment: environment.map(str::to_owned) }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.site)?;
        self.environment.iter().try_for_each(|name| write!(out, "/{name}"))
    }
}

struct Bot {
    project: Project,
    options: BotOptions,
    queue: Arc<Queue>,
    link: Link,
    /// By chat and user, so that in a group nobody answers another's question.
    conversations: Mutex<HashMap<(String, String), Conversation>>,
    replies: TaskTracker,
}

#[derive(Default)]
struct Conversation {
    /// An index into the places.
    place: usize,
    language: Option<Language>,
    job: Option<Arc<Job>>,
    /// The number of the job's question that the user has been shown.
    asked: Option<u64>,
}

/// What a message is answered with.
enum Answer {
    Text(String),
    /// The job's stages, until it ends or has a question.
    Follow(Arc<Job>),
}

/// Serves the users until `stop` is cancelled. `log` is told of connections and requests, and of no message's text.
pub async fn run_wecom_bot(
    project: Project,
    options: BotOptions,
    stop: CancellationToken,
    log: &(dyn Fn(&str) + Sync),
) -> Result<()> {
    for place in &options.places {
        let site = project.site_with_id(&place.site)?;
        if let Some(name) =
            place.environment.as_ref().filter(|it| !site.config().environments.contains_key(*it))
        {
            let why = format!(
                "--site: {} has no environment {name:?}. Add it to its \"environments\".",
                place.site
            );
            return Err(ErrorKind::InvalidInput.because(why));
        }
    }
    let (link, outgoing) = Link::new();
    let queue = Queue::new(project.clone(), stop.clone());
    let (conversations, replies) = Default::default();
    let bot = Arc::new(Bot { project, options, queue, link, conversations, replies });
    let receive = |message| bot.receive(message, log);
    let stopping = async {
        stop.cancelled().await;
        bot.queue.close().await;
        bot.replies.close();
        let _ = tokio::time::timeout(PATIENCE_AT_EXIT, bot.replies.wait()).await;
        Ok(())
    };
    let ended = tokio::select! {
        error = connection::keep_open(&bot.options, outgoing, &receive, log) => Err(error),
        stopped = stopping => stopped,
    };
    bot.queue.close().await;
    ended
}

impl Bot {
    fn receive(self: &Arc<Self>, message: Message, log: &(dyn Fn(&str) + Sync)) {
        let is_listed = self.options.users.contains(&message.user);
        let is_new = if is_listed { self.project.is_new_message(&message.id) } else { Ok(true) };
        if matches!(is_new, Ok(false)) {
            return;
        }
        let text = requests::without_mention(&message.text, self.options.name.as_deref());
        let key = (message.chat.clone(), message.user.clone());
        let language = requests::language_of(text);
        let (translator, answer) = if is_listed {
            let mut conversations = self.conversations.lock();
            let conversation = conversations.entry(key.clone()).or_default();
            conversation.language = language.or(conversation.language);
            let translator = wording::translator(
                conversation.language.unwrap_or_else(|| self.project.language()),
            );
            let answer = is_new
                .and_then(|_| Request::parse(text))
                .and_then(|it| self.act(it, conversation, translator));
            if let Ok(Answer::Follow(job)) = &answer {
                log(&format!("{}: {} on {}", message.user, job.title, job.site));
            }
            (
                translator,
                answer.unwrap_or_else(|error| Answer::Text(texts::error(&error, translator))),
            )
        } else {
            log(&format!("refused the user {}, whom --user does not list", message.user));
            let translator =
                wording::translator(language.unwrap_or_else(|| self.project.language()));
            let words = format!(
                "You may not use this bot. Ask whoever runs it to list your id, {}.",
                message.user
            );
            (translator, Answer::Text(texts::line(&words, translator)))
        };
        let (bot, reply) = (Arc::clone(self), Reply::to(&message, self.link.clone()));
        self.replies.spawn(async move {
            match answer {
                Answer::Text(text) => reply.finish(&text).await,
                Answer::Follow(job) => bot.follow(&job, &key, reply, translator).await,
            }
        });
    }

    fn act(
        &self,
        request: Request,
        conversation: &mut Conversation,
        translator: Translator,
    ) -> Result<Answer> {
        let say = |words: &str| Ok(Answer::Text(texts::line(words, translator)));
        let (places, open) =
            (&self.options.places, conversation.job.clone().filter(|job| !job.has_ended()));
        let place = places
            .get(conversation.place)
            .ok_or_else(|| ErrorKind::InvalidInput.because("no site is listed."))?;
        match (request, open) {
            (Request::Help, _) => Ok(Answer::Text(texts::help(places, place, translator))),
            (Request::Use(name), _) => match places.iter().position(|it| it.to_string() == name) {
                Some(at) => {
                    conversation.place = at;
                    say(&format!("Your requests now go to {name}."))
                }
                None => say(&format!("You can use only these: {}", texts::listed(places))),
            },
            (Request::Status, _) => Ok(Answer::Text(texts::last_run(
                &self.project.site_with_id(&place.site)?,
                place,
                translator,
            )?)),
            (Request::Answer(yes), Some(job)) => {
                let Some(question) = conversation.asked.take() else {
                    return say("There is no question to answer.");
                };
                job.answer(question, yes).map(|()| Answer::Follow(job))
            }
            (Request::Answer(_), None) => say("There is no question to answer."),
            (Request::Cancel, Some(job)) => {
                job.cancel.cancel();
                // Unless it was waiting for an answer, an earlier reply still follows it.
                if conversation.asked.take().is_some() {
                    Ok(Answer::Follow(job))
                } else {
                    say("Stopping")
                }
            }
            (Request::Cancel, None) => say("Nothing of yours is running."),
            (Request::Do(_), Some(_)) if conversation.asked.is_some() => {
                say("Your last request waits for you. Answer “yes” or “no”.")
            }
            (Request::Do(_), Some(_)) => {
                say("Your last request has not ended. Wait for it, or say “cancel”.")
            }
            (Request::Do(task), None) => {
                let job = self.start(*task, place)?;
                (conversation.job, conversation.asked) = (Some(Arc::clone(&job)), None);
                Ok(Answer::Follow(job))
            }
        }
    }

    fn start(&self, task: Task, place: &Place) -> Result<Arc<Job>> {
        let options = SiteOptions::default()
            .with_environment(place.environment.clone())
            .with_confirm_writes(true);
        self.queue.start(Order {
            site: self.project.site_with_id(&place.site)?,
            options,
            task,
            asked_from: String::new(),
        })
    }

    async fn follow(
        &self,
        job: &Job,
        key: &(String, String),
        mut reply: Reply,
        translator: Translator,
    ) {
        let (mut shown, mut due) = (String::new(), Instant::now());
        loop {
            let progress = job.progress();
            let text = || texts::job(job, &progress, translator);
            let question = progress.question.as_ref().filter(|_| !job.cancel.is_cancelled());
            if progress.end.is_some() || question.is_some() {
                if let Some((conversation, question)) =
                    self.conversations.lock().get_mut(key).zip(question)
                {
                    conversation.asked = Some(question.number);
                }
                return reply.finish(&text()).await;
            }
            if let Some(new) = (Instant::now() >= due).then(text).filter(|new| *new != shown) {
                shown = new;
                reply.update(&shown).await;
                due = Instant::now() + UPDATE_EVERY;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}
