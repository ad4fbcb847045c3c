//! The steps that try one control.

mod effect;
mod tried;

use e2e_config::Step;
use e2e_vocabulary::List;

pub(crate) use self::effect::{Effect, effect_of};
pub(crate) use self::tried::TriedControl;
use crate::assertions::escaped;
use crate::checkpoint::Work;
use crate::crawl::Visit;
use crate::links::label_reads;
use crate::survey::{Control, ControlKind};
use crate::tab::Job;

/// A control to try on a visit's page.
#[derive(Debug, Clone)]
pub(crate) struct Probe {
    pub(crate) visit: usize,
    pub(crate) control: Control,
    steps: Vec<Step>,
    finds_pages: bool,
    is_untrusted: bool,
    /// The step that opens its menu.
    opener: Option<String>,
}

impl Probe {
    /// `prelude` opens the menus that hold the control.
    pub(crate) fn of(
        at: usize,
        visit: &Visit,
        of_record: bool,
        prelude: &[Step],
        control: &Control,
    ) -> Option<Self> {
        let page = &visit.snapshot.survey;
        // A test opens whichever record is first, and that one's lists may be empty. So controls that
        // need rows are not tried on a record's page.
        if of_record && control.on_record && page.facts.iter().any(|fact| fact.lists_records) {
            return None;
        }
        let target = escaped(control.target.clone()?);
        let step = match control.kind {
            ControlKind::Hover => Step::hover(target),
            _ => Step::click(target),
        };
        let has_record_links = page.links.iter().any(|link| link.list.is_some());
        let opens_a_record =
            control.on_record && control.kind == ControlKind::Button && !has_record_links;
        let is_a_records_menu =
            of_record && control.kind == ControlKind::Menu && !control.on_record;
        // Deeper in the site, what looks like navigation is mostly a toolbar, and leads to no pages.
        let finds_pages =
            (control.in_chrome && visit.depth <= 1) || opens_a_record || is_a_records_menu;
        let sounds_harmless = label_reads(&control.words)
            || [List::PlainlyHarmless, List::HarmlessIcons]
                .iter()
                .any(|list| list.has(&control.words));
        // "Add" may fill a cart, and a tab on a record's page may move the record to that stage.
        let says_what_it_does = sounds_harmless && !List::Creates.begins(&control.words);
        let may_act =
            control.kind == ControlKind::Button || (control.kind == ControlKind::Tab && of_record);
        let is_untrusted = may_act
            && !control.words.is_empty()
            && !says_what_it_does
            && (control.on_record || !prelude.is_empty() || (of_record && !control.in_chrome));
        let opener = prelude.last().map(Step::to_string);
        Some(Self {
            visit: at,
            control: control.clone(),
            steps: [prelude, &[step]].concat(),
            finds_pages,
            is_untrusted,
            opener,
        })
    }

    /// Whether it is likely to lead to pages that no link leads to.
    pub(crate) fn finds_pages(&self) -> bool {
        self.finds_pages
    }

    /// Whether it may act on a record, and its words do not say that it only reads.
    pub(crate) fn is_untrusted(&self) -> bool {
        self.is_untrusted
    }

    /// The same for all items of one menu.
    pub(crate) fn menu(&self) -> Option<(usize, String)> {
        Some((self.visit, self.opener.clone()?))
    }

    pub(crate) fn is_plain_button(&self) -> bool {
        self.control.kind == ControlKind::Button
            && !self.control.in_chrome
            && !self.control.on_record
    }

    pub(crate) fn as_work(&self, is_fruitful: bool) -> Work<'_> {
        Work::Control { steps: &self.steps, is_fruitful }
    }

    pub(crate) fn job(&self, visits: &[Visit]) -> Job {
        let may_open_menu = self.control.in_chrome
            || matches!(self.control.kind, ControlKind::Menu | ControlKind::Hover);
        Job {
            place: visits[self.visit].place.clone(),
            steps: self.steps.clone(),
            list: None,
            controls: may_open_menu,
            is_untrusted: self.is_untrusted,
        }
    }
}
