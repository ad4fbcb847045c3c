//! Finds and reads the elements that a target names, across frames.

use e2e_config::Target;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ActionError, Frame, Session};
use crate::error::Result;

/// With more matches than this, a target is ambiguous whatever they are.
const MOST_NAMESAKES: usize = 4;

/// An element of a live page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Element {
    pub(super) frame: Frame,
    pub(super) handle: u64,
}

impl Element {
    /// The document that it is in.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// The number by which scripts of that document know it.
    pub fn handle(&self) -> u64 {
        self.handle
    }
}

/// An element's text, value and states. A state that it cannot have is `None`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ElementReading {
    /// Its visible text.
    pub text: String,
    /// Its value. A select box has two: the chosen option's text, then its value.
    pub values: Vec<String>,
    /// Whether it is a form field.
    pub is_field: bool,
    /// Whether it is a select box that a widget library draws.
    pub is_select_box: bool,
    /// Whether it holds several choices.
    pub is_multiple: bool,
    /// Whether it is a password field, whose value must not be shown.
    pub secret: bool,
    /// The attribute that was asked for.
    pub attribute: Option<String>,
    /// Whether it is ticked.
    pub checked: Option<bool>,
    /// Whether it can be used.
    pub enabled: bool,
    /// Whether what it controls is open.
    pub expanded: Option<bool>,
    /// Whether it is the chosen one.
    pub selected: Option<bool>,
}

/// Where the current tab is.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct PageIdentity {
    /// The whole URL.
    pub url: String,
    /// The title.
    pub title: String,
}

/// How visible an element must be to match. The page scripts have the same type.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Visibility {
    Visible,
    /// Transparent elements match too, since a hover may show them.
    Transparent,
    Any,
}

#[derive(Deserialize)]
struct Found {
    handle: u64,
    /// Not a match, but a frame where there may be more.
    frame: bool,
}

#[derive(Deserialize)]
struct NearMiss {
    score: f64,
    words: String,
}

impl Session {
    /// The visible elements that a target names right now, in reading order.
    pub async fn find(&self, target: &Target) -> Result<Vec<Element>> {
        self.find_with(target, Visibility::Visible).await
    }

    /// Has targets pass over the rows of records that tests have made. They come and go while another
    /// run is under way, and must not be taken for a list's first row.
    pub fn skip_test_records(&self, skips: bool) {
        self.tracker.state().skips_test_records = skips;
    }

    /// Reads an element, and one of its attributes if asked.
    pub async fn read(&self, element: &Element, attribute: Option<&str>) -> Result<ElementReading> {
        self.call_base(&element.frame, "readElement", json!([element.handle, attribute])).await
    }

    /// Of a few matches, the only one that is a form field, if the others are not. A section may have the label of its field.
    pub async fn prefer_the_field(&self, found: Vec<Element>) -> Result<Vec<Element>> {
        if !(2..=MOST_NAMESAKES).contains(&found.len()) {
            return Ok(found);
        }
        let mut fields = Vec::new();
        for element in &found {
            if self.read(element, None).await?.is_field {
                fields.push(element.clone());
            }
        }
        Ok(if fields.len() == 1 { fields } else { found })
    }

    /// A few words for each of the first few elements.
    pub async fn describe(&self, elements: &[Element]) -> Result<Vec<String>> {
        let each = elements.iter().take(5).map(|element| {
            self.call_base::<String>(&element.frame, "describeHandle", json!([element.handle]))
        });
        futures::future::try_join_all(each).await
    }

    /// The only one of these elements. With several, the error says where the first few are.
    pub(super) async fn at_most_one(
        &self,
        mut found: Vec<Element>,
    ) -> std::result::Result<Option<Element>, ActionError> {
        if found.len() <= 1 {
            return Ok(found.pop());
        }
        let mut matches = Vec::new();
        for (nth, element) in found.iter().take(5).enumerate() {
            let place: String = self
                .call_base(&element.frame, "describeWithPlace", json!([element.handle]))
                .await?;
            matches.push(format!("nth {nth}: {place}"));
        }
        Err(ActionError::Ambiguous { count: found.len(), matches })
    }

    /// What comes closest to a target that finds nothing, best first.
    pub async fn closest(&self, target: &Target) -> Result<Vec<String>> {
        if let Some(scope) = &target.within
            && self.find(scope).await?.is_empty()
        {
            let near = Box::pin(self.closest(scope)).await?;
            return Ok([format!("there is no {scope} to look within")]
                .into_iter()
                .chain(near)
                .collect());
        }
        let mut misses: Vec<NearMiss> = Vec::new();
        for frame in self.frames().await? {
            misses.extend(
                self.call_base::<Vec<_>>(&frame, "nearMisses", json!([query(target)])).await?,
            );
        }
        misses.sort_by(|one, other| other.score.total_cmp(&one.score));
        let mut words: Vec<_> = misses.into_iter().map(|miss| miss.words).collect();
        words.dedup();
        words.truncate(3);
        Ok(words)
    }

    /// The current tab's URL and title.
    pub async fn identity(&self) -> Result<PageIdentity> {
        self.call_main("pageIdentity", json!([])).await
    }

    /// The beginning of what the page says.
    pub async fn excerpt(&self) -> Result<String> {
        self.call_main("pageExcerpt", json!([])).await
    }

    pub(super) fn find_with<'a>(
        &'a self,
        target: &'a Target,
        visibility: Visibility,
    ) -> BoxFuture<'a, Result<Vec<Element>>> {
        Box::pin(async move {
            let query = query(target);
            let mut found = Vec::new();
            match &target.within {
                None => {
                    self.search(self.main_frame().await?, None, &query, visibility, &mut found)
                        .await?
                }
                Some(scope) => {
                    let scope_visibility = if let Visibility::Any = visibility {
                        Visibility::Visible
                    } else {
                        visibility
                    };
                    let scopes = self.find_with(scope, scope_visibility).await?;
                    for group in scopes.chunk_by(|one, other| one.frame == other.frame) {
                        let handles = group.iter().map(|scope| scope.handle).collect();
                        self.search(
                            group[0].frame.clone(),
                            Some(handles),
                            &query,
                            visibility,
                            &mut found,
                        )
                        .await?;
                    }
                    // A scope that holds a frame and a scope inside that frame find the same elements.
                    let mut seen = std::collections::HashSet::new();
                    found.retain(|element| {
                        seen.insert((element.frame.world.clone(), element.handle))
                    });
                }
            }
            Ok(match target.nth {
                Some(nth) => found.into_iter().nth(nth).into_iter().collect(),
                None => found,
            })
        })
    }

    fn search<'a>(
        &'a self,
        frame: Frame,
        scopes: Option<Vec<u64>>,
        query: &'a Value,
        visibility: Visibility,
        found: &'a mut Vec<Element>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let args = json!([query, scopes, visibility, self.tracker.state().skips_test_records]);
            for entry in self.call_base::<Vec<Found>>(&frame, "findElements", args).await? {
                let element = frame.element(entry.handle);
                if !entry.frame {
                    found.push(element);
                } else if let Some(inner) = self.content_of(element).await? {
                    self.search(inner, None, query, visibility, found).await?;
                }
            }
            Ok(())
        })
    }
}

/// The part of a target that one document can judge.
fn query(target: &Target) -> Value {
    json!(target.clone().with_within(None).with_nth(None))
}
