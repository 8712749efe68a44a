//! What the compiler is given. `tests/conformance/` has real compilers take it.

use anywarp_compile::Files;
use anywarp_core::BackendKind;
use rstest::rstest;

use super::*;
use crate::store::library::Headers;

/// The rewritten source, and the names of the headers, of a request that has headers of its own.
fn given(source: &str) -> (String, Vec<String>) {
    let own = ["a.h", "b.h", "sub/a.h", "v1.h"].map(|name| (name.to_owned(), String::new()));
    let request = Request { headers: own.into(), ..request(source) };
    let defines = ["GIVEN=<b.h>".into(), "ONE".into()];
    let files = Files::new(&request, &defines, BackendKind::Cuda, &Headers::default()).unwrap();
    (files.source.into_owned(), files.headers.into_keys().collect())
}

#[rstest]
#[case("\u{feff}  #  include<a.h> // \"b.h\"\r\n#if 1", "a.h")]
#[case("/* a\n b */ # /**/ include /**/ \"a.h\"", "a.h")]
#[case("%:inc\\\nlude \"a\\\n.h\"", "a.h")]
#[case("#include \".//sub/../sub\\a.h\"", "sub/a.h")]
#[case("#define H \"a.h\"\n#include H", "a.h")]
#[case("#include GIVEN", "b.h")]
#[case("#define S(x) #x\n#define T S\n#include T( sub/a.h )", "sub/a.h")]
#[case("#define S(x) #x\n#define C(a, b, c) S(a ## b ## c.h)\n#include C(v,,1)", "v1.h")]
#[case(
    "#define S(...) #__VA_ARGS__\n#define V(n) S(v##n.h)\n#define W(n) V(n)\n#include W(ONE)",
    "v1.h vONE.h"
)]
#[case("#if X\n#define H <a.h>\n#else\n#define H \"./b.h\"\n#endif\n#include H", "./b.h a.h b.h")]
#[case("// #include \"a.h\"\n/*\n#include \"a.h\"\n*/ R\"(\n#include \"a.h\"\n)\"", "")]
fn each_spelling_reaches_its_header(#[case] source: &str, #[case] headers: &str) {
    assert_eq!(given(source).1.join(" "), headers);
}

#[rstest]
#[case("#include \"/tmp/a.h\"")]
#[case("#include <../a.h>")]
#[case("#include \"C:\\a.h\"")]
#[case("#include <vector>")]
#[case("#include_next <a.h>")]
#[case("#embed \"a.h\"")]
#[case("#include __FILE__")]
#[case("#define H H\n#include H")]
#[case("#define S(x) #x\n#define T(x) S(x)\n#define D /tmp\n#include T(D/a.h)")]
#[case("#define H \"a.h\"\n#undef H\n#define H \"/tmp/a.h\"\n#include H")]
fn what_could_reach_the_disk_becomes_an_error(#[case] source: &str) {
    let (rewritten, _) = given(source);
    assert!(rewritten.lines().last().unwrap().starts_with("#error"), "{rewritten}");
}

#[test]
fn tests_for_a_header_are_answered_and_lines_keep_their_numbers() {
    let (source, _) =
        given("#if __has_include(<new>) || __has_include(\"./a.h\")\n#include \\\n\"./a.h\"\n");
    assert_eq!(source, "#if 0 || 1\n\\\n#include <a.h>\n");
}

#[test]
fn an_own_header_does_not_hide_one_that_the_library_needs() {
    let headers = vec![("types.h".into(), "mine".into())];
    let request = Request { headers, ..request("#include \"types.h\"\n#include \"base.h\"") };
    let files = Files::new(&request, &[], BackendKind::Cuda, &Headers::default()).unwrap();
    assert!(files.source.starts_with("#include <own/types.h>\n"), "{}", files.source);
    assert_eq!(files.headers["own/types.h"], "mine");
    assert!(files.headers["types.h"].contains("namespace anywarp"));
}

#[test]
fn a_program_gets_only_the_parts_of_the_dialect_that_it_mentions() {
    let parts = |text: &str| {
        let request = request(&format!("{}{text}", Request::PROGRAM_START));
        let files = Files::new(&request, &[], BackendKind::Sim32, &Headers::default()).unwrap();
        anywarp_compile::includes(&files.source).skip(1).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(parts("float y0 = expf(norm); // __dp4a"), "");
    assert_eq!(parts("typedef size_t ulong; __global__ void norm(ulong n);"), "");
    assert_eq!(parts("struct V { void operator+=(const V&); };"), "");
    assert_eq!(parts("typedef unsigned long uint64_t; uint64_t x;"), "");
    assert_eq!(
        parts("uint64_t x = y0(__vadd4);"),
        "dialect/integers.h dialect/special.h dialect/simd.h"
    );
}

#[test]
fn macros_that_explode_are_given_up_on() {
    let wide: String = (0..60).map(|i| format!("#define M{i} M{0} M{0}\n", i + 1)).collect();
    let deep = format!("#define F(x) x\n#define M0 {}{}\n", "F(".repeat(5000), ")".repeat(5000));
    for macros in [wide, deep] {
        assert!(given(&format!("{macros}#include M0")).0.contains("cannot tell"));
    }
}

#[test]
fn a_header_that_a_recording_names_outside_the_compilers_folder_never_gets_there() {
    for name in ["../a.h", "/a.h"] {
        let source = format!("#include \"{name}\"");
        let request = Request { headers: vec![(name.into(), "".into())], ..request(&source) };
        let files = Files::new(&request, &[], BackendKind::Hip, &Headers::default()).unwrap();
        assert!(files.headers.is_empty() && files.source.starts_with("#error"), "{name}");
    }
}
