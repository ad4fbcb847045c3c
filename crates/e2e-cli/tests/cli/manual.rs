//! The docs, against the binary.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use e2e_config::{Script, SiteConfig};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let entries = [root.join("docs"), root].into_iter().flat_map(|dir| dir.read_dir().unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let pages = paths.filter(|path| path.extension().is_some_and(|kind| kind == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn flags_in(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.filter(|word| word.starts_with("--") && !word.ends_with('-')).map(Into::into).collect()
}

#[test]
fn every_site_file_and_script_in_the_docs_is_valid_and_so_is_every_part_of_one() {
    let mut checked = 0;
    for (path, text) in pages() {
        for block in text.split("```json\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let (name, is_whole) = (path.to_str().unwrap(), block.starts_with('{'));
            let whole = if is_whole { block.to_owned() } else { format!("{{{block}}}") };
            let mut given: Value =
                serde_json::from_str(&whole).unwrap_or_else(|error| panic!("{name}: {error}"));
            let outcome = match (is_whole, given.get("version"), given.get("steps")) {
                (true, None, _) => continue,
                (true, _, Some(_)) => Script::parse(block, name).map(drop),
                (_, _, steps) => {
                    if steps.is_some() {
                        given["id"] = json!("test");
                        given = json!({"pages": [{"id": "home", "path": "/", "interactions": [given]}]});
                    }
                    let mut site = json!({"version": 1, "id": "shop", "baseUrl": "https://shop.example.com", "pages": []});
                    site.as_object_mut().unwrap().extend(given.as_object().unwrap().clone());
                    SiteConfig::parse(&site.to_string(), name).map(drop)
                }
            };
            outcome.unwrap_or_else(|error| panic!("{error}"));
            checked += 1;
        }
    }
    assert!(checked >= 5, "{checked}");
}

#[tokio::test]
async fn the_docs_have_every_command_and_flag_and_the_reference_has_no_other() {
    let (user, pages) = (Sandbox::new(), pages());
    let reference = &pages.iter().find(|(path, _)| path.ends_with("commands.md")).unwrap().1;
    let (mut pending, mut flags) = (vec![vec!["help".to_owned()]], BTreeSet::new());
    while let Some(line) = pending.pop() {
        let help =
            user.run(&Vec::from_iter(line.iter().map(String::as_str))).await.exiting(0).stdout;
        let listed =
            help.split("\nCommands:\n").nth(1).unwrap_or_default().split("\n\n").next().unwrap();
        let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        for name in names.filter(|name| !["", "help"].contains(name)) {
            let first = line.get(1).map_or(name, String::as_str);
            let has_it = |row: &str| row.starts_with(&format!("| `{first}")) && row.contains(name);
            assert!(reference.lines().any(has_it), "commands.md lacks {line:?} {name}");
            pending.push([&line[..], &[name.to_owned()]].concat());
        }
        flags.extend(flags_in(&help));
    }
    let documented = pages.iter().flat_map(|(_, text)| flags_in(text)).collect();
    assert_eq!(Vec::from_iter(flags.difference(&documented)), [""; 0]);
    assert_eq!(Vec::from_iter(flags_in(reference).difference(&flags)), [""; 0]);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let letters = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        letters.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let file =
                if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            let text = std::fs::read_to_string(&file).unwrap_or_default();
            let has_it = text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            assert!(file.exists() && (wanted.is_empty() || has_it), "{}: {link}", path.display());
        }
    }
}
