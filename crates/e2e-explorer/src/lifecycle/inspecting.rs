//! Finds out, without writing, whether a list's records can be made, found again and removed.

use std::collections::BTreeSet;

use e2e_config::{Step, Target};
use e2e_vocabulary::List;

use super::finding::MOST_PAGES;
use super::flow::Flow;
use super::flow_tab::{Access, FlowResult};
use super::kind::{Kind, check_fields};
use super::values::holds_a_marker;
use super::view::{Control, FieldKind, Form, FormField, Purpose, View};

/// What tells one form for a new record from the others.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature {
    name: String,
    labels: BTreeSet<String>,
}

impl Signature {
    /// On the page of a parent, a form lacks the field that chooses it, and may have a few that depend on it.
    fn is_like(&self, other: &Self) -> bool {
        let only_in = |one: &Self, other: &Self| one.labels.difference(&other.labels).count();
        let (own, others) = (only_in(self, other), only_in(other, self));
        let has_its_fields = own.min(others) <= 1 && own + others <= (self.labels.len() / 3).max(1);
        let is_below = |long: &str, short: &str| {
            short.matches('/').count() > 1 && !short.ends_with('/') && long.ends_with(short)
        };
        let (one, another) = (&self.name, &other.name);
        (one == another || is_below(one, another) || is_below(another, one)) && has_its_fields
    }
}

impl Flow<'_> {
    /// Reads the list and its form. Returns the form, unless the page makes no records, or makes
    /// them with one of the `known` forms. The error is why they are left alone.
    pub(super) async fn inspect(
        &mut self,
        known: &BTreeSet<Signature>,
    ) -> FlowResult<Option<Form>> {
        let (tab, kind) = (&mut self.tab, &mut self.kind);
        tab.open(&kind.list).await?;
        let list = tab.view_of(None).await?;
        (kind.columns, kind.title) = (list.columns.clone(), list.title.clone());
        // On the page of a new record, "New" makes an option for one of its fields.
        let is_a_form = list.columns.is_empty() && list.form_to_save().is_some_and(Form::adds);
        let opener = kind.opener_among(&list).filter(|_| !is_a_form || list.rows.len() > 1);
        match (opener, kind.form_beside(&list)) {
            (Some(opener), _) if opener.target.is_none() && list.columns.is_empty() => {
                return Ok(None);
            }
            (Some(opener), _) => {
                let target = opener.target.clone();
                kind.opener = Some(target.ok_or("its \"New\" cannot be told from its neighbours")?);
                kind.opener_words.clone_from(&opener.words);
            }
            (None, Some(form)) => kind.opener_words = form.save_words(),
            (None, None) => return Ok(None),
        }
        kind.check_words(opener.and_then(|it| it.link.as_ref()).map_or("", |link| link.path()))?;

        let Some(form) = self.open_new_form().await? else {
            // On a page that is a form itself, such a control adds a line to it.
            let is_a_list = !list.columns.is_empty() && list.form_to_save().is_none();
            let why =
                format!("\"{}\" opens no form with a button to save it", self.kind.opener_words);
            return if is_a_list { Err(why) } else { Ok(None) };
        };
        if known.iter().any(|it| it.is_like(&self.signature(&form))) {
            return Ok(None);
        }
        check_fields(&form)?;
        if self.kind.opener.is_none() && form.fields.iter().any(|field| field.is_in_row) {
            return Err("left alone, since its form also holds fields of listed records".to_owned());
        }
        let is_its_name =
            |field: &&FormField| holds_a_marker(field) && self.kind.column(field).is_some();
        if form.fields.iter().find(is_its_name).is_some_and(|field| !field.value.is_empty()) {
            return Err("left alone, since its form for a new record has a name already, and may change an existing one".to_owned());
        }
        let can_be_paged = list.pager.next.is_some() && list.pager.pages <= MOST_PAGES;
        if list.pager.pages > 1
            && !can_be_paged
            && list.searches.is_empty()
            && self.kind.searches.is_empty()
            && !list.is_newest_first
        {
            return Err("left alone, since its list has many pages and no search, so a new record might not be found again".to_owned());
        }
        if list.rows.is_empty() {
            let why = "left alone, since its list is empty, and nothing shows that a record can be deleted";
            return if list.offers_to_delete { Ok(Some(form)) } else { Err(why.to_owned()) };
        }
        self.tab.open(&self.kind.list).await?;
        self.kind.way_to_delete = self.tab.way_to_delete(&self.kind).await?;
        if self.kind.way_to_delete.is_none() {
            return Err("left alone, since its records show no way to delete them".to_owned());
        }
        Ok(Some(form))
    }

    /// The same for one form on any page.
    pub(super) fn signature(&self, form: &Form) -> Signature {
        let labels = form.fields.iter().map(|field| field.label.clone()).collect();
        let noun = self.kind.noun();
        // A bare "New" says nothing, so its address tells the kind from others with the same fields.
        let address = self.kind.form_address.splitn(4, '/').last().unwrap_or_default();
        let name = if noun.is_empty() { format!("/{address}") } else { noun };
        Signature { name, labels }
    }

    pub(super) async fn open_new_form(&mut self) -> FlowResult<Option<Form>> {
        if self.kind.opener.is_some() {
            let clicked = self.tab.click(self.kind.opener.as_ref(), Access::Read).await?;
            if clicked.blocked.iter().any(|request| !request.has_safe_method()) {
                let words = &self.kind.opener_words;
                return Err(format!(
                    "left alone, since \"{words}\" writes before any form is filled"
                ));
            }
        }
        let is_always_open = self.kind.opener.is_none();
        let is_it = |form: &Form| (form.is_new || is_always_open) && form.save.is_some();
        let view = self.tab.view_when(|view| view.form.as_ref().is_some_and(is_it)).await?;
        self.kind.form_address = view.address;
        Ok(view.form.filter(is_it))
    }

    /// Finds a place for the marker: a text of the record, or else a parent of one of the `tested`
    /// kinds. A parent is also made where the form needs one and offers none.
    pub(super) fn place_marker(&mut self, form: &Form, tested: &[Kind]) -> FlowResult<()> {
        let has_own = self.kind.shows_a_marker(form);
        let is_wanted = |field: &&FormField| match has_own {
            true => field.required && field.is_empty_choice,
            false => field.kind == FieldKind::Choice && self.kind.column(field).is_some(),
        };
        let mut parents = form.fields.iter().filter(is_wanted).filter_map(|field| {
            let is_named = |it: &&Kind| it.stands_alone() && it.is_called(&field.label);
            Some((field, tested.iter().find(is_named)?))
        });
        match parents.next().filter(|_| self.parent.is_none()) {
            Some((field, parent)) => {
                self.kind.parent = Some((field.label.clone(), parent.name.clone()));
                self.parent = Some(parent.clone());
                Ok(())
            }
            None if has_own => match form.fields.iter().find(is_wanted) {
                Some(field) => Err(format!("its required field \"{}\" has no option", field.label)),
                None => Ok(()),
            },
            None => Err("its list shows no text that could carry a marker, so a new record could not be told from the others".to_owned()),
        }
    }

    /// Moves a list on a record's page to the page of a marked `parent`, so that no real record gets a child.
    pub(super) fn move_into(&mut self, parent: &Kind) {
        let mut open = self.kind.list.open.split_off(parent.list.open.len());
        if let Some(link) = open.first_mut().and_then(Step::target_mut) {
            *link = match parent.list.record.role.as_deref() {
                Some("link") => parent.list.record.clone(),
                _ => link.clone().inside(parent.list.record.clone()),
            };
        }
        self.kind.list.open.extend(parent.list.search.iter().cloned().chain(open));
        self.kind.is_in_parent = true;
        self.parent = Some(parent.clone());
    }
}

