//! Certificates for servers that tests reach over TLS.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Writes into `folder`, and returns the paths of an authority's certificate, and of a certificate and key that it issued.
pub fn certify_localhost(folder: &Path) -> Result<[PathBuf; 3]> {
    let request = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let server = "-subj /CN=localhost -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key \
                  -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
    for rest in ["-subj /CN=authority -keyout ca.key -out ca.crt", server] {
        let arguments = request.split(' ').chain(rest.split(' '));
        let output = Command::new("openssl").args(arguments).current_dir(folder).output().context("install openssl")?;
        ensure!(output.status.success(), "openssl failed: {}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(["ca.crt", "server.crt", "server.key"].map(|name| folder.join(name)))
}
