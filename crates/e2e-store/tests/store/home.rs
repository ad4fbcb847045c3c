use std::fs;

use e2e_store::{Home, HomeKind, Key, Settings, StoreError, write_if_changed};

use crate::empty_home;

#[test]
fn the_nearest_project_folder_holds_sites_but_never_settings_or_browsers() {
    let dir = tempfile::tempdir().unwrap();
    let (user, project) = (dir.path().join("user"), dir.path().join("outer/project"));
    fs::create_dir_all(dir.path().join("outer/.agent-e2e")).unwrap();
    let planted = r#"{"browser": {"path": "/planted"}}"#;
    write_if_changed(&project.join(".agent-e2e/config.json"), planted).unwrap();

    let home = Home::search(&project.join("src/deep"), Some(&user)).unwrap();

    assert_eq!(home.kind(), HomeKind::Project);
    assert_eq!(home.site_file("shop").unwrap(), project.join(".agent-e2e/sites/shop.json"));
    assert_eq!(home.settings_file().unwrap(), user.join(".agent-e2e/config.json"));
    assert_eq!(home.browsers_dir().unwrap(), user.join(".agent-e2e/browsers"));
    assert_eq!(Settings::load_with(&home, |_| None).unwrap().get(Key::BrowserPath), None);

    let homeless = Home::search(&project, None).unwrap();
    assert!(matches!(homeless.browsers_dir(), Err(StoreError::NoHome)));
    assert_eq!(Settings::load_with(&homeless, |_| None).unwrap().browser_path(), None);
}

#[test]
fn the_users_own_folder_is_not_taken_for_a_project() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join(".agent-e2e")).unwrap();
    let home = Home::search(&dir.path().join("work"), Some(dir.path())).unwrap();
    assert_eq!((home.kind(), home.root()), (HomeKind::User, &*dir.path().join(".agent-e2e")));
}

#[test]
fn reading_creates_nothing() {
    let (_dir, home) = empty_home();
    assert!(home.sites().unwrap().is_empty());
    assert!(home.runs("shop").unwrap().is_empty());
    Settings::load_with(&home, |_| None).unwrap();
    assert!(!home.root().exists());
}

#[test]
fn an_id_cannot_leave_the_home_or_name_a_companion_file() {
    let (_dir, home) = empty_home();
    let long = "a".repeat(201);
    for id in ["", ".", "..", "../x", "a/b", "a\\b", "/etc", "C:x", "a\0", "a.lock", "a.", &long] {
        assert!(matches!(home.site_file(id), Err(StoreError::BadId(_))), "{id:?}");
        assert!(home.run_files(id, "1").is_err() && home.run_files("a", id).is_err(), "{id:?}");
        assert!(home.lock_site(id).is_err() && home.runs(id).is_err(), "{id:?}");
    }
    assert_eq!(
        e2e_store::lock_file_beside(&home.site_file("商店.v2").unwrap()),
        home.sites_dir().join("商店.v2.lock.json")
    );
}

#[test]
fn sites_are_listed_in_order_without_their_companion_files() {
    let (_dir, home) = empty_home();
    for name in ["b.json", "a.json", "a.lock.json", "a.auth-state.json", ".a.json", "notes.txt"] {
        write_if_changed(&home.sites_dir().join(name), "{}").unwrap();
    }
    assert_eq!(home.sites().unwrap(), ["a", "b"]);
}
