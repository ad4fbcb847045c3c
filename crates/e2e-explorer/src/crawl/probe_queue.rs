//! Which controls are tried, how often, and in what order.

use std::collections::BTreeMap;

use e2e_guard::risk_of_label;
use e2e_vocabulary::List;

use crate::interaction::Probe;
use crate::survey::{Control, ControlKind};

/// How many controls that are unlikely to lead to a page are tried together.
const BATCH: usize = 18;
/// A control that gave no test or page on this many pages, and never gave one, is not tried again.
const FRUITLESS: usize = 2;

/// A button is tried on this many pages, and on more only if it leads to new ones, as "Add" does.
const BUTTON_SAMPLE: usize = 3;
/// If this many of a menu's first items give no test or page, the menu only picks a value and the rest
/// are skipped.
const MENU_SAMPLE: usize = 3;

/// The controls that wait to be tried, and the results of those that have been.
#[derive(Debug, Default)]
pub(super) struct ProbeQueue {
    waiting: Vec<(usize, Probe)>,
    by_key: BTreeMap<String, History>,
    on_page: BTreeMap<(usize, Class), usize>,
    by_menu: BTreeMap<(usize, String), History>,
}

/// The results of trying one control, on all pages.
#[derive(Debug, Default)]
struct History {
    planned: usize,
    exhausted: bool,
    fruitful: bool,
    found_a_page: bool,
    tried: usize,
    fruitless: usize,
}

impl History {
    fn is_hopeless(&self) -> bool {
        !self.fruitful && self.fruitless >= FRUITLESS
    }
}

impl ProbeQueue {
    /// Queues a probe, unless its page or its control has reached its limit.
    pub(super) fn offer(&mut self, probe: Probe) {
        let Some((class, for_page, for_site)) = limits_for(&probe.control) else { return };
        let on_page = self.on_page.entry((probe.visit, class)).or_default();
        let history = self.by_key.entry(probe.control.key.clone()).or_default();
        if *on_page < for_page && !history.exhausted {
            history.planned += 1;
            history.exhausted = history.planned >= for_site;
            // Every page gets its best control tried before any gets its second best.
            self.waiting.push((class.rank() + *on_page * 2, probe));
            *on_page += 1;
        }
    }

    /// The probes to run next: those that may find pages or, if there are none and no pages are
    /// waiting, a batch of the best others.
    pub(super) fn next(&mut self, pages_wait: bool) -> Vec<Probe> {
        self.waiting.retain(|(_, probe)| {
            !self.by_key.get(&probe.control.key).is_some_and(History::is_hopeless)
        });
        let mut has_turn = |probe: &Probe| {
            if probe.is_plain_button() {
                let history = self.by_key.entry(probe.control.key.clone()).or_default();
                if history.tried >= BUTTON_SAMPLE && !history.found_a_page {
                    return false;
                }
                history.tried += 1;
            }
            probe.menu().is_none_or(|menu| {
                let history = self.by_menu.entry(menu).or_default();
                history.planned += 1;
                history.fruitful || history.planned <= MENU_SAMPLE
            })
        };
        let mut next: Vec<_> = self
            .waiting
            .extract_if(.., |(_, probe)| probe.finds_pages() && has_turn(probe))
            .collect();
        if next.is_empty() && !pages_wait {
            self.waiting.sort_by_key(|(rank, _)| *rank);
            next = self.waiting.extract_if(.., |(_, probe)| has_turn(probe)).take(BATCH).collect();
        }
        next.into_iter().map(|(_, probe)| probe).collect()
    }

    /// How many probes wait.
    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Takes back a probe that there was no time for.
    pub(super) fn put_back(&mut self, probe: Probe) {
        if let Some(history) = probe.menu().and_then(|menu| self.by_menu.get_mut(&menu)) {
            history.planned = 0;
        }
        if let Some(history) = self.by_key.get_mut(&probe.control.key) {
            history.tried = history.tried.saturating_sub(1);
        }
        self.waiting.push((0, probe));
    }

    /// Notes that a control led to a page that nothing else had.
    pub(super) fn note_new_page(&mut self, control: &Control) {
        self.by_key.entry(control.key.clone()).or_default().found_a_page = true;
    }

    /// Notes whether a control gave a test or a page.
    pub(super) fn note(&mut self, probe: &Probe, fruitful: bool) {
        if let Some(menu) = probe.menu() {
            self.by_menu.entry(menu).or_default().fruitful |= fruitful;
        }
        let history = self.by_key.entry(probe.control.key.clone()).or_default();
        history.fruitful |= fruitful;
        history.fruitless += usize::from(!fruitful);
    }

    /// The keys of controls that have been tried enough.
    pub(super) fn exhausted(&self) -> Vec<String> {
        self.by_key
            .iter()
            .filter(|(_, history)| history.exhausted)
            .map(|(key, _)| key.clone())
            .collect()
    }
}

/// Why a control is not tried, and is listed for a person instead.
pub(super) fn reason_to_avoid(control: &Control, has_socket: bool) -> Option<String> {
    let discloses =
        matches!(control.kind, ControlKind::Menu | ControlKind::Hover | ControlKind::Expand);
    let names_a_view =
        control.kind == ControlKind::Tab || (control.in_chrome && control.role != "button");
    let mut labels = control.hints.iter().chain([&control.words]).map(|label| match discloses {
        true => List::ToggleWords.remove_from(label),
        false => label.clone(),
    });
    let risk = labels.find_map(|label| risk_of_label(&label, names_a_view));
    let plain = control.in_chrome || List::PlainlyHarmless.is_in(&control.words);
    match risk {
        Some(risk) => Some(risk.to_string()),
        None if has_socket && control.kind == ControlKind::Button && !plain => {
            Some("the page has an open socket, where no guard sees what a click sends".to_owned())
        }
        None => None,
    }
}

/// Controls that share one limit on a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Creator,
    Tab,
    Menu,
    Navigation,
    Expander,
    RowButton,
    Button,
    Hover,
}

impl Class {
    /// Lower is tried sooner.
    fn rank(self) -> usize {
        self as usize
    }
}

/// The class of a control, and how many of that class are tried on one page and of that control on the whole site.
fn limits_for(control: &Control) -> Option<(Class, usize, usize)> {
    Some(match control.kind {
        // The tests of lists come after the crawl, and try the last two.
        ControlKind::Submit | ControlKind::Pager | ControlKind::Search => return None,
        ControlKind::Menu if control.preloaded && !control.on_record => return None,
        ControlKind::Button | ControlKind::Menu if control.in_form => return None,
        ControlKind::Tab => (Class::Tab, 6, 3),
        ControlKind::Menu if control.is_an_icon => (Class::Menu, 2, 12),
        _ if control.in_chrome => (Class::Navigation, 96, 1),
        // The "more" menu of a record holds the way to its other pages.
        ControlKind::Menu => (Class::Menu, 2, 12),
        ControlKind::Expand => (Class::Expander, 2, 2),
        ControlKind::Hover => (Class::Hover, 2, 1),
        ControlKind::Button if control.on_record => (Class::RowButton, 3, 12),
        ControlKind::Button if List::Creates.begins(&control.words) => {
            (Class::Creator, 2, usize::MAX)
        }
        ControlKind::Button => (Class::Button, 6, usize::MAX),
    })
}
