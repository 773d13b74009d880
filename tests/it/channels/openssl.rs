//! Keys and signatures by the `openssl` command, so that the stand-ins share no cryptography with the product.

use std::{fs, process::Command};

use serde_json::Value;
use tempfile::TempDir;

/// Runs it among `files`, and returns its output if it succeeds.
fn run(arguments: &[&str], files: &[(&str, &[u8])]) -> Option<Vec<u8>> {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let output = Command::new("openssl").args(arguments).current_dir(&folder).output();
    let output = output.expect("these tests need the openssl command; install the openssl package");
    output.status.success().then_some(output.stdout)
}

fn text(arguments: &str, files: &[(&str, &[u8])]) -> String {
    String::from_utf8(run(&arguments.split(' ').collect::<Vec<_>>(), files).expect(arguments)).unwrap()
}

pub fn base64(bytes: &[u8]) -> String {
    text("base64 -A -in bytes", &[("bytes", bytes)]).trim().to_owned()
}

fn from_base64url(encoded: &str) -> Vec<u8> {
    let padded = encoded.replace('-', "+").replace('_', "/") + &"=".repeat((4 - encoded.len() % 4) % 4);
    run(&["base64", "-d", "-A", "-in", "text"], &[("text", padded.as_bytes())]).unwrap()
}

pub fn hmac_base64(key: &str, message: &str) -> String {
    base64(&run(&["dgst", "-sha256", "-binary", "-hmac", key, "text"], &[("text", message.as_bytes())]).unwrap())
}

pub fn rsa_key() -> String {
    text("genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:2048", &[])
}

pub fn p256_key() -> String {
    text("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -pkeyopt ec_param_enc:named_curve", &[])
}

pub fn public_key(private: &str) -> String {
    text("pkey -in key -pubout", &[("key", private.as_bytes())])
}

/// The PEM form of a P-256 point in base64url.
pub fn public_key_of_point(point: &str) -> String {
    let key = [from_base64url("MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgA"), from_base64url(point)].concat();
    text("pkey -pubin -inform DER -in key", &[("key", &key)])
}

/// The header and claims of an RS256 or ES256 token, if the key signed it.
pub fn verify_jwt(token: &str, public_key: &str) -> Option<(Value, Value)> {
    let (signed, signature) = token.rsplit_once('.')?;
    let (header, claims) = signed.split_once('.')?;
    let [header, claims] = [header, claims].map(|part| serde_json::from_slice::<Value>(&from_base64url(part)).unwrap());
    let signature = match header["alg"].as_str()? {
        "RS256" => from_base64url(signature),
        "ES256" => der_pair(&from_base64url(signature)),
        _ => return None,
    };
    let files = [("key", public_key.as_bytes()), ("signature", &signature), ("signed", signed.as_bytes())];
    run(&["dgst", "-sha256", "-verify", "key", "-signature", "signature", "signed"], &files).map(|_| (header, claims))
}

/// A token holds ECDSA's two numbers side by side, and OpenSSL wants them as a DER sequence.
fn der_pair(signature: &[u8]) -> Vec<u8> {
    let tagged = |tag: u8, content: &[u8]| [&[tag, content.len() as u8], content].concat();
    let integers = signature.chunks(32).flat_map(|number| {
        let digits = &number[number.iter().take_while(|&&byte| byte == 0).count()..];
        tagged(2, &[if digits[0] >= 0x80 { &[0][..] } else { &[] }, digits].concat())
    });
    tagged(0x30, &integers.collect::<Vec<_>>())
}

/// A self-signed certificate for 127.0.0.1, and its key, as files.
pub struct Certificate {
    pub file: String,
    pub key_file: String,
    _folder: TempDir,
}

impl Certificate {
    pub fn new() -> Self {
        let key = p256_key();
        let config = "[req]\ndistinguished_name=name\n[name]\n[leaf]\nsubjectAltName=IP:127.0.0.1\n";
        let files = [("key", key.as_bytes()), ("config", config.as_bytes())];
        let certificate = text("req -x509 -key key -subj /CN=test -days 2 -config config -extensions leaf", &files);
        Self::of(certificate, key)
    }

    /// What a plain `openssl req -x509` makes: an authority, with no names but those that `arguments` add.
    pub fn plain(arguments: &str) -> Self {
        let key = p256_key();
        let command = format!("req -x509 -key key -subj /CN=test {arguments}");
        Self::of(text(command.trim_end(), &[("key", key.as_bytes())]), key)
    }

    fn of(certificate: String, key: String) -> Self {
        let folder = TempDir::new().unwrap();
        let [file, key_file] = [("cert.pem", certificate), ("key.pem", key)].map(|(name, content)| {
            let path = folder.path().join(name);
            fs::write(&path, content).unwrap();
            path.display().to_string()
        });
        Self { file, key_file, _folder: folder }
    }
}
