//! What the page-side scripts report of a page and its frames.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use e2e_browser::{BrowserError, Frame, Journal, PageScript, Session};
use e2e_config::Target;
use e2e_steps::SiteScope;
use e2e_vocabulary::{List, with_vocabulary};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::feeds::Feed;
use crate::links::Judgement;

pub(crate) static SCRIPT: LazyLock<PageScript> = LazyLock::new(|| {
    let source = concat!(
        include_str!("../page/regions.js"),
        include_str!("../page/feeds.js"),
        include_str!("../page/user_names.js"),
        include_str!("../page/targets.js"),
        include_str!("../page/links.js"),
        include_str!("../page/facts.js"),
        include_str!("../page/controls.js"),
        include_str!("../page/dry_run.js"),
        include_str!("../page/survey.js"),
        include_str!("../page/outline.js"),
        include_str!("../page/records.js"),
        include_str!("../page/record_parts.js"),
        include_str!("../page/pager.js"),
        include_str!("../page/widgets.js"),
        include_str!("../page/captions.js"),
        include_str!("../page/fields.js"),
        include_str!("../page/lists.js"),
    );
    PageScript { name: "survey", source: with_vocabulary(source).leak() }
});

const MAX_VALUES: usize = 300;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Survey {
    pub(crate) title: String,
    /// Whether there is nothing but the site's navigation, header and footer.
    pub(crate) blank: bool,
    pub(crate) asks_for_password: bool,
    /// Values that the page fetched and that stand in its title.
    pub(crate) data_in_title: Vec<String>,
    /// What it calls whoever is logged in.
    pub(crate) user_names: Vec<String>,
    #[serde(deserialize_with = "well_formed")]
    pub(crate) links: Vec<Link>,
    pub(crate) facts: Vec<Fact>,
    pub(crate) skeleton: BTreeSet<String>,
    pub(crate) forms: Vec<Form>,
    pub(crate) listing: Option<Listing>,
    pub(crate) dialog: Option<OpenDialog>,
    pub(crate) controls: Vec<Control>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Link {
    pub(crate) url: Url,
    pub(crate) text: String,
    pub(crate) hints: Vec<String>,
    pub(crate) region: Region,
    pub(crate) visible: bool,
    pub(crate) is_link_role: bool,
    /// The same for the links that stand in the same place in each item of one list.
    pub(crate) list: Option<String>,
    /// Whether its item holds more than the link.
    pub(crate) rich: bool,
    pub(crate) under_header: bool,
    /// A selector for something around its list.
    pub(crate) scope: Option<String>,
    /// The cells of its table row.
    pub(crate) row: Vec<String>,
    pub(crate) item: Option<Item>,
    /// Whether it shows no letter or digit.
    pub(crate) is_an_icon: bool,
    pub(crate) has_reading_icon: bool,
    /// Whether it is in a toolbar or in a menu that pops up.
    pub(crate) is_among_actions: bool,
    pub(crate) feed: Option<Feed>,
    /// Whether it is in a section that lists links, under a heading of its own.
    pub(crate) in_list_section: bool,
    pub(crate) handle: u64,
    /// The number of its document among the page's own frames.
    #[serde(skip)]
    pub(crate) frame: usize,
    /// What came of clicking it, or another link of its kind, without following it.
    #[serde(skip)]
    pub(crate) click: Option<Click>,
    #[serde(skip)]
    pub(crate) judgement: Judgement,
}

impl Link {
    pub(crate) fn item_id(&self) -> Option<&String> {
        self.item.as_ref().map(|item| &item.id)
    }
}

/// The row or card that holds a link.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Item {
    pub(crate) id: String,
    /// The same for the links that stand in the same place in each item of the list.
    pub(crate) place: String,
    /// Its text without figures and times.
    pub(crate) words: String,
    /// Whether the link is its heading or its first words.
    pub(crate) begins_with_link: bool,
    /// Whether it has text beside the link's.
    pub(crate) has_more: bool,
}

/// What a page does when one of its links is clicked, from the least to the most alarming.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Click {
    /// It leaves the click to the browser.
    Follows,
    /// A script goes to an address.
    Routes,
    /// A script does something else.
    Handled,
    /// A script sends a form, a write to the link's address, or a message on a socket.
    Submits,
    /// It asks for confirmation.
    Asks,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Region {
    Nav,
    Content,
    Table,
    Other,
}

