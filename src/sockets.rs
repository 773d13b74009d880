//! Makes room for many sockets: each send in flight is one.

/// More than a consumer has open with default settings.
const EXPECTED: i32 = 8191;

/// Call it before there is a second thread. From then on, Linux stalls a thread for tens of milliseconds each time that
/// it must double the table of open files, which is just when a burst begins.
pub fn make_room() {
    // The usual soft limit is 1,024.
    let limit = rlimit::increase_nofile_limit(65_536).unwrap_or(1024);
    let highest = i32::try_from(limit - 1).map_or(EXPECTED, |highest| highest.min(EXPECTED));
    // The copy is closed at once, and the table stays large.
    let _ = rustix::io::fcntl_dupfd_cloexec(std::io::stderr(), highest);
}
