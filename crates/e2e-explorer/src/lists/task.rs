//! What is to be tried on a list, and how a first look at its controls decides that.

use std::collections::BTreeSet;
use std::fmt;

use e2e_config::Target;
use e2e_guard::{Risk, risk_of_url};
use e2e_vocabulary::List as Words;
use url::Url;

use super::columns::Columns;
use super::controls::{Control, ControlKind};
use super::panels::Panel;
use super::trial::{Trial, Tried};
use crate::crawl::Crawl;

/// One task on one list.
#[derive(Debug, Clone)]
pub(crate) struct ListJob {
    /// What finds the list's records, and nothing else.
    pub(super) rows: Target,
    /// The links that the crawl found harmless on this page.
    pub(super) followed: Vec<Url>,
    pub(super) task: Task,
}

/// What a person does with a list. The most important comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    Columns,
    Search,
    View,
    Filter,
    Sort,
    Paging,
    Export,
    SiteSearch,
}

/// A control to try. Its target is literal.
#[derive(Debug, Clone)]
pub(super) enum Task {
    /// Finds the other tasks, and tests the columns.
    Look,
    /// A text field that searches one column or, with none, any.
    Search {
        field: Target,
        column: Option<String>,
        /// Whether only a button such as "Apply" suggests that it searches.
        is_untrusted: bool,
    },
    /// A select box, or a group of links or tabs, that offers a column's values.
    Filter {
        column: String,
    },
    Panel(Panel),
    /// A column's header.
    Sort {
        column: String,
    },
    /// A button or a select box that offers orders.
    SortMenu {
        opener: Target,
        is_a_select_box: bool,
        /// How many columns earlier tasks have tried in it.
        used: usize,
    },
    Turn {
        control: Target,
    },
    Open {
        control: Target,
        nth: usize,
        is_a_link: bool,
        is_untrusted: bool,
    },
    Export {
        control: Target,
        is_untrusted: bool,
        /// Whether it is a menu of actions, which may have no export.
        is_a_menu: bool,
    },
    /// The search field of the whole site.
    SiteSearch {
        field: Target,
    },
}

impl Operation {
    /// Those that the notes of an exploration report on, each with its name and the reason if no control was found.
    pub(super) const REPORTED: [(Self, &str, &str); 6] = [
        (Self::Search, "search", "no search field was found"),
        (Self::View, "view", "its rows have no link or button that is known to open a record"),
        (Self::Filter, "filter", "no filter was found for a column whose rows differ"),
        (Self::Sort, "sort", "no way was found to sort by a name, a number or a date"),
        (Self::Paging, "paging", "it has no second page"),
        (Self::Export, "export", "no export was found"),
    ];

    pub(super) fn most_tests(self) -> usize {
        match self {
            Self::Search | Self::Filter | Self::Sort => 5,
            _ => 1,
        }
    }
}

impl Task {
    pub(super) fn operation(&self) -> Operation {
        match self {
            Self::Look => Operation::Columns,
            Self::Search { .. } => Operation::Search,
            Self::Filter { .. } => Operation::Filter,
            Self::Panel(panel) => panel.operation,
            Self::Sort { .. } | Self::SortMenu { .. } => Operation::Sort,
            Self::Turn { .. } => Operation::Paging,
            Self::Open { .. } => Operation::View,
            Self::Export { .. } => Operation::Export,
            Self::SiteSearch { .. } => Operation::SiteSearch,
        }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Look => out.write_str("reading its columns"),
            Self::Search { field, .. } => write!(out, "searching with {field}"),
            Self::Filter { column } => write!(out, "filtering by \"{column}\""),
            Self::Panel(Panel { opener, operation: Operation::Search, .. }) => {
                write!(out, "searching through {opener}")
            }
            Self::Panel(Panel { opener, .. }) => write!(out, "filtering through {opener}"),
            Self::Sort { column } => write!(out, "sorting by \"{column}\""),
            Self::SortMenu { opener, .. } => write!(out, "sorting through {opener}"),
            Self::Turn { control } => write!(out, "paging with {control}"),
            Self::Open { control, .. } => write!(out, "opening a record by {control}"),
            Self::Export { control, .. } => write!(out, "exporting with {control}"),
            Self::SiteSearch { field } => write!(out, "searching the site with {field}"),
        }
    }
}

