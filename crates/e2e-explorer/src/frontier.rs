//! Decides which links to open next, so that every template is seen and no URL space is endless.

use std::collections::{BTreeMap, BTreeSet};

use url::Url;

use crate::crawl::Visit;
use crate::likeness::Outline;
use crate::shape::{Part, Shape, Shapes, decoded, general_parts, is_section_word, parts_of};
use crate::survey::{Link, Region};
use crate::tab::Place;

/// How many query variants of one path are tried, outside and inside the navigation.
const VARIANTS: (usize, usize) = (8, 40);
/// A list of more names than this is sampled, and not opened in full.
const SMALL_FAMILY: usize = 6;
/// Records that share this many sub-pages are of one kind, however different their own pages look.
const SHARED_CHILDREN: usize = 5;

/// A page that may be worth opening.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) place: Place,
    pub(crate) depth: usize,
    /// The visit on which it was found.
    pub(crate) parent: Option<usize>,
    pub(crate) region: Region,
    pub(crate) words: String,
    /// How to get there by clicking and what that showed, in case the address does not work alone.
    pub(crate) by_clicking: Option<(Place, Outline)>,
}

/// Links of one list that differ in a name. They are records if their pages turn out alike.
#[derive(Debug)]
struct Family {
    /// Where the name begins among a URL's parts.
    start: usize,
    /// The parts up to and including each name.
    members: Vec<Vec<String>>,
    samples: Vec<Url>,
}

/// How often changing a query field gave the same template, and how often another.
#[derive(Debug, Clone, Copy, Default)]
struct Trials {
    same: usize,
    different: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Frontier {
    pub(crate) shapes: Shapes,
    waiting: Vec<Candidate>,
    opened: Vec<Place>,
    undecided: Vec<Family>,
    considered: BTreeSet<Vec<Vec<String>>>,
    trials: BTreeMap<(Vec<Part>, String), Trials>,
    /// Every address that was ever linked to, by which the liveliest of several records is known.
    linked: BTreeSet<Url>,
    in_navigation: BTreeSet<Vec<String>>,
}

fn quota(region: Region) -> usize {
    match region {
        Region::Nav => 96,
        Region::Content => 24,
        Region::Table => 4,
        Region::Other => 12,
    }
}

impl Frontier {
    pub(crate) fn push(&mut self, candidate: Candidate) {
        if !self.opened.contains(&candidate.place)
            && self.waiting.iter().all(|known| known.place != candidate.place)
        {
            self.waiting.push(candidate);
        }
    }

    /// Notes the address that a page turned out to have, so that it is not opened again.
    pub(crate) fn mark_opened(&mut self, url: &Url) {
        let place = Place { url: url.clone(), steps: Vec::new() };
        if !self.opened.contains(&place) {
            self.opened.push(place);
        }
    }

    /// Queues a page's new links, up to each region's quota of new shapes.
    pub(crate) fn offer(&mut self, links: &[Link], parent: usize, depth: usize) {
        self.linked.extend(links.iter().map(|link| link.url.clone()));
        self.in_navigation.extend(
            links
                .iter()
                .filter(|link| link.region == Region::Nav)
                .map(|link| general_parts(&link.url)),
        );
        let mut lists: BTreeMap<&str, Vec<&Link>> = BTreeMap::new();
        for link in links {
            link.list.iter().for_each(|list| lists.entry(list).or_default().push(link));
        }
        let mut lists: Vec<_> = lists.into_values().collect();
        // A list's key is made of handles, which depend on timing; its place on the page does not.
        lists.sort_by_key(|list| links.iter().position(|link| std::ptr::eq(link, list[0])));
        lists.iter().for_each(|list| self.consider_family(list));

        let known: BTreeSet<_> = self
            .waiting
            .iter()
            .map(|each| &each.place)
            .chain(&self.opened)
            .map(|place| self.shapes.of(&place.url))
            .collect();
        let mut by_shape: Vec<(Shape, Vec<&Link>)> = Vec::new();
        for link in links {
            let shape = self.shapes.of(&link.url);
            match by_shape.iter_mut().find(|(own, _)| *own == shape) {
                Some((_, same)) => same.push(link),
                None => by_shape.push((shape, vec![link])),
            }
        }
        by_shape.sort_by_key(|(shape, _)| shape.fields.len());
        let mut taken: BTreeMap<Region, usize> = BTreeMap::new();
        for (shape, same) in by_shape {
            let region = same.iter().map(|link| link.region).min().unwrap_or(Region::Other);
            let is_sample =
                self.undecided.iter().any(|family| family.samples.contains(&same[0].url));
            let count = taken.entry(region).or_default();
            if self.chooses_only_data(&shape) || (*count >= quota(region) && !is_sample) {
                continue;
            }
            *count += usize::from(!known.contains(&shape));
            // The first and the last of a list differ most.
            for link in [same.first(), same.last()].into_iter().flatten() {
                let place = Place { url: link.url.clone(), steps: Vec::new() };
                self.push(Candidate {
                    place,
                    depth,
                    parent: Some(parent),
                    region,
                    words: link.text.clone(),
                    by_clicking: None,
                });
            }
        }
    }

