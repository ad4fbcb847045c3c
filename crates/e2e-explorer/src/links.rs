//! Decides which of a page's links may be followed.
//!
//! No list of verbs that write is complete, so a link that is about a record is followed only if it is
//! the record's own or is known to read. Any other link is followed unless something warns against it.

mod address;

use std::collections::{BTreeMap, BTreeSet};

use e2e_guard::{Risk, is_plural, risk_of_label, risk_of_url};
use e2e_vocabulary::{List, is_unspaced, plain_words};
use url::Url;

use self::address::Address;
use crate::languages;
use crate::shape::Shapes;
use crate::survey::{Link, Region};

/// A longer label in a list is a record's name, which may be any words.
const LONGEST_COMMAND: usize = 24;
/// A record's own link with this many words is its title, and not a command with its name.
const SHORTEST_TITLE: usize = 3;

/// What a link is, as far as its page tells.
#[derive(Debug, Clone, Default)]
pub(crate) struct Judgement {
    /// A pattern for its address that fits the same link of every other record too.
    pub(crate) kind: String,
    pub(crate) is_about_a_record: bool,
    /// Whether it is the link by which a list names the record.
    pub(crate) is_own: bool,
    pub(crate) skip_reason: Option<SkipReason>,
    /// Whether a person has listed it in `safeRequests`. Only the crawl sets this.
    pub(crate) is_in_safe_requests: bool,
}

/// Why a link is not followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SkipReason {
    RiskyWords(Risk),
    Token,
    ChangesLanguage,
    NotKnownToRead,
}

impl std::fmt::Display for SkipReason {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::RiskyWords(risk) => risk.fmt(out),
            Self::Token => {
                out.write_str("its address holds a token, as one that changes data does")
            }
            Self::ChangesLanguage => out.write_str(languages::REASON),
            Self::NotKnownToRead => {
                out.write_str("it acts on a record, and is not known to only read")
            }
        }
    }
}

/// Judges each link of the page at `url`.
pub(crate) fn judge(links: &mut [Link], url: &Url, shapes: &Shapes) {
    let page = Page::of(links, url, shapes);
    let judgements: Vec<_> = (0..links.len()).map(|at| page.judge(at)).collect();
    for (link, judgement) in links.iter_mut().zip(judgements) {
        link.judgement = judgement;
    }
}

/// Whether a GET that a click on the page at `page` sends is about no record, or is known to read.
pub(crate) fn address_reads(url: &Url, page: &Url) -> bool {
    let (address, page) =
        (Address::of(url, &Shapes::default()), Address::of(page, &Shapes::default()));
    !(address.has_record_in_path() || address.has_id_field() || address.adds_a_record())
        || address.reads(&page, &BTreeSet::new())
}

/// A pattern for an address that fits those of other records too.
pub(crate) fn kind_of(url: &Url) -> String {
    Address::of(url, &Shapes::default()).pattern()
}

/// Whether a label says that its link shows something or opens a form.
pub(crate) fn label_reads(label: &str) -> bool {
    let words = plain_words(label);
    let is_a_noun = |word: &String| List::Pages.has(word) || is_plural(word);
    List::Reads.has(label)
        || List::Reads.begins(label)
        || (is_unspaced(label) && (List::Reads.is_in(label) || List::Pages.ends(label)))
        || (!words.is_empty() && words.iter().all(is_a_noun))
}

/// A page's links, and what can be told from comparing them.
struct Page<'a> {
    links: &'a [Link],
    /// The address of each link.
    addresses: Vec<Address>,
    /// The pattern of each address.
    patterns: Vec<String>,
    own: Address,
    /// The words in the addresses of the navigation, which name the site's kinds of record.
    sections: BTreeSet<String>,
    /// The records that the page is about or lists.
    records: BTreeSet<String>,
    /// The links that stand in the same place in each item of a list.
    by_place: BTreeMap<&'a str, Vec<usize>>,
    by_item: BTreeMap<&'a str, Vec<usize>>,
    by_label: BTreeMap<&'a str, Vec<usize>>,
    /// The links with ids whose addresses differ only in those.
    by_pattern: BTreeMap<String, Vec<usize>>,
}

impl<'a> Page<'a> {
    fn of(links: &'a [Link], url: &Url, shapes: &Shapes) -> Self {
        let own = Address::of(url, shapes);
        let addresses: Vec<_> = links.iter().map(|link| Address::of(&link.url, shapes)).collect();
        let mut page = Self {
            links,
            patterns: addresses.iter().map(Address::pattern).collect(),
            addresses,
            sections: BTreeSet::new(),
            records: own.records().map(str::to_owned).collect(),
            own,
            by_place: BTreeMap::new(),
            by_item: BTreeMap::new(),
            by_label: BTreeMap::new(),
            by_pattern: BTreeMap::new(),
        };
        for (at, (link, address)) in links.iter().zip(&page.addresses).enumerate() {
            page.by_label.entry(&link.text).or_default().push(at);
            if let Some(item) = &link.item {
                page.by_place.entry(&item.place).or_default().push(at);
                page.by_item.entry(&item.id).or_default().push(at);
                page.records.extend(address.records().map(str::to_owned));
            } else if link.region == Region::Nav && address.records().next().is_none() {
                page.sections.extend(address.sections());
            }
            if address.has_id() {
                page.by_pattern.entry(page.patterns[at].clone()).or_default().push(at);
            }
        }
        page
    }

