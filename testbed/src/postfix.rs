//! A private Postfix, which relays every mail to one port of this machine and nowhere else.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;
use nix::unistd::{User, geteuid};

use crate::process::{deref_to_process, scratch};
use crate::{Port, Process, programs};

const QUEUES: [&str; 11] =
    ["incoming", "active", "deferred", "defer", "bounce", "corrupt", "hold", "trace", "flush", "private", "public"];

/// The services beside the SMTP server that a relay needs. None of them runs in a chroot.
const SERVICES: &str = "\
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
smtp unix - - n - - smtp
error unix - - n - - error
retry unix - - n - - error
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
";

/// It is killed on drop.
#[derive(Debug)]
pub struct Postfix {
    process: Process,
    port: Port,
}

deref_to_process!(Postfix);

impl Postfix {
    /// `settings` are more lines for `main.cf`.
    pub async fn start(relay_port: u16, settings: &str) -> Result<Self> {
        ensure!(geteuid().is_root(), "Postfix starts only as root; as another user, leave out --all or skip its tests");
        let (root, scratch, port) = (programs::POSTFIX.find()?, scratch("postfix")?, Port::reserve()?);
        // Debian always has this user, and the group `daemon`. Postfix's own come only with an installation.
        let owner = User::from_name("mail")?.context("Postfix needs a user named mail")?;
        fs::set_permissions(&scratch, Permissions::from_mode(0o755))?;
        fs::create_dir_all(scratch.path().join("queue/pid"))?;
        for name in QUEUES.iter().map(|queue| format!("queue/{queue}")).chain(["data".into()]) {
            fs::create_dir(scratch.path().join(&name))?;
            chown(scratch.path().join(&name), Some(owner.uid.as_raw()), Some(owner.gid.as_raw()))?;
        }

        let (folder, usr) = (scratch.path().display(), root.join("usr").display().to_string());
        let main = format!(
            "compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
meta_directory = {folder}
daemon_directory = {usr}/lib/postfix/sbin
shlib_directory = {usr}/lib/postfix
import_environment = MAIL_CONFIG MAIL_LOGTAG TZ LANG=C LD_LIBRARY_PATH
mail_owner = mail
setgid_group = daemon
maillog_file = /dev/stdout
myhostname = relay.example
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
mydestination =
alias_maps =
local_recipient_maps =
relayhost = [127.0.0.1]:{relay_port}
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
in_flow_delay = 0
{settings}
"
        );
        write_settled(&scratch.path().join("main.cf"), &main)?;
        write_settled(
            &scratch.path().join("master.cf"),
            &format!("{} inet n - n - - smtpd\n{SERVICES}", port.address()),
        )?;
        write_settled(&scratch.path().join("dynamicmaps.cf"), "")?;

        let arch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
        let libraries = [root.join("usr/lib/postfix"), root.join("usr").join(&arch), root.join(&arch)];
        let mut command = Command::new(root.join("usr/lib/postfix/sbin/master"));
        // With -d it stays in its process group, and with -s it keeps its output.
        command.args(["-d", "-s", "-c"]).arg(scratch.path()).env("LD_LIBRARY_PATH", std::env::join_paths(libraries)?);
        let mut process = Process::spawn("Postfix", command, scratch, Signal::SIGKILL)?;
        process.wait_until(async || port.is_listening()).await?;
        Ok(Self { process, port })
    }

    pub fn smtp_url(&self) -> String {
        format!("smtp://{}", self.port.address())
    }
}

/// Postfix waits until a file of settings is a few seconds old, in case it is still being written.
fn write_settled(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text)?;
    Ok(File::open(path)?.set_modified(SystemTime::now() - Duration::from_secs(60))?)
}