impl ListJob {
    /// The first task on the list of a visit.
    pub(super) fn first_look(crawl: &Crawl, visit: usize) -> Option<Self> {
        let survey = &crawl.visits[visit].snapshot.survey;
        let rows = survey.listing.as_ref()?.rows.clone();
        let own_edges = crawl.edges.iter().filter(|edge| edge.from == visit);
        Some(Self {
            rows,
            followed: own_edges.filter(|it| it.link.is_some()).map(|it| it.to.clone()).collect(),
            task: Task::Look,
        })
    }

    /// Whether its control has no words that say what it does, so that its GETs must be known to read.
    pub(crate) fn is_untrusted(&self) -> bool {
        matches!(
            self.task,
            Task::Search { is_untrusted: true, .. }
                | Task::Open { is_untrusted: true, .. }
                | Task::Export { is_untrusted: true, .. }
        )
    }

    /// Whether messages on sockets are held back, which no guard can judge. Only the plainest controls may send any.
    pub(super) fn holds_messages(&self) -> bool {
        !matches!(
            self.task,
            Task::Search { is_untrusted: false, .. }
                | Task::Sort { .. }
                | Task::Turn { .. }
                | Task::Open { is_a_link: true, .. }
        )
    }

    /// Whether it may send an export's POST, which no other task may.
    pub(crate) fn exports(&self) -> bool {
        matches!(self.task, Task::Export { .. })
    }
}

