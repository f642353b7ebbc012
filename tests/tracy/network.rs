//! Ports, and who may connect to them.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use testkit::tracy::{Port, Tap, Viewer};
use testkit::{Program, Running, or_skip, tool};

use crate::program;

/// Each listening TCP socket and each UDP socket of a process, such as `tcp 127.0.0.1:8086`.
pub fn open_ports(pid: u32) -> Vec<String> {
    const LISTENING: &str = "0A";
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    let own: Vec<_> = descriptors.flat_map(|entry| fs::read_link(entry.path())).collect();
    let mut ports = Vec::new();
    for protocol in ["tcp", "tcp6", "udp", "udp6"] {
        let table = fs::read_to_string(format!("/proc/{pid}/net/{protocol}")).unwrap_or_default();
        for row in table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>()) {
            let is_open = row[3] == LISTENING || protocol.starts_with("udp");
            if is_open && own.contains(&format!("socket:[{}]", row[9]).into()) {
                let hex = |text| u128::from_str_radix(text, 16).unwrap() as u32;
                let (host, port) = row[1].split_once(':').unwrap();
                let host = Ipv4Addr::from(hex(host).to_ne_bytes());
                ports.push(format!("{protocol} {host}:{}", hex(port)));
            }
        }
    }
    ports
}

fn paused(program: Program) -> Running {
    let running = program.start();
    running.wait_for_output("flushed");
    running
}

#[test]
fn a_connected_program_has_one_port_on_loopback() {
    let port = Port::free();
    let _viewer = or_skip!(Viewer::waiting_on(port.number));
    let running = paused(port.serve(program("flushes")).env("ANYPROF_TRACY_WAIT", "100s"));
    assert_eq!(open_ports(running.id()), [format!("tcp 127.0.0.1:{}", port.number)]);
}

#[test]
fn programs_with_no_chosen_port_each_find_one() {
    let programs = [(); 3].map(|()| paused(program("flushes").env("ANYPROF", "tracy")));
    for running in &programs {
        let [port] = &open_ports(running.id())[..] else { panic!("{}", running.output()) };
        let number: u16 = port.strip_prefix("tcp 127.0.0.1:").unwrap().parse().unwrap();
        assert!((8086..=8105).contains(&number));
    }
}

#[test]
fn a_taken_port_gets_one_line_and_the_program_runs_on() {
    let port = Port::free();
    let _taken = TcpListener::bind(("127.0.0.1", port.number)).unwrap();
    let finished = port.serve(program("returns")).env("TRACY_NO_EXIT", "1").run().succeeded();
    let [line] = finished.stderr.lines().collect::<Vec<_>>()[..] else { panic!("{finished:?}") };
    assert!(line.contains(&format!("port {}", port.number)) && line.contains("in use"), "{line}");
}

#[test]
fn a_viewer_of_another_version_is_told_so_and_the_right_one_still_connects() {
    let port = Port::free();
    let running = paused(port.serve(program("flushes")));
    for _ in 0..2 {
        let mut old_viewer = TcpStream::connect(("127.0.0.1", port.number)).unwrap();
        old_viewer.write_all(b"TracyPrf\x52\0\0\0").unwrap();
        let mut answer = Vec::new();
        old_viewer.read_to_end(&mut answer).unwrap();
        assert_eq!(answer, [2], "the code for a protocol mismatch");
    }
    let viewer = or_skip!(Viewer::waiting_on(port.number));
    viewer.wait_until_connected();
    let finished = running.finish().succeeded();
    let [line] = finished.stderr.lines().collect::<Vec<_>>()[..] else { panic!("{finished:?}") };
    assert!(line.contains("protocol 82") && line.contains("Tracy 0.15"), "{line}");
    assert!(line.ends_with("https://github.com/wolfpld/tracy/releases"), "{line}");
    assert_eq!(viewer.finish(), 0);
}

#[test]
fn a_caller_that_is_no_viewer_neither_starts_the_client_nor_holds_up_exit() {
    let port = Port::free();
    let running = paused(port.serve(program("flushes")));
    let connect = || TcpStream::connect(("127.0.0.1", port.number)).unwrap();
    let mut browser = connect();
    browser.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    assert_eq!(browser.read(&mut [0]).unwrap_or(0), 0);
    assert_eq!(fs::read_dir(format!("/proc/{}/task", running.id())).unwrap().count(), 2);
    let _silent = connect();
    assert_eq!(running.finish().succeeded().stderr, "");
}

#[test]
fn each_rank_listens_on_the_base_port_plus_its_rank() {
    let (mpirun, port) = (or_skip!(tool("mpirun")), Port::free());
    let taps = or_skip!((0..8).map(|rank| Tap::on(port.number + rank)).collect::<Option<Vec<_>>>());
    let job = port.serve(program("returns")).env("ANYPROF_TRACY_WAIT", "100s");
    let job = job.env("OMPI_ALLOW_RUN_AS_ROOT", "1").env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    let job = job.env("OMPI_MCA_rmaps_base_oversubscribe", "1");
    job.under(mpirun, &["-n", "8"]).run().succeeded();
    for tap in taps {
        assert_eq!(tap.finish().count("outer/work"), 1000);
    }
}

/// In a network namespace of its own, where 127.0.0.2 stands for an outside address.
#[test]
fn other_addresses_reach_the_program_only_on_request() {
    let (viewer, unshare) = (or_skip!(tool("tracy")), or_skip!(tool("network-namespace")));
    let viewer_output = |program: Program, afterwards: &str| {
        let viewer = format!("stdbuf -o0 '{}' -a 127.0.0.2 -o capture.tracy", viewer.display());
        let script = format!("ip link set lo up; {viewer} & \"$0\" \"$@\"; {afterwards}");
        let program =
            program.env("ANYPROF", "tracy").under(&unshare, &["-rn", "sh", "-c", &script]);
        program.run().succeeded().stdout
    };
    let by_default = program("returns").env("ANYPROF_TRACY_WAIT", "2s");
    assert_eq!(viewer_output(by_default, "kill -9 $!"), "Connecting to 127.0.0.2:8086...");
    let asked = program("returns").env("ANYPROF_TRACY_LISTEN", " 0.0.0.0 ");
    assert!(
        viewer_output(asked.env("ANYPROF_TRACY_WAIT", "100s"), "wait").contains("Zones: 1,001")
    );
}

#[test]
fn silent_callers_hold_up_neither_a_viewer_nor_exit() {
    let port = Port::free();
    let running = paused(port.serve(program("flushes")));
    let connect = |_| TcpStream::connect(("127.0.0.1", port.number)).unwrap();
    let silent: Vec<_> = (0..12).map(connect).collect();
    let viewer = or_skip!(Viewer::waiting_on(port.number));
    viewer.wait_until_connected();
    // Had they been heard in turn, each would have been hung up on by now.
    let last = silent.last().unwrap();
    last.set_nonblocking(true).unwrap();
    assert_eq!(last.peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    let _more: Vec<_> = (0..12).map(connect).collect();
    assert_eq!(running.finish().succeeded().stderr, "");
    assert_eq!(viewer.finish(), 0);
}
