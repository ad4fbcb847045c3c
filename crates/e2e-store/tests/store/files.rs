use std::{fs, thread};

use e2e_store::{MAX_FILE_BYTES, StoreError, read_text, write_if_changed};

use crate::empty_home;

#[test]
fn a_file_is_written_only_when_its_text_differs() {
    let (dir, _) = empty_home();
    let path = dir.path().join("new/folder/file.json");
    let written = ["one", "one", "one more", "one"].map(|t| write_if_changed(&path, t).unwrap());
    assert_eq!(written, [true, false, true, true]);
    assert_eq!(read_text(&path).unwrap().unwrap(), "one");
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_write_does_not_follow_a_link() {
    let (dir, _) = empty_home();
    let (other, link) = (dir.path().join("other"), dir.path().join("link"));
    fs::write(&other, "precious").unwrap();
    std::os::unix::fs::symlink(&other, &link).unwrap();
    write_if_changed(&link, "new").unwrap();
    assert_eq!(fs::read_to_string(other).unwrap(), "precious");
}

#[test]
fn reading_drops_a_byte_order_mark_and_refuses_what_is_not_text_or_too_large() {
    let (dir, _) = empty_home();
    let path = dir.path().join("file");
    assert_eq!(read_text(&path).unwrap(), None);
    fs::write(&path, "\u{feff}订单").unwrap();
    assert_eq!(read_text(&path).unwrap().unwrap(), "订单");
    fs::write(&path, b"\xb6\xa9\xb5\xa5").unwrap();
    assert!(matches!(read_text(&path), Err(StoreError::NotText(_))));
    fs::File::create(&path).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(matches!(read_text(&path), Err(StoreError::TooLarge(_))));
}

#[test]
fn changes_under_the_sites_lock_are_never_lost() {
    let (_dir, home) = empty_home();
    let path = home.site_file("shop").unwrap();
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                let _lock = home.lock_site("shop").unwrap();
                let text = read_text(&path).unwrap().unwrap_or_default();
                write_if_changed(&path, &format!("{text}x")).unwrap();
            });
        }
    });
    assert_eq!(read_text(&path).unwrap().unwrap().len(), 16);
}
