//! Makes `extern __shared__ T name[];` mean on the host what it means on a GPU.
//!
//! No macro can, because the declaration needs something after its name, so the text is rewritten.
//! In a function the array becomes a reference to the block's dynamic shared memory. Outside one, an
//! assembler label ties it to an array that `machine.h` defines; GCC ignores labels in templates.

use std::{borrow::Cow, ops::Range};

use anywarp_core::tokens::tokens;

/// The assembler label of the array that `machine.h` defines.
pub(super) const LABEL: &str = " __asm__(\"anywarp_extern_shared\")";

/// `text` with every such declaration rewritten, and its lines where they were.
pub(super) fn rewrite(text: &str) -> Cow<'_, str> {
    if !text.contains("__shared__") {
        return text.into();
    }
    let mut edits = Vec::new();
    // For each open brace, whether it is a namespace's or an `extern "C"`'s.
    let mut scopes = Vec::new();
    let mut statement: Vec<Range<usize>> = Vec::new();
    for token in tokens(text).map(|token| token.range) {
        let words = || statement.iter().map(|word| &text[word.clone()]);
        match &text[token.clone()] {
            "{" => scopes.push(
                words().any(|word| word == "namespace") || words().next_back() == Some("\"C\""),
            ),
            "}" => drop(scopes.pop()),
            ";" => {
                let define = statement.iter().rfind(|&word| &text[word.clone()] == "define");
                let in_macro = define.is_some_and(|define| {
                    !text[define.start..token.start].replace("\\\n", "").contains('\n')
                });
                let global = !in_macro && scopes.iter().all(|&is_namespace| is_namespace);
                edits.extend(edit(text, &statement, global).into_iter().flatten());
            }
            _ => {
                statement.push(token);
                continue;
            }
        }
        statement.clear();
    }
    edits.sort_by_key(|(range, _)| usize::MAX - range.start);
    let mut text = text.to_owned();
    for (range, with) in edits {
        text.replace_range(range, &with);
    }
    text.into()
}

/// The replacements for a statement, if it declares an `extern __shared__` array.
fn edit(
    text: &str,
    statement: &[Range<usize>],
    global: bool,
) -> Option<Vec<(Range<usize>, String)>> {
    let word = |i: usize| &text[statement[i].clone()];
    let last = |wanted: &str| (0..statement.len()).rfind(|&i| word(i) == wanted);
    let (external, shared) = (last("extern")?, last("__shared__")?);
    let open = (shared + 2..statement.len() - 1).find(|&i| word(i) == "[" && word(i + 1) == "]")?;
    let end = statement[last("]")?].end;
    let replace = |i: usize, with: &str| (statement[i].clone(), with.to_owned());
    Some(if global {
        vec![replace(shared, "__thread"), (end..end, LABEL.into())]
    } else {
        vec![
            replace(external, ""),
            replace(shared, ""),
            replace(open - 1, &format!("(&{})", word(open - 1))),
            (end..end, " = ::anywarp::sim::DynamicShared()".into()),
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::{LABEL, rewrite};

    const BOUND: &str = " = ::anywarp::sim::DynamicShared()";

    #[test]
    fn an_array_in_a_function_or_macro_becomes_a_reference() {
        for (before, after) in [
            ("void f() { // }\n char c = '}';", "}"),
            ("extern \"C\" void f() {", "}"),
            ("#define STAGE \\\n", ""),
            ("#ifndef STAGE\n#define STAGE ", ""),
        ] {
            let text = format!("{before}extern __shared__ T s[][4];{after}");
            assert_eq!(rewrite(&text), format!("{before}  T (&s)[][4]{BOUND};{after}"));
        }
    }

    #[test]
    fn an_array_outside_functions_gets_a_label() {
        for before in ["", "#define N 1\n", "void f() {} namespace a {", "extern \"C\" {"] {
            let text = format!("{before}extern __shared__ T s[];");
            assert_eq!(rewrite(&text), format!("{before}extern __thread T s[]{LABEL};"));
        }
    }

    #[test]
    fn other_text_stays() {
        for text in [
            "void f() { __shared__ int s[4]; }",
            "// extern __shared__ int s[];\n/* extern __shared__ int s[]; */",
            "auto é = \"\\\" extern __shared__ int s[];\";",
            "extern __shared__; __shared__ /*",
        ] {
            assert_eq!(rewrite(text), text);
        }
    }
}
