//! A program that closes every descriptor, as a daemon does.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use crate::calls::zones;
use crate::pause;

/// Fails if anything closes, reads or writes what it opens afterwards, here or in a forked child.
pub fn closes_all() {
    zones(1000);
    anyprof::flush();
    pause("recorded");
    // SAFETY: this program has no descriptor of its own above stderr.
    (3..1024).for_each(|descriptor| _ = unsafe { libc::close(descriptor) });
    let (mut near, mut far) = UnixStream::pair().unwrap();
    let mut files: Vec<_> = (0..20).map(|i| File::create(format!("data{i}")).unwrap()).collect();
    let mut write_all =
        |text: &str| files.iter_mut().all(|file| file.write_all(text.as_bytes()).is_ok());
    near.write_all(b"mine").unwrap();

    // SAFETY: the child only writes to files and leaves.
    let child_status = unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::_exit((!write_all("child ")).into());
        }
        libc::waitpid(child, &mut status, 0);
        status
    };
    assert_eq!(child_status, 0);
    zones(1000);
    pause("reopened");

    assert!(anyprof::wait_for_profiler(Duration::from_secs(100)));
    zones(500);
    assert!(write_all("parent"));
    drop(near);
    let mut received = String::new();
    far.read_to_string(&mut received).unwrap();
    assert_eq!(received, "mine");
}
