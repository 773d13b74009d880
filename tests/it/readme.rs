//! Runs the manual's first examples as a reader would: pasted into a shell.

use testbed::{Launch, Punctual, Stack};

/// Returns what the last one printed.
async fn paste_curl_lines(page: &str, punctual: &Punctual) -> String {
    let lines: Vec<&str> = page.lines().filter(|line| line.starts_with("curl ")).collect();
    assert!(lines.len() > 1);
    let mut printed = Vec::new();
    for line in lines {
        let line = line.replace("localhost:8080", &format!("localhost:{}", punctual.port()));
        let pasted = format!("{line} --silent --show-error --fail-with-body --noproxy localhost");
        let output = tokio::process::Command::new("sh").args(["-c", &pasted]).output().await.expect("sh runs");
        assert!(output.status.success(), "{line} gave {output:?}");
        printed = output.stdout;
    }
    String::from_utf8(printed).unwrap()
}

#[tokio::test]
async fn every_curl_line_in_the_readme_works_and_the_first_reaches_the_log_across_a_restart() {
    let stack = Stack::sqlite().await;
    let mut punctual = stack.punctual(env!("CARGO_BIN_EXE_punctual")).start().await;
    paste_curl_lines(include_str!("../../README.md"), &punctual).await;
    punctual.restart().await;
    punctual.wait_for_log(r#"content="Stand up""#).await;
}

#[tokio::test]
async fn every_curl_line_in_the_tutorial_works() {
    let punctual = Stack::sqlite().await.punctual(env!("CARGO_BIN_EXE_punctual")).start().await;
    paste_curl_lines(include_str!("../../docs/tutorial.md"), &punctual).await;
    punctual.wait_for_log(r#"content="Tea is ready""#).await;
}

#[tokio::test]
async fn the_sandboxs_example_shows_its_reminder() {
    let sandbox = Launch::new(env!("CARGO_BIN_EXE_punctual")).flag("--sandbox").start().await;
    assert!(paste_curl_lines(include_str!("../../docs/sandbox.md"), &sandbox).await.contains("Your trial ends today."));
}