impl Kind {
    fn opener_among<'v>(&self, list: &'v View) -> Option<&'v Control> {
        // "Add filter" is not what a list of orders makes, if there is an "Add order" too.
        let is_named_in_path = |words: &str| {
            let noun = List::NewRecordLabels.remove_from(words).trim().to_lowercase();
            noun.split(' ').all(|word| self.list.path.contains(word))
        };
        let save = list.form_to_save().and_then(|form| form.save.as_ref());
        let opens = list.controls.iter().filter(|it| it.purpose == Purpose::New && !it.in_record);
        let opens = opens.filter(|it| save.is_none() || it.target.as_ref() != save);
        opens.min_by_key(|it| (it.target.is_none(), !is_named_in_path(&it.words), it.in_chrome))
    }

    /// The form for a new record, if that is always open beside the list.
    fn form_beside<'v>(&self, list: &'v View) -> Option<&'v Form> {
        let form = list.form_to_save()?;
        // The table of a page that is only a form has empty fields, and no names.
        let is_listed = |field: &FormField| {
            holds_a_marker(field) && self.column(field).is_some_and(|it| !it.texts.is_empty())
        };
        (form.adds() && form.fields.iter().any(is_listed)).then_some(form)
    }
}

impl View {
    /// The page's form, unless that is the list's filters with "New" among their buttons.
    fn form_to_save(&self) -> Option<&Form> {
        let is_a_search =
            |target: &Target| self.searches.iter().any(|search| search.field == *target);
        self.form.as_ref().filter(|form| {
            let mut targets = form.fields.iter().filter_map(|field| field.target.as_ref());
            !form.fields.is_empty() && !targets.any(is_a_search)
        })
    }
}

impl Form {
    /// Whether its button says that it makes a record.
    fn adds(&self) -> bool {
        List::NewRecordLabels.matches(&self.save_words())
    }
}
