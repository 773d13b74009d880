//! Runs the clients' own tests against the built binary.

use std::process::Command;

fn expect_success(program: &str, arguments: &[&str]) {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).env("PUNCTUAL_BIN", env!("CARGO_BIN_EXE_punctual"));
    // These runs are too short for the optimising compiler to pay off.
    command.env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
    let output = command.output().unwrap_or_else(|error| panic!("this test needs {program}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{program} {arguments:?} failed:\n{stdout}\n{stderr}");
}

#[test]
fn the_typescript_client_passes_its_tests_and_its_types_match_the_openapi_document() {
    crate::example::npm::install();
    expect_success("npm", &["test"]);
}

/// The example takes the starter from the local Maven repository, so the order matters. Both builds also run Checkstyle.
#[cfg(feature = "all-tests")]
#[test]
fn the_spring_boot_starter_and_the_order_service_pass_their_tests() {
    expect_success("mvn", &["--batch-mode", "--no-transfer-progress", "--file", "clients/spring", "install"]);
    expect_success("mvn", &["--batch-mode", "--no-transfer-progress", "--file", "examples/orders", "test"]);
}
