use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{TYPE_TABLE, claims};

fn headers() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    let metadata = cargo.args(["metadata", "--format-version=1"]).output().unwrap().stdout;
    let metadata: serde_json::Value = serde_json::from_slice(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let package = packages.iter().find(|package| package["name"] == "nvtx-sys").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("c/include/nvtx3")
}

#[test]
fn declarations_match_the_headers_that_nvtx_sys_ships() {
    let mut expected: Vec<_> =
        claims().into_iter().map(|(c, value)| (c.to_owned(), value)).collect();
    for (index, layout) in TYPE_TABLE.iter().enumerate() {
        let entry = format!("NVTX_EXT_PAYLOAD_VERSIONED_ID(nvtxExtPayloadTypeInfo)[{index}]");
        expected.push((format!("{entry}.size"), layout.size.into()));
        expected.push((format!("{entry}.align"), layout.align.into()));
    }
    let mut source = String::from("#include <stddef.h>\n#include <stdio.h>\n");
    for header in ["Payload", "Counters", "SemanticsTime", "SemanticsCounters"] {
        writeln!(source, "#include <nvToolsExt{header}.h>").unwrap();
    }
    source.push_str("int main(void) {\n");
    for (expression, _) in &expected {
        writeln!(source, "printf(\"%llu\\n\", (unsigned long long)({expression}));").unwrap();
    }
    source.push('}');

    let program = std::env::current_exe().unwrap().with_file_name("nvtx-abi-probe");
    let mut compiler = Command::new("cc");
    compiler.args(["-std=gnu11", "-xc", "-", "-ldl", "-I"]).arg(headers()).arg("-o").arg(&program);
    let mut compiler = compiler.stdin(Stdio::piped()).spawn().unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());

    let output = String::from_utf8(Command::new(program).output().unwrap().stdout).unwrap();
    let values = output.lines().map(|line| line.parse::<u64>().unwrap());
    let actual: Vec<_> = expected.iter().map(|(c, _)| c.clone()).zip(values).collect();
    assert_eq!(actual, expected);
}
