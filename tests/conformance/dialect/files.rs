//! Include folders.

use std::{fs, path::Path};

use anywarp::{ErrorKind, Result, deploy::Recording, kernel::Program, prelude::*};

use crate::support::{assert_fails, each_device, rerun_alone};

fn write(root: &Path, files: &[(&str, &[u8])]) {
    for (name, text) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn program(root: &Path, text: &str) -> Program {
    let source = format!("{text}\n__global__ void k(int* out) {{ *out = VALUE; }}");
    Program::new("k.cu", source)
        .include_folder(root.join("src"))
        .include_folder(root.join("library"))
}

fn value(device: &Device, program: &Program) -> Result<i32> {
    let (kernel, mut out) = (program.compile_kernel(device, "k")?, device.upload(&[0i32])?);
    unsafe { kernel.launch(1, 1).arg(&mut out).run()? };
    out.get(0)
}

#[test]
fn folders_are_searched_as_a_compiler_would_and_an_edit_is_seen() {
    const TEXT: &str = r#"
        #include "types.h"
        #include <vector/all.h>
        #include "../outside.h"
        #include "given.h"
        #include "math.h"
        #include <cuda_fp16.h>
        #include CHOSEN
        #if __has_include(<vector/all.h>)
        #define VALUE OURS + THEIRS + outside + GIVEN + MATH + PICKED + int(__half(0))
        #endif"#;
    each_device(|device| {
        let root = tempfile::tempdir().unwrap();
        write(
            root.path(),
            &[
                (
                    "src/types.h",
                    b"\xef\xbb\xbf// caf\xe9\r\n#define OURS \\\r\n 1\r\n#define CHOSEN <picked.h>",
                ),
                ("src/given.h", b"#error hidden by Program::header"),
                ("src/math.h", b"#define MATH 10000"),
                ("outside.h", b"#pragma once\nconstexpr int outside = 100;"),
                ("library/vector/all.h", b"#include \"../types.h\"\n#include \"../../outside.h\""),
                ("library/types.h", b"#define THEIRS 10"),
                ("library/picked.h", b"#define PICKED 100000"),
                ("library/cuda_fp16.h", b"#error a toolkit's own"),
            ],
        );
        let program = program(root.path(), TEXT).header("given.h", "#define GIVEN 1000");
        assert_eq!(value(device, &program)?, 111_111);
        write(root.path(), &[("library/types.h", b"#define THEIRS 20")]);
        assert_eq!(value(device, &program)?, 111_121);
        Ok(())
    });
}

#[test]
fn a_recording_holds_the_files_that_were_reached_and_not_their_place() {
    if rerun_alone().is_some() {
        return;
    }
    let root = tempfile::tempdir().unwrap();
    write(root.path(), &[("src/used.h", b"#define VALUE 271828"), ("library/idle.h", b"314159")]);
    Recording::start();
    each_device(|device| program(root.path(), "#include <used.h>").compile(device).map(drop));
    let text = String::from_utf8(Recording::so_far().to_bytes()).unwrap();
    assert!(text.contains("header used.h\n|#define VALUE 271828"), "{text}");
    assert!(!text.contains("314159") && !text.contains(root.path().to_str().unwrap()), "{text}");
}

#[test]
fn a_bad_folder_or_file_is_named() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), &[("src/wide.h", b"\xff\xfe#\0"), ("library/a/bad.h", b"\nnonsense x;")]);
    each_device(|device| {
        let include = |name: &str| program(root.path(), &format!("#include <{name}>"));
        assert_fails(
            include("wide.h").compile(device),
            ErrorKind::File,
            "wide.h: it has zero bytes",
        );
        let text = include("a/bad.h").compile(device).unwrap_err().to_string();
        assert!(text.replace("h(2)", "h:2").contains("a/bad.h:2"), "{text}");
        let lost = include("a.h").include_folder(root.path().join("lost"));
        assert_fails(lost.compile(device), ErrorKind::InvalidArgument, "lost of k.cu is no folder");
        Ok(())
    });
}
