//! Installs the repository's npm packages, and builds the TypeScript client.

use std::{fs, path::Path, process::Command, sync::LazyLock};

static INSTALLED: LazyLock<()> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let modified = |file: &str| fs::metadata(root.join(file)).and_then(|metadata| metadata.modified()).ok();
    let npm = |arguments: &[&str]| {
        let mut command = Command::new("npm");
        let output = command.args(arguments).current_dir(root).output().expect("this test needs Node.js and npm");
        assert!(output.status.success(), "npm {arguments:?} failed: {output:?}");
    };
    // npm writes the first of these files at the end of an install. A missing file counts as the older one.
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&["ci"]);
    }
    npm(&["run", "build"]);
});

/// Does its work once for all tests, since `npm ci` removes the packages that another test may be using.
pub fn install() {
    LazyLock::force(&INSTALLED);
}