/// Something that holds of a page's structure.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fact {
    pub(crate) kind: FactKind,
    pub(crate) words: String,
    pub(crate) target: Target,
    pub(crate) min: Option<usize>,
    /// Its table or form; a heading's level; for a text, 1 if it is a caption.
    #[serde(default)]
    pub(crate) group: u64,
    pub(crate) in_dialog: bool,
    /// Whether it is a part of "No data".
    pub(crate) in_empty_state: bool,
    /// Whether it is about a list of several links to other records.
    #[serde(default)]
    pub(crate) lists_records: bool,
    /// Whether it is in a section that lists links, or is the heading of one.
    pub(crate) in_list_section: bool,
    pub(crate) feed: Option<Feed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FactKind {
    Heading,
    Tab,
    Column,
    Rows,
    Items,
    Fetched,
    Field,
    Button,
    Text,
    Nav,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Form {
    pub(crate) name: String,
    pub(crate) fields: Vec<String>,
}

/// A page's main list of records.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Listing {
    pub(crate) rows: Target,
    pub(crate) count: usize,
    /// The text of the first row.
    pub(crate) text: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OpenDialog {
    pub(crate) target: Target,
    /// Whether it asks "Are you sure?".
    pub(crate) confirms: bool,
    /// Whether it shows another of the site's pages in a frame.
    pub(crate) frames_a_page: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Control {
    pub(crate) kind: ControlKind,
    /// The same for the same control on any page.
    pub(crate) key: String,
    pub(crate) words: String,
    pub(crate) role: String,
    pub(crate) hints: Vec<String>,
    pub(crate) target: Option<Target>,
    pub(crate) is_an_icon: bool,
    pub(crate) in_chrome: bool,
    pub(crate) on_record: bool,
    pub(crate) in_form: bool,
    /// Whether it says itself that it is expanded or selected.
    pub(crate) has_state: bool,
    /// A menu whose links are in the document before it opens.
    pub(crate) preloaded: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ControlKind {
    Menu,
    Hover,
    Tab,
    Expand,
    Pager,
    Search,
    Button,
    Submit,
}

impl ControlKind {
    pub(crate) fn is_for_lists(self) -> bool {
        matches!(self, Self::Pager | Self::Search)
    }
}

impl Survey {
    /// Surveys the current tab and those of its frames that are the site's. Controls are collected only
    /// if `exhausted` is given. It has the keys of those that have been tried enough, and need no target.
    pub(crate) async fn take(
        session: &Session,
        scope: &SiteScope,
        exhausted: Option<&[String]>,
    ) -> Result<Self, BrowserError> {
        let (fetched, data) = fetched_values(&session.journal());
        let names = fetched_user_names(&session.journal());
        let survey_all = || async {
            let mut whole: Option<Self> = None;
            for (at, frame) in own_frames(session, scope).await?.iter().enumerate() {
                let (mut clicks, mut hovers) = (Vec::new(), Vec::new());
                if exhausted.is_some() {
                    clicks = session
                        .listening_elements(frame, &["click", "mousedown", "pointerdown"])
                        .await?;
                    hovers = session
                        .listening_elements(frame, &["mouseenter", "mouseover", "pointerenter"])
                        .await?;
                }
                let given = json!([{ "fetched": fetched, "data": data, "names": names, "clicks": clicks, "hovers": hovers, "exhausted": exhausted }]);
                let part = session.call(frame, &SCRIPT, "surveyPage", given).await?;
                match &mut whole {
                    Some(whole) => whole.absorb(part, at),
                    None => whole = Some(part),
                }
            }
            Ok(whole.unwrap_or_default())
        };
        session.steadily(survey_all).await
    }

    /// Whether a link that a later survey shows was hidden or missing in this one.
    pub(crate) fn did_not_show(&self, link: &Link) -> bool {
        link.visible && !self.links.iter().any(|old| old.visible && old.url == link.url)
    }

    /// Whether it has a list, outside feeds and dialogs, whose items link to their records.
    pub(crate) fn has_cards_of_records(&self) -> bool {
        self.links.iter().any(|link| link.judgement.is_own && link.list.is_some())
            && self.facts.iter().any(|it| it.lists_records && it.feed.is_none() && !it.in_dialog)
    }

    /// Whether a dialog shows another page on top of this one.
    pub(crate) fn has_a_page_in_a_dialog(&self) -> bool {
        self.dialog.as_ref().is_some_and(|dialog| dialog.frames_a_page)
    }

    /// Whether it is only a piece of a page, as a dialog's content is.
    pub(crate) fn is_a_fragment(&self) -> bool {
        self.title.is_empty() && self.links.iter().all(|link| link.region != Region::Nav)
    }

    /// Whether it says that the page is missing, forbidden or broken, whatever its HTTP status.
    pub(crate) fn is_an_error_page(&self) -> bool {
        let has_content = self
            .facts
            .iter()
            .any(|fact| matches!(fact.kind, FactKind::Column | FactKind::Rows | FactKind::Field));
        let headings = self.facts.iter().filter(|fact| fact.kind == FactKind::Heading);
        !has_content && headings.take(2).any(|heading| List::ErrorPages.matches(&heading.words))
    }

    fn absorb(&mut self, mut frame: Self, number: usize) {
        let offset = (number as u64) << 32;
        for link in &mut frame.links {
            link.list = link.list.take().map(|list| format!("{number} {list}"));
            link.frame = number;
            if let Some(item) = &mut link.item {
                item.id = format!("{number} {}", item.id);
                item.place = format!("{number} {}", item.place);
            }
        }
        for fact in frame.facts.iter_mut().filter(|fact| {
            !matches!(fact.kind, FactKind::Heading | FactKind::Text) && fact.group != 0
        }) {
            fact.group += offset;
        }
        self.links.append(&mut frame.links);
        self.facts.append(&mut frame.facts);
        self.skeleton.append(&mut frame.skeleton);
        self.forms.append(&mut frame.forms);
        self.controls.append(&mut frame.controls);
        self.dialog = self.dialog.take().or(frame.dialog);
        self.listing = [self.listing.take(), frame.listing]
            .into_iter()
            .flatten()
            .max_by_key(|listing| listing.count);
    }
}

/// The browser accepts some addresses that are no URLs, and one such link must not cost its page.
fn well_formed<'de, D: serde::Deserializer<'de>>(links: D) -> Result<Vec<Link>, D::Error> {
    Ok(Vec::<Value>::deserialize(links)?.into_iter().flat_map(serde_json::from_value).collect())
}

/// The current tab's document, and its visible frames apart from other sites'.
pub(crate) async fn own_frames(
    session: &Session,
    scope: &SiteScope,
) -> Result<Vec<Frame>, BrowserError> {
    let mut frames = session.frames().await?;
    frames.retain(|frame| match Url::parse(&session.url_of(frame)) {
        Ok(url) if url.scheme().starts_with("http") => scope.holds(&url),
        Ok(url) => url.scheme() == "about",
        Err(_) => false,
    });
    Ok(frames)
}

/// The values of fields such as `nickName` in the JSON answers, outside any list.
fn fetched_user_names(journal: &Journal) -> Vec<String> {
    fn walk(value: &Value, depth: usize, found: &mut Vec<String>) {
        for (name, field) in value.as_object().into_iter().flatten() {
            match field {
                Value::String(text) if List::UserNameFields.has(name) => found.push(text.clone()),
                Value::Object(_) if depth < 3 => walk(field, depth + 1, found),
                _ => {}
            }
        }
    }
    let mut found = Vec::new();
    let answers = journal.requests.iter().filter_map(|request| request.json.as_ref());
    answers.for_each(|json| walk(json, 0, &mut found));
    found
}

/// The texts in the lists of each JSON answer, and all texts that belong to a record.
fn fetched_values(journal: &Journal) -> (Vec<Vec<String>>, Vec<String>) {
    fn walk(
        value: &Value,
        listed: bool,
        of_record: bool,
        depth: usize,
        found: &mut (Vec<String>, Vec<String>),
    ) {
        match value {
            Value::String(text) if (2..=80).contains(&text.chars().count()) => {
                if listed && found.0.len() < MAX_VALUES {
                    found.0.push(text.clone());
                }
                if (listed || of_record) && found.1.len() < MAX_VALUES {
                    found.1.push(text.clone());
                }
            }
            Value::Array(items) if depth < 6 => {
                items.iter().take(30).for_each(|item| walk(item, true, true, depth + 1, found))
            }
            Value::Object(fields) if depth < 6 => {
                // A table of translations has no id, and its words are the page's own.
                let is_record = fields.len() < 60
                    && ["id", "uuid", "_id", "name"].iter().any(|key| fields.contains_key(*key));
                fields.values().for_each(|field| walk(field, listed, is_record, depth + 1, found));
            }
            _ => {}
        }
    }
    let mut answers: Vec<_> = journal
        .requests
        .iter()
        .filter_map(|request| Some((request.url.path(), request.json.as_ref()?)))
        .collect();
    answers.sort_by_key(|(path, _)| *path);
    let (mut lists, mut all) = (Vec::new(), Vec::new());
    for (_, json) in answers.into_iter().take(200) {
        let mut found = Default::default();
        walk(json, false, false, 0, &mut found);
        all.append(&mut found.1);
        lists.extend(Some(found.0).filter(|values| !values.is_empty() && !lists.contains(values)));
    }
    (lists, all)
}