    fn consider_family(&mut self, list: &[&Link]) {
        let mut all: Vec<(Vec<String>, &Link)> = Vec::new();
        for link in list.iter().filter(|link| link.region != Region::Nav) {
            let parts = general_parts(&link.url);
            if all.iter().all(|(known, _)| *known != parts) {
                all.push((parts, link));
            }
        }
        // In a table, a link that is called what its address ends in is a record's.
        let self_named =
            |link: &Link| parts_of(&link.url).last().is_some_and(|last| decoded(last) == link.text);
        if list.iter().filter(|link| link.under_header && self_named(link)).count() * 2 > list.len()
        {
            let names: Vec<_> = all
                .iter()
                .filter(|(parts, link)| self_named(link) && parts.len() > 1)
                .map(|(parts, _)| parts.clone())
                .collect();
            let one_root = names.iter().all(|name| name[0] == names[0][0]);
            if one_root
                && names.iter().any(|name| name.last().is_some_and(|last| last != crate::shape::ID))
            {
                let start = names
                    .iter()
                    .map(|name| common_start(name, &names[0]).min(name.len() - 1))
                    .min()
                    .unwrap_or_default();
                let open = names.iter().all(|name| name.len() == start + 1);
                return self.shapes.add_family(&names, start, open);
            }
        }
        all.retain(|(parts, _)| {
            !self.in_navigation.contains(parts)
                && parts.last().is_some_and(|last| !is_section_word(last) || parts.len() > 2)
        });
        let Some((first, _)) = all.first().filter(|_| all.len() > 1) else { return };
        let start = all
            .iter()
            .map(|(parts, _)| common_start(parts, first).min(parts.len() - 1))
            .min()
            .unwrap_or_default();
        let shared_end = |parts: &Vec<String>| {
            parts[start + 1..]
                .iter()
                .rev()
                .zip(first[start + 1..].iter().rev())
                .take_while(|(one, other)| one == other)
                .count()
        };
        let suffix = all.iter().map(|(parts, _)| shared_end(parts)).min().unwrap_or_default();
        let members: Vec<_> =
            all.iter().map(|(parts, _)| parts[..parts.len() - suffix].to_vec()).collect();
        let rich = all.iter().all(|(_, link)| link.rich);
        let shapes: BTreeSet<_> =
            all.iter().map(|(_, link)| self.shapes.of(&link.url).parts).collect();
        let short = members.iter().all(|member| {
            member.len() <= start + 2 && !member[start..].iter().any(|part| is_section_word(part))
        });
        if shapes.len() > 1
            && short
            && (rich || (start > 0 && all.len() >= SMALL_FAMILY))
            && self.considered.insert(members.clone())
        {
            let picks = if all.len() > SMALL_FAMILY {
                vec![0, 1, all.len() - 1]
            } else {
                (0..all.len()).collect()
            };
            let samples = picks.into_iter().map(|at| all[at].1.url.clone()).collect();
            self.undecided.push(Family { start, members, samples });
        }
    }

