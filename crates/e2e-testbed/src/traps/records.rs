//! The lists of records, which all have one shape, and the changes that a day brings to them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

const LISTS: [(&str, usize); 14] = [
    ("articles", 8),
    ("customers", 34),
    ("docks", 4),
    ("events", 200),
    ("invoices", 6),
    ("jobs", 4),
    ("members", 5),
    ("parts", 36),
    ("projects", 6),
    ("rates", 3),
    ("servers", 5),
    ("shipments", 25),
    ("suppliers", 23),
    ("tickets", 5),
];

// The lengths share no factor, so that names repeat late.
const FIRST_WORDS: [&str; 13] = [
    "Amber", "Birch", "Cobalt", "Dune", "Ember", "Fjord", "Garnet", "Hazel", "Indigo", "Juniper",
    "Kelp", "Larch", "Maple",
];
const SECOND_WORDS: [&str; 17] = [
    "Albatross",
    "Badger",
    "Condor",
    "Dingo",
    "Egret",
    "Ferret",
    "Gecko",
    "Heron",
    "Ibex",
    "Jackal",
    "Kestrel",
    "Lemur",
    "Marten",
    "Narwhal",
    "Osprey",
    "Puffin",
    "Quokka",
];
const CITIES: [&str; 7] = ["杭州", "成都", "青岛", "苏州", "厦门", "西安", "大连"];
const FIRMS: [&str; 9] = [
    "恒泰五金",
    "瑞丰包装",
    "华茂纺织",
    "鼎盛电子",
    "绿源食品",
    "宏达机械",
    "金桥化工",
    "远航物流",
    "明辉照明",
];
const REGIONS: [&str; 3] = ["North", "South", "West"];

#[derive(Debug, Clone, Serialize)]
pub(super) struct Record {
    id: String,
    uuid: String,
    slug: String,
    name: String,
    region: &'static str,
    amount: u32,
    /// Minutes since its last change.
    age: u32,
}

impl Record {
    fn has_key(&self, key: &str) -> bool {
        self.id == key || self.uuid == key || self.slug == key
    }
}

#[derive(Debug, Default)]
pub(super) struct Records {
    lists: BTreeMap<&'static str, Vec<Record>>,
    values: BTreeSet<String>,
    serial: usize,
}

/// One page of a list.
#[derive(Serialize)]
pub(super) struct Page<'a> {
    rows: Vec<&'a Record>,
    total: usize,
    page: usize,
    pages: usize,
}

/// Which rows are wanted, from a query string or a JSON body.
#[derive(Default, Serialize, serde::Deserialize)]
#[serde(default)]
pub(super) struct Filter {
    q: String,
    region: String,
    sort: String,
    page: usize,
}

impl Records {
    pub(super) fn seeded() -> Self {
        let mut records = Self::default();
        for (list, length) in LISTS {
            let rows = (0..length).map(|_| records.create(list)).collect();
            records.lists.insert(list, rows);
        }
        records
    }

    pub(super) fn list(&self, list: &str) -> &[Record] {
        self.lists.get(list).map_or(&[], Vec::as_slice)
    }

    pub(super) fn page(&self, list: &str, filter: &Filter) -> Page<'_> {
        const SIZE: usize = 10;
        let wanted = filter.q.trim().to_lowercase();
        let mut rows: Vec<_> = self.list(list).iter().collect();
        rows.retain(|row| row.name.to_lowercase().contains(&wanted) || row.id == wanted);
        rows.retain(|row| row.region.starts_with(&filter.region));
        match filter.sort.trim_start_matches('-') {
            "name" => rows.sort_by_key(|row| &row.name),
            "amount" => rows.sort_by_key(|row| row.amount),
            _ => (),
        }
        if filter.sort.starts_with('-') {
            rows.reverse();
        }
        let (total, pages) = (rows.len(), rows.len().div_ceil(SIZE).max(1));
        let page = filter.page.clamp(1, pages);
        let rows = rows.into_iter().skip((page - 1) * SIZE).take(SIZE).collect();
        Page { rows, total, page, pages }
    }

    /// Finds a record by its id, UUID or slug.
    pub(super) fn find(&self, list: &str, key: &str) -> Option<&Record> {
        self.list(list).iter().find(|row| row.has_key(key))
    }

    pub(super) fn delete(&mut self, list: &str, key: &str) {
        if let Some(rows) = self.lists.get_mut(list) {
            rows.retain(|row| !row.has_key(key));
        }
    }

    pub(super) fn churn(&mut self) {
        for (list, _) in LISTS {
            let mut rows = self.lists.remove(list).unwrap_or_default();
            rows.pop();
            rows.drain(..rows.len().min(1));
            let last = rows.len().saturating_sub(1);
            for (index, row) in rows.iter_mut().enumerate() {
                row.age += 1440;
                row.amount += 7;
                if index % 3 == 0 || index == last {
                    row.name = self.create(list).name;
                }
            }
            // One more than was deleted, so that every count changes.
            rows.insert(0, self.create(list));
            rows.extend([self.create(list), self.create(list)]);
            self.lists.insert(list, rows);
        }
    }

    pub(super) fn values(&self) -> Vec<String> {
        self.values.iter().cloned().collect()
    }

    fn create(&mut self, list: &str) -> Record {
        self.serial += 1;
        let word = |words: &[&'static str]| words[self.serial % words.len()];
        let english = format!("{} {}", word(&FIRST_WORDS), word(&SECOND_WORDS));
        let chinese = format!("{}{}", word(&CITIES), word(&FIRMS));
        let mut random = fastrand::Rng::with_seed(self.serial as u64);
        let mut hex = |length| (0..length).map(|_| random.digit(16)).collect::<String>();
        let record = Record {
            // Six digits, so that no id is ever part of the server's port.
            id: (731_000 + self.serial).to_string(),
            uuid: format!("{}-{}-4{}-a{}-{}", hex(8), hex(4), hex(3), hex(3), hex(12)),
            slug: english.to_lowercase().replace(' ', "-"),
            name: if list == "suppliers" { chinese } else { english },
            region: word(&REGIONS),
            amount: random.u32(20..900),
            age: random.u32(2..55),
        };
        self.values
            .extend([&record.id, &record.uuid, &record.slug, &record.name].map(String::clone));
        record
    }
}
