use crate::sandbox::Sandbox;

#[tokio::test]
async fn help_describes_every_command_and_shows_no_credentials() {
    let user =
        Sandbox::new().with("AGENT_E2E_USERNAME", "alias").with("AGENT_E2E_PASSWORD", "hunter2");
    let commands: &[&[&str]] = &[
        &["help"],
        &["help", "run"],
        &["explore", "--help"],
        &["help", "list"],
        &["help", "config"],
        &["help", "browser"],
        &["help", "schedule"],
    ];
    let text = user.transcript(commands).await;
    assert!(!text.contains("hunter2") && !text.contains("alias"));
    insta::assert_snapshot!(text);
}

#[tokio::test]
async fn no_command_is_wrong_usage() {
    assert!(Sandbox::new().run(&[]).await.exiting(2).stderr.contains("Usage: agent-e2e"));
}

#[tokio::test]
async fn schema_prints_the_site_files_schema_and_writes_nothing() {
    let user = Sandbox::new();
    let before = user.files();
    let ran = user.run(&["schema"]).await.exiting(0);
    assert_eq!((ran.json(), ran.stderr), (e2e_config::site_schema(), String::new()));
    assert_eq!(user.files(), before);
}

#[tokio::test]
async fn a_closed_pipe_is_no_error() {
    let user = Sandbox::new();
    for args in [&["schema"][..], &["help"], &["config", "show"], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let child = user.command(args).stdout(writer).spawn().unwrap();
        assert_eq!(user.ran(&child.wait_with_output().await.unwrap()).exiting(0).stderr, "");
    }
}

#[tokio::test]
async fn bash_completes_commands_and_flags() {
    let script = Sandbox::new().run(&["completions", "bash"]).await.exiting(0).stdout;
    let ask = "COMP_WORDS=(agent-e2e run --sha); COMP_CWORD=2; _agent__e2e agent-e2e --sha run; echo $COMPREPLY";
    let mut bash = tokio::process::Command::new("bash");
    let output = bash.args(["-c", &format!("{script}\n{ask}")]).output().await.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--shard\n", "{output:?}");
}