impl Trial<'_> {
    /// The tasks that the page's controls suggest, the most promising of each operation first.
    pub(super) async fn plan(&mut self) -> Tried<Vec<Task>> {
        let controls = self.controls().await?;
        let list = self.before.clone();
        let columns = Columns::of(&list);
        let mut tasks = self.ways_to_a_record().await?;

        let mut fields: Vec<_> =
            controls.iter().filter(|it| it.kind == ControlKind::Text).collect();
        fields.sort_by_key(|it| (it.in_chrome, !it.is_search && columns.named_by(it).is_none()));
        for field in fields.into_iter().filter(|field| field.dialog.is_none()) {
            let column = columns.named_by(field).map(str::to_owned);
            let is_worth_it = column.as_ref().is_none_or(|name| columns.can_be_searched(name));
            // A form that is always open has such fields too, but no button to search with.
            let is_untrusted = !field.is_search && field.column.is_none();
            let searches = !is_untrusted || self.apply_button(field).await.is_some();
            if is_worth_it
                && searches
                && let Ok(field) = self.target_of(field).await
            {
                tasks.push(Task::Search { field, column, is_untrusted });
            }
        }
        let sorters = controls.iter().filter(|it| it.kind == ControlKind::Sorter);
        let sortable: Vec<_> = sorters.filter(|it| self.stays_on_the_page(it)).collect();
        let has_a_sorter =
            |name: &&str| sortable.iter().any(|it| it.column.as_deref() == Some(name));
        let to_sort = columns.to_sort(has_a_sorter);
        tasks.extend(to_sort.into_iter().map(|name| Task::Sort { column: name.to_owned() }));

        let mut pagers: Vec<_> = controls.iter().filter(|it| it.paging.is_some()).collect();
        pagers.sort_by_key(|pager| pager.paging);
        pagers.dedup_by_key(|pager| pager.paging);
        for pager in pagers {
            tasks.extend(self.target_of(pager).await.map(|control| Task::Turn { control }));
        }
        let offered = columns.to_filter().into_iter();
        let offered = offered.filter(|name| self.can_filter(name, &controls));
        tasks.extend(offered.map(|name| Task::Filter { column: name.to_owned() }));
        self.plan_openers(&controls, &columns, &mut tasks).await;
        // A table of settings is in no site's search.
        if tasks.iter().any(|task| task.operation() != Operation::View) {
            tasks.extend(self.site_search_field().await.map(|field| Task::SiteSearch { field }));
        }
        Ok(tasks)
    }

    /// Adds the tasks that begin with a button or a select box whose words say what it is for.
    async fn plan_openers(
        &self,
        controls: &[Control],
        columns: &Columns<'_>,
        tasks: &mut Vec<Task>,
    ) {
        let has = |tasks: &[Task], wanted| tasks.iter().any(|task| task.operation() == wanted);
        let (has_search, has_sorter) = (has(tasks, Operation::Search), has(tasks, Operation::Sort));
        let (mut exports, mut headers) = (Vec::new(), BTreeSet::new());
        // Beside a select box that adds a filter, a button may only fold the filters away.
        let mut controls = Vec::from_iter(controls);
        controls.sort_by_key(|it| it.kind != ControlKind::Choice);
        for control in controls.iter().filter(|it| it.dialog.is_none()) {
            let is_a_select_box = control.kind == ControlKind::Choice;
            let is_a_button = matches!(control.kind, ControlKind::Button | ControlKind::Link);
            let is = |list: Words, icons: &[&str]| {
                (is_a_button || is_a_select_box)
                    && (control.says(list) || icons.contains(&control.icon.as_str()))
            };
            // The icon of a download also stands for fetching data from elsewhere.
            let is_for_a_file = |link| {
                control.says(Words::ExportLabels) || risk_of_url(link) == Some(Risk::Downloads)
            };
            let exports_it = is_a_button
                && is(Words::ExportLabels, &["download", "export"])
                && control.link.as_ref().is_none_or(is_for_a_file);
            let sorts = !has_sorter && control.column.is_none() && is(Words::SortLabels, &["sort"]);
            let tags = columns.to_filter().into_iter().find(|it| Words::TagLabels.matches(it));
            let tags = tags
                .filter(|_| control.kind == ControlKind::Button && control.says(Words::TagLabels));
            let filters = tags.is_some() || is(Words::FilterOpeners, &["filter", "funnel"]);
            let searches =
                !has_search && !control.submits && is(Words::SearchLabels, &["search", "magnif"]);
            let is_usable =
                exports_it || ((sorts || filters || searches) && self.stays_on_the_page(control));
            if !is_usable {
                continue;
            }
            // A header's icon may be several elements, one inside the other.
            if control.column.as_ref().is_some_and(|column| !headers.insert(column)) {
                continue;
            }
            let Ok(opener) = self.target_of(control).await else { continue };
            if exports_it {
                let task = Task::Export {
                    control: opener,
                    is_untrusted: !control.says(Words::ExportLabels),
                    is_a_menu: false,
                };
                exports.push((!control.says(Words::ExportFormats), task));
            } else if sorts {
                tasks.push(Task::SortMenu { opener, is_a_select_box, used: 0 });
            } else {
                let column = control.column.clone().or(tags.map(str::to_owned));
                let to_filter = columns.to_filter();
                let can_filter = column
                    .as_ref()
                    .map_or(!to_filter.is_empty(), |it| to_filter.contains(&it.as_str()));
                let can_search =
                    column.as_ref().is_none_or(|it| columns.can_be_searched(it) && !can_filter);
                // A panel that is called "Search" may have choices too.
                let may_filter = filters || (column.is_none() && !control.labels.is_empty());
                let wanted = [
                    (Operation::Search, can_search),
                    (Operation::Filter, can_filter && may_filter),
                ];
                tasks.extend(wanted.into_iter().filter(|(_, can)| *can).map(|(operation, _)| {
                    Task::Panel(Panel {
                        used: Vec::new(),
                        opener: opener.clone(),
                        is_a_select_box,
                        column: column.clone(),
                        operation,
                    })
                }));
            }
        }
        exports.sort_by_key(|(names_no_format, _)| *names_no_format);
        tasks.extend(exports.into_iter().take(2).map(|(_, task)| task));
        let is_a_menu =
            |it: &&Control| it.kind == ControlKind::Button && it.says(Words::MoreLabels);
        if let Some(menu) =
            controls.into_iter().find(is_a_menu).filter(|_| !has(tasks, Operation::Export))
            && let Ok(control) = self.target_of(menu).await
        {
            tasks.push(Task::Export { control, is_untrusted: false, is_a_menu: true });
        }
    }
}
