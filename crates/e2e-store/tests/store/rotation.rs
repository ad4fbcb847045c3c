use std::{fs, thread};

use e2e_store::{Home, RunFiles, write_if_changed};

use crate::empty_home;

fn begin(home: &Home, site: &str, run: &str) -> RunFiles {
    let files = home.run_files(site, run).unwrap();
    write_if_changed(&files.screenshots.join("a.jpg"), "picture").unwrap();
    files
}

fn finish(home: &Home, site: &str, run: &str) -> RunFiles {
    let files = begin(home, site, run);
    files.write("report", "result").unwrap();
    files
}

fn present(files: &RunFiles) -> [bool; 3] {
    [&files.report, &files.result, &files.screenshots].map(|path| path.exists())
}

#[test]
fn the_oldest_runs_of_one_site_lose_report_result_and_screenshots_together() {
    let (_dir, home) = empty_home();
    let other = finish(&home, "blog", "0");
    let runs = ["1", "2", "3"].map(|run| finish(&home, "shop", run));
    assert_eq!(home.rotate("shop", "3", 2).unwrap(), ["1"]);
    assert_eq!(runs.each_ref().map(present), [[false; 3], [true; 3], [true; 3]]);
    assert_eq!(present(&other), [true; 3]);
}

#[test]
fn a_slow_run_keeps_its_files_while_it_goes_and_when_it_ends() {
    let (_dir, home) = empty_home();
    let slow = begin(&home, "shop", "1");
    finish(&home, "shop", "2");
    home.rotate("shop", "2", 1).unwrap();
    assert!(slow.screenshots.exists());
    slow.write("report", "result").unwrap();
    home.rotate("shop", "1", 1).unwrap();
    assert_eq!(home.runs("shop").unwrap(), ["1"]);
}

#[test]
fn a_renamed_report_is_kept() {
    let (_dir, home) = empty_home();
    let kept = home.reports_dir().join("shop/0-release.html");
    fs::copy(finish(&home, "shop", "1").report, &kept).unwrap();
    finish(&home, "shop", "2");
    assert_eq!(home.rotate("shop", "2", 1).unwrap(), ["1"]);
    assert!(kept.exists());
}

#[test]
fn runs_that_end_at_once_leave_only_whole_runs() {
    let (_dir, home) = empty_home();
    thread::scope(|scope| {
        for run in 10..22 {
            let (home, run) = (&home, run.to_string());
            scope.spawn(move || {
                finish(home, "shop", &run);
                home.rotate("shop", &run, 3).unwrap();
            });
        }
    });
    let folders = [home.reports_dir().join("shop"), home.results_dir(), home.screenshots_dir()];
    assert_eq!(folders.map(|dir| fs::read_dir(dir).unwrap().count()), [3; 3]);
    assert_eq!(home.runs("shop").unwrap().len(), 3);
}