    /// Decides the families whose samples have all been opened.
    pub(crate) fn decide_families(&mut self, visits: &[Visit]) {
        let pending = |family: &Family| {
            self.waiting.iter().any(|each| family.samples.contains(&each.place.url))
        };
        let (undecided, ready): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.undecided).into_iter().partition(pending);
        self.undecided = undecided;
        for family in ready {
            let sampled = family.samples.iter().filter_map(|url| {
                let visit = visits
                    .iter()
                    .find(|visit| visit.place.url == *url && visit.place.steps.is_empty())?;
                let member = family
                    .members
                    .iter()
                    .filter(|member| general_parts(url).starts_with(member))
                    .max_by_key(|member| member.len())?;
                let below = visit.sight.survey.links.iter().filter_map(|link| {
                    Some(general_parts(&link.url).strip_prefix(&member[..])?.to_vec())
                });
                Some((member, visit, below.collect::<BTreeSet<_>>()))
            });
            let sampled: Vec<_> = sampled.collect();
            let mut kinds: Vec<Vec<usize>> = Vec::new();
            for (at, (_, visit, children)) in sampled.iter().enumerate() {
                let alike = |other: &usize| {
                    let (_, other, its_children) = &sampled[*other];
                    let self_named = |visit: &Visit| {
                        parts_of(&visit.place.url)
                            .last()
                            .is_some_and(|last| decoded(last) == visit.words)
                    };
                    visit.outline.is_built_like(&other.outline)
                        || (self_named(visit)
                            && self_named(other)
                            && visit.outline.resembles(&other.outline))
                        || children.intersection(its_children).count() > SHARED_CHILDREN
                };
                match kinds.iter_mut().find(|kind| kind.iter().any(alike)) {
                    Some(kind) => kind.push(at),
                    None => kinds.push(vec![at]),
                }
            }
            for kind in kinds.iter().filter(|kind| kind.len() > 1) {
                let others: Vec<_> = (0..sampled.len())
                    .filter(|at| !kind.contains(at))
                    .map(|at| sampled[at].0)
                    .collect();
                let most = kind.len() * 2 > sampled.len();
                let belongs = |member: &&Vec<String>| {
                    !others.contains(member)
                        && (most || sampled.iter().any(|(own, ..)| own == member))
                };
                let members: Vec<_> = family.members.iter().filter(belongs).cloned().collect();
                self.shapes.add_family(
                    &members,
                    family.start,
                    others.is_empty() && family.members.len() > SMALL_FAMILY,
                );
            }
        }
    }

    /// Notes whether a page that differs from another only in these query fields had another template.
    pub(crate) fn note_trial(&mut self, shape: &Shape, other: &Shape, different: bool) {
        for name in shape
            .fields
            .iter()
            .filter(|(name, value)| other.fields.get(*name) != Some(value))
            .map(|(name, _)| name)
        {
            let trials = self.trials.entry((shape.parts.clone(), name.clone())).or_default();
            *if different { &mut trials.different } else { &mut trials.same } += 1;
        }
    }

    fn is_data_field(&self, parts: &[Part], name: &str) -> bool {
        let here = self.trials.get(&(parts.to_vec(), name.to_owned())).copied().unwrap_or_default();
        let everywhere =
            self.trials.iter().filter(|((_, own), _)| own == name).map(|(_, trials)| trials);
        let (same, different) =
            everywhere.fold((0, 0), |sum, trials| (sum.0 + trials.same, sum.1 + trials.different));
        here.same >= 2 + here.different * 2 || (same >= 3 && different == 0)
    }

    /// Whether a shape differs from one that was opened only in fields that are known to choose data.
    fn chooses_only_data(&self, shape: &Shape) -> bool {
        let telling = |shape: &Shape| {
            let fields =
                shape.fields.iter().filter(|(name, _)| !self.is_data_field(&shape.parts, name));
            fields.map(|(name, value)| (name.clone(), value.clone())).collect::<Vec<_>>()
        };
        let own = telling(shape);
        own.len() < shape.fields.len()
            && self
                .opened
                .iter()
                .map(|place| self.shapes.of(&place.url))
                .any(|other| other.parts == shape.parts && telling(&other) == own)
    }

    /// The pages to open together next: of the shallowest ones, those whose worth does not hang on another's result.
    pub(crate) fn next_wave(&mut self) -> Vec<Candidate> {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_by_cached_key(|each| {
            let shape = self.shapes.of(&each.place.url);
            (each.depth, shape.fields.len(), std::cmp::Reverse(self.liveliness(&each.place.url)))
        });
        let mut opened: Vec<_> = self
            .opened
            .iter()
            .filter(|place| place.steps.is_empty())
            .map(|place| self.shapes.of(&place.url))
            .collect();
        let earlier = opened.len();
        let mut wave: Vec<Candidate> = Vec::new();
        for candidate in waiting {
            let shape = self.shapes.of(&candidate.place.url);
            let is_sample =
                self.undecided.iter().any(|family| family.samples.contains(&candidate.place.url));
            let too_deep = wave.first().is_some_and(|first| candidate.depth > first.depth);
            match self.verdict(&candidate, &shape, &opened[..earlier], &opened[earlier..]) {
                _ if self.opened.contains(&candidate.place) => {}
                Verdict::Drop if !is_sample => {}
                Verdict::Wait if !is_sample => self.waiting.push(candidate),
                _ if too_deep => self.waiting.push(candidate),
                _ => {
                    opened.extend(candidate.place.steps.is_empty().then_some(shape));
                    self.opened.push(candidate.place.clone());
                    wave.push(candidate);
                }
            }
        }
        if wave.is_empty() && !self.undecided.is_empty() {
            self.undecided.clear();
            return self.next_wave();
        }
        wave
    }