    fn judge(&self, at: usize) -> Judgement {
        let link = &self.links[at];
        let address = self.with_names(at);
        let is_about_a_record = self.is_about_a_record(at, &address);
        let is_own = is_about_a_record && self.is_own(at, &address);
        // A record's title is not judged by its words, since a bug may be called "Cannot delete a tag".
        let is_a_title = is_own
            && address.ends_in_a_record()
            && address.reads(&self.own, &self.sections)
            && link.item.as_ref().is_some_and(|item| item.begins_with_link)
            && plain_words(&link.text).len() >= SHORTEST_TITLE;
        let is_data =
            is_a_title || (link.list.is_some() && link.text.chars().count() > LONGEST_COMMAND);
        let mut labels = link.hints.iter().chain([&link.text].into_iter().filter(|_| !is_data));
        let risk =
            labels.find_map(|label| risk_of_label(label, true)).or_else(|| risk_of_url(&link.url));
        let skip_reason = match risk {
            _ if languages::is_a_language_link(self.links, at) => Some(SkipReason::ChangesLanguage),
            Some(risk) => Some(SkipReason::RiskyWords(risk)),
            None if address.has_a_token_beyond(&self.own) => Some(SkipReason::Token),
            None if is_about_a_record && !is_own && !self.reads(at, &address) => {
                Some(SkipReason::NotKnownToRead)
            }
            None => None,
        };
        // The links of a list of sections differ in a name too, and are not of one kind.
        let kind =
            if is_own || !is_about_a_record { &self.addresses[at] } else { &address }.pattern();
        Judgement { kind, is_about_a_record, is_own, skip_reason, is_in_safe_requests: false }
    }

    /// A link's address, in which whatever its list shows to be a record's name is marked too.
    fn with_names(&self, at: usize) -> Address {
        let (link, mut address) = (&self.links[at], self.addresses[at].clone());
        self.twins(at).for_each(|other| address.mark_differences(&self.addresses[other]));
        let Some(item) = link.item.as_ref().filter(|_| self.twins(at).next().is_none()) else {
            return address;
        };
        // The items of a toolbar differ too, but in what they do to this page's record.
        if address.is_only_about(&self.own) || (address.has_id() && !item.begins_with_link) {
            return address;
        }
        let others = self.peers(at).filter(|other| self.links[*other].item_id() != link.item_id());
        let others: Vec<_> = others.collect();
        let is_alone = self.peers(at).count() == others.len() + 1;
        for other in
            others.into_iter().filter(|other| is_alone || self.links[*other].text == link.text)
        {
            address.mark_differences(&self.addresses[other]);
        }
        for neighbour in &self.by_item[item.id.as_str()] {
            address.mark_end_of(&self.addresses[*neighbour]);
        }
        link.row.iter().filter(|cell| **cell != link.text).for_each(|cell| address.mark_name(cell));
        address
    }

    /// The links with this one's label and an address that differs in one piece. They reveal a list of
    /// records that the markup does not show. A link in a known list, or to a known record, has none.
    fn twins(&self, at: usize) -> impl Iterator<Item = usize> {
        let link = &self.links[at];
        let may_have_twins = link.item.as_ref().is_none_or(|item| !item.has_more)
            && (link.region != Region::Nav || link.is_among_actions)
            && self.addresses[at].records().next().is_none()
            && !self.addresses[at].is_named(&link.text);
        let same_label = self.by_label.get(link.text.as_str()).filter(|_| may_have_twins);
        same_label.into_iter().flatten().copied().filter(move |other| {
            let twin = &self.links[*other];
            twin.region == link.region
                && twin.hints == link.hints
                && self.addresses[at].differs_in_one_piece(&self.addresses[*other])
        })
    }

    /// The links in the same place of each item of this one's list, with itself.
    fn peers(&self, at: usize) -> impl Iterator<Item = usize> {
        let place =
            self.links[at].item.as_ref().and_then(|item| self.by_place.get(item.place.as_str()));
        place.into_iter().flatten().copied()
    }

    fn is_about_a_record(&self, at: usize, address: &Address) -> bool {
        let link = &self.links[at];
        let has_twins = self.twins(at).next().is_some();
        let is_a_records_menu = link.is_among_actions
            && (link.item.is_some()
                || has_twins
                || address.records().any(|record| self.records.contains(record)));
        if address.is_a_section() || (link.region == Region::Nav && !is_a_records_menu) {
            return false;
        }
        // Elsewhere, a number or a name in the query is most likely a filter.
        let is_in_a_row = has_twins || link.item.as_ref().is_some_and(|item| item.has_more);
        address.has_record_in_path()
            || address.has_id_field()
            || address
                .records()
                .any(|record| is_in_a_row || self.own.records().any(|own| own == record))
    }

