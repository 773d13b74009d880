use std::process::Command;

use serde_json::{Value, json};
use testbed::{Launch, Stack};

use super::{BINARY, assert_has, say};

#[tokio::test]
async fn a_users_text_never_reaches_the_terminal_as_control_codes() {
    const TEXT: &str = "a\u{1b}[2J\u{9b}1m\u{7}\r\n\u{7f}\u{202e}z";
    let file = format!("content,delay,\"x{TEXT}\"\n\"{TEXT}\",1h,\n");
    let punctual = Stack::sqlite().await.punctual(BINARY).file("odd.csv", file).start().await;
    let fields =
        json!({"content": TEXT, "title": TEXT, "to": TEXT, "channel": "log", "data": {TEXT: TEXT}, "delay": "1h"});
    let made = punctual.post("/api/notifications", fields).await.expect(201);
    let id = made["id"].as_str().unwrap();

    let commands: [&[&str]; 5] =
        [&["list"], &["show", id], &["list", "--json"], &["import", "odd.csv", "--dry-run"], &["import", TEXT]];
    for command in commands {
        let finished = punctual.run(command).await;
        let printed = finished.stdout + &finished.stderr;
        assert!(printed.contains("[2J"), "{command:?}: {printed}");
        assert!(!printed.contains(|c: char| c == '\u{202e}' || (c.is_control() && c != '\n')), "{printed:?}");
    }
    let shown: Value = serde_json::from_str(&say(&punctual, &["show", id, "--json"]).await).unwrap();
    assert_eq!(shown["content"], TEXT);
}

#[tokio::test]
async fn a_closed_pipe_is_a_quiet_end() {
    let punctual = Stack::sqlite().await.punctual(BINARY).start().await;
    say(&punctual, &["send", "a", "--in", "1h"]).await;
    let cases: [(&[&str], i32); 6] = [
        (&["list"], 0),
        (&["list", "--json"], 0),
        (&["export"], 0),
        (&["completions", "bash"], 0),
        (&["channels", "vapid"], 0),
        (&["show", "nothing"], 1),
    ];
    for (arguments, code) in cases {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(BINARY);
        command.args(arguments).env_clear().env("PUNCTUAL_URL", punctual.url("")).current_dir(punctual.folder());
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(code), "{arguments:?}");
    }
}

#[tokio::test]
async fn a_misused_flag_exits_with_2_and_a_value_that_the_service_refuses_with_1() {
    let punctual = Stack::sqlite().await.punctual(BINARY).start().await;
    let cases: [(&[&str], i32); 4] = [
        (&["--urgent"], 2),
        (&["--priority"], 2),
        (&["--in", "1h", "--at", "2037-03-01 09:00"], 2),
        (&["--priority", "urgent"], 1),
    ];
    for (flags, code) in cases {
        assert_eq!(punctual.run(&[&["send", "a"], flags].concat()).await.status.code(), Some(code), "{flags:?}");
    }
}

#[tokio::test]
async fn the_service_runs_and_stops_although_nobody_reads_its_output() {
    let stack = Stack::sqlite().await;
    let mut punctual = stack.punctual("/bin/bash").role("-c").flag(&format!("exec {BINARY} > >(:) 2>&1")).start().await;
    let made = punctual.post("/api/notifications", json!({"content": "a", "delay": "0s"})).await.expect(201);
    punctual.wait_for_status(made["id"].as_str().unwrap(), "SENT").await;
    assert!(punctual.stop().await.success());
}

#[tokio::test]
async fn help_lists_the_services_settings_only_where_they_apply() {
    let help = async |arguments: &[&str]| Launch::new(BINARY).run(arguments).await.expect_success();
    assert_has(&help(&["serve", "--help"]).await, &["--reconcile-every"]);
    assert_has(&help(&["keys", "list", "--help"]).await, &["--api-key <KEY>", "--config <FILE>", "--json"]);
    for arguments in [&["--help"][..], &["send", "--help"], &["keys", "list", "--help"], &["migrate", "--help"]] {
        assert!(!help(arguments).await.contains("--reconcile-every"), "{arguments:?}");
    }
}

#[tokio::test]
async fn bash_completes_a_commands_flag() {
    let script = Launch::new(BINARY).run(&["completions", "bash"]).await.expect_success();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("script"), script).unwrap();
    let ask = ". ./script; COMP_WORDS=(punctual import --dry); COMP_CWORD=2; _punctual punctual --dry import; echo $COMPREPLY";
    let output = Command::new("bash").args(["-c", ask]).current_dir(&folder).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--dry-run\n");
}