    fn verdict(
        &self,
        candidate: &Candidate,
        shape: &Shape,
        earlier: &[Shape],
        in_wave: &[Shape],
    ) -> Verdict {
        if !candidate.place.steps.is_empty() {
            return Verdict::Open;
        }
        let parts = general_parts(&candidate.place.url);
        let repeats = parts.iter().any(|part| {
            part != crate::shape::ID && parts.iter().filter(|other| *other == part).count() > 2
        });
        // What lies below a named record is opened for one such record only.
        let samples = match shape.parts.last() {
            _ if !shape.is_record() => 1,
            Some(Part::Word(_)) if !shape.parts.contains(&Part::Id) => 1,
            _ => 2,
        };
        let same_path = |shapes: &'_ [Shape]| {
            shapes.iter().filter(|other| other.parts == shape.parts).cloned().collect::<Vec<_>>()
        };
        let (earlier_here, in_wave_here) = (same_path(earlier), same_path(in_wave));
        let limit = if candidate.region == Region::Nav { VARIANTS.1 } else { VARIANTS.0 };
        let tried = earlier_here.len() + in_wave_here.len();
        let seen = earlier_here.iter().chain(&in_wave_here).filter(|other| *other == shape).count();
        let is_variant = !shape.fields.is_empty()
            && earlier_here.iter().chain(&in_wave_here).any(|other| other != shape);
        if repeats || seen >= if is_variant && !self.chose_a_template(shape) { 1 } else { samples }
        {
            return Verdict::Drop;
        }
        if self
            .undecided
            .iter()
            .any(|family| family.members.iter().any(|member| parts.starts_with(member)))
        {
            return Verdict::Wait;
        }
        if !is_variant {
            return Verdict::Open;
        }
        // Facets combine without end, so a variant may change only a field or two of one that was opened.
        let changes = |other: &Shape| {
            shape
                .fields
                .iter()
                .filter(|(name, value)| other.fields.get(*name) != Some(value))
                .count()
        };
        let combines = shape.fields.len() > 1
            && earlier_here.iter().any(|other| {
                !other.fields.is_empty()
                    && other.fields.len() < shape.fields.len()
                    && changes(other) == shape.fields.len() - other.fields.len()
            });
        if tried >= limit
            || self.chooses_only_data(shape)
            || (combines && candidate.region != Region::Nav && !shape.is_record())
        {
            return Verdict::Drop;
        }
        let on_trial =
            in_wave_here.iter().filter(|other| other.fields.keys().eq(shape.fields.keys())).count();
        let allowed = if self.chose_a_template(shape) { 8 } else { 2 };
        if earlier_here.is_empty() || on_trial >= allowed || in_wave_here.len() >= 8 {
            Verdict::Wait
        } else {
            Verdict::Open
        }
    }

    fn chose_a_template(&self, shape: &Shape) -> bool {
        shape.fields.keys().any(|name| {
            self.trials
                .get(&(shape.parts.clone(), name.clone()))
                .is_some_and(|trials| trials.different > trials.same)
        })
    }

    /// How many known addresses lie below the first named record in a URL.
    pub(crate) fn liveliness(&self, url: &Url) -> usize {
        let labelled = self.shapes.labelled(url);
        let Some(first) = labelled.iter().position(|(_, part)| matches!(part, Part::Name(_)))
        else {
            return 0;
        };
        let length = first
            + labelled[first..].iter().take_while(|(_, part)| *part == labelled[first].1).count();
        let record: Vec<_> = labelled[..length].iter().map(|(written, _)| *written).collect();
        self.linked
            .iter()
            .filter(|other| {
                other.as_str().contains(record[length - 1]) && parts_of(other).starts_with(&record)
            })
            .count()
    }

    /// One address for each shape that was found and never opened.
    pub(crate) fn leftovers(&self) -> Vec<Url> {
        let mut seen: BTreeSet<_> =
            self.opened.iter().map(|place| self.shapes.of(&place.url).parts).collect();
        self.waiting
            .iter()
            .map(|each| &each.place.url)
            .filter(|url| seen.insert(self.shapes.of(url).parts))
            .cloned()
            .collect()
    }

    /// Takes back a page that there was no time or room for.
    pub(crate) fn put_back(&mut self, candidate: Candidate) {
        self.opened.retain(|place| *place != candidate.place);
        self.waiting.push(candidate);
    }
}

enum Verdict {
    Open,
    Wait,
    Drop,
}

fn common_start(one: &[String], other: &[String]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}