    /// Whether the links of its kind have the same few labels for many records, as commands do.
    fn has_a_common_label(&self, at: usize) -> bool {
        let (link, address) = (&self.links[at], &self.addresses[at]);
        if let Some(same) = self.by_pattern.get(&self.patterns[at]).filter(|_| address.has_id()) {
            let same = || same.iter().map(|at| &self.links[*at]).filter(|link| !link.is_an_icon);
            let (labels, urls): (BTreeSet<_>, BTreeSet<_>) =
                same().map(|link| (&link.text, &link.url)).unzip();
            // Among many records, two may have one name.
            let may_be_namesakes = labels.len() > 3 && address.ends_in_a_record();
            let is_shared = same().any(|other| other.text == link.text && other.url != link.url);
            return labels.len() * 4 < urls.len() * 3 || (is_shared && !may_be_namesakes);
        }
        let peers = || self.peers(at).map(|at| &self.links[at]);
        let items: BTreeSet<_> = peers().map(Link::item_id).collect();
        let urls: BTreeSet<_> =
            peers().filter(|peer| peer.text == link.text).map(|peer| &peer.url).collect();
        (urls.len() > 1 && urls.len() * 2 > items.len()) || self.twins(at).next().is_some()
    }

    /// Whether a link that is in no row has the id of an earlier one to a known kind of record, as
    /// `/tick/7` has after `/todos/7`.
    fn is_beside_its_record(&self, at: usize) -> bool {
        let address = &self.addresses[at];
        self.links[at].item.as_ref().is_none_or(|item| !item.has_more)
            && address.has_id()
            && (0..at).any(|other| {
                self.patterns[other] != self.patterns[at]
                    && address.is_only_about(&self.addresses[other])
                    && self.addresses[other].reads(&self.own, &self.sections)
            })
    }

    /// Whether a link's label is the name of the record that it leads to.
    fn is_own(&self, at: usize, address: &Address) -> bool {
        let link = &self.links[at];
        if link.is_an_icon || List::States.has(&link.text) || self.has_a_common_label(at) {
            return false;
        }
        if address.is_named(&link.text) {
            return true;
        }
        // A short number is more likely a count of votes than an order's number.
        let is_a_name = link.text.contains(char::is_alphabetic) || link.text.len() > 4;
        if !is_a_name || self.is_beside_its_record(at) || address.is_only_about(&self.own) {
            return false;
        }
        let is_a_long_name = address.ends_in_a_record()
            && address.ends_in_parts_of(&link.text)
            && link.item.as_ref().is_none_or(|item| item.begins_with_link);
        let spells_a_command = address.has_unknown_word_of(&link.text) && !is_a_long_name;
        let Some(item) = &link.item else {
            return address.ends_in_a_record() && !spells_a_command || address.ends_in_a_title();
        };
        let has_peers = self.peers(at).any(|other| {
            self.links[other].item_id() != link.item_id()
                && self.links[other].url != link.url
                && (!address.has_id() || self.patterns[other] == self.patterns[at])
        });
        match address.ends_in_a_record() {
            true if item.begins_with_link => !spells_a_command || link.text.contains(' '),
            true => has_peers && !spells_a_command,
            false => {
                item.begins_with_link
                    && item.has_more
                    && (!spells_a_command || link.text.contains(' '))
            }
        }
    }

    /// Whether a link that is about a record is known to read, by its label, its icon or its address.
    fn reads(&self, at: usize, address: &Address) -> bool {
        let link = &self.links[at];
        // "Add" may fill a cart, and "Change to won" or "Import" may act at once.
        let is_a_setter = |label: &str| {
            List::Setters.begins(label)
                && !List::Setters.has(label)
                && !List::EditLabels.matches(label)
        };
        let may_act = |label: &str| {
            let opens_a_form = address.names_a_form(is_a_setter(label));
            (List::Creates.begins(label) || List::FormCommands.begins(label) || is_a_setter(label))
                && address.has_id()
                && !opens_a_form
        };
        if may_act(&link.text) && !address.ends_in_a_record() && !address.is_at_or_above(&self.own)
        {
            return false;
        }
        let says_so = |label: &String| {
            let ends_so = List::Reads.ends(label) && !address.has_unknown_word_of(label);
            (label_reads(label) || ends_so) && !may_act(label)
        };
        // `/tick/todos/7` ends like a record's address. The "Slack" of `/hooks/slack/new` is no verb.
        let spells_a_command = address.has_unknown_word_of(&link.text)
            && !link.text.contains('/')
            && !address.ends_in_a_reading_verb();
        let is_a_command = self.has_a_common_label(at) || List::States.has(&link.text);
        says_so(&link.text)
            || (link.is_an_icon && (link.has_reading_icon || link.hints.iter().any(says_so)))
            || address.is_at_or_above(&self.own)
            || (address.reads(&self.own, &self.sections) && !spells_a_command)
            || (!is_a_command && address.is_in_a_known_part(link.item.is_some()))
    }
}
