//! Writes seeded random functions. `#[anywarp::function]` keeps each as plain Rust, which is the
//! oracle, and makes it a device function too.
//!
//! Every form is dealt once with every type that has it, and so is every cast. Operands are inputs,
//! literals or further forms. `ANYWARP_SEED` changes the deal, and `ANYWARP_TEST_SIZE=large`
//! deals four times.

mod forms;

use std::{env, fmt::Write, fs, io, path::Path};

use fastrand::Rng;
use forms::*;

const TYPES: [&str; 16] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64", "f16", "bf16",
];
const RESULTS_PER_CASE: usize = 3;

fn is_float(ty: &str) -> bool {
    ty.contains('f')
}

fn is_half(ty: &str) -> bool {
    ty.ends_with("f16")
}

fn unsigned(ty: &str) -> String {
    format!("u{}", ty.trim_start_matches(['u', 'i', 'b', 'f']))
}

fn forms_of(ty: &str) -> Vec<Form> {
    let kind: &[&[Form]] = match ty {
        _ if is_half(ty) => &[FLOATS],
        _ if is_float(ty) => &[FLOATS, NATIVE_FLOATS],
        _ if ty.starts_with('u') => &[INTEGERS, UNSIGNED],
        _ => &[INTEGERS, SIGNED],
    };
    [EVERY_NUMBER, &kind.concat()].concat()
}

fn cast(value: &str, from: &str, to: &str) -> String {
    match (is_half(from), is_half(to)) {
        (true, _) => cast(&format!("{value}.to_f32()"), "f32", to),
        (_, true) => format!("{to}::from_f32({value} as f32)"),
        _ => format!("({value} as {to})"),
    }
}

/// The bits of a result, with one pattern for every NaN.
fn bits(value: &str, ty: &str) -> String {
    if is_float(ty) { format!("bits_of_{ty}({value})") } else { format!("({value} as u128)") }
}

/// Writes expressions over the inputs `a` and `b`, of type `ty`, and `n`, a `u32`.
struct Writer<'a> {
    rng: &'a mut Rng,
    ty: &'static str,
}

impl Writer<'_> {
    /// Fills in a form. Its first operands are the inputs in turn, so that their edges meet in it.
    fn form(&mut self, text: &str, is_outermost: bool) -> String {
        let text = text.replace("$T", "$t").replace('T', self.ty).replace('U', &unsigned(self.ty));
        let mut inputs = if is_outermost { vec!["b", "a"] } else { Vec::new() };
        let mut pieces = text.split('$');
        let mut filled = format!("({}", pieces.next().unwrap_or_default());
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(piece.len());
            let (kind, rest) = piece.split_at(end);
            let input = if kind == "t" { inputs.pop().map(str::to_owned) } else { None };
            filled += &input.unwrap_or_else(|| self.operand(kind, is_outermost));
            filled += rest;
        }
        filled + ")"
    }

    fn operand(&mut self, kind: &str, may_nest: bool) -> String {
        let result = if kind == "t" { "T" } else { kind };
        let nested = forms_of(self.ty).into_iter().filter(|form| form.0 == result);
        match (kind, self.rng.u8(..8)) {
            (_, 0) if may_nest => {
                let (_, text) = self.rng.choice(nested.collect::<Vec<_>>()).expect("a form");
                self.form(text, false)
            }
            ("u32", _) => "n".to_owned(),
            ("bool", _) => "(a < b)".to_owned(),
            (_, 1) => format!("{}::{}", self.ty, ["MIN", "MAX"][self.rng.usize(..2)]),
            (_, 2) => cast(&format!("({}i64)", self.rng.i64(-300..300)), "i64", self.ty),
            (_, 3..6) => "a".to_owned(),
            _ => "b".to_owned(),
        }
    }

    /// Every form and every cast of the type, as expressions for bits, in a random order.
    fn deal(&mut self) -> Vec<String> {
        let mut results = Vec::new();
        for (result, text) in forms_of(self.ty) {
            let result = if result == "T" { self.ty } else { result };
            results.push(bits(&self.form(text, true), result));
        }
        results.extend(TYPES.map(|to| bits(&cast("a", self.ty, to), to)));
        self.rng.shuffle(&mut results);
        results.resize(results.len().next_multiple_of(RESULTS_PER_CASE), "0".to_owned());
        results
    }
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn main() -> io::Result<()> {
    let seed = setting("ANYWARP_SEED").and_then(|seed| seed.parse().ok()).unwrap_or(1);
    let deals =
        if setting("ANYWARP_TEST_SIZE").is_some_and(|size| size == "large") { 4 } else { 1 };
    let mut rng = Rng::with_seed(seed);
    let mut text = format!("pub const SEED: u64 = {seed};\n");
    let _ = writeln!(text, "pub type Results = [u128; {RESULTS_PER_CASE}];");
    for ty in TYPES {
        for deal in 0..deals {
            let results = Writer { rng: &mut rng, ty }.deal();
            write_test(&mut text, &format!("{ty}_{deal}"), ty, &results);
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("cases.rs"), text)
}

/// One closure chooses among all the cases of a test, because a kernel is slow to compile.
fn write_test(text: &mut String, test: &str, ty: &str, results: &[String]) {
    let (mut arms, mut cases) = (String::new(), String::new());
    for (arm, results) in results.chunks(RESULTS_PER_CASE).enumerate() {
        let (name, body) = (format!("{test}_{arm}"), results.join(",\n"));
        let _ = writeln!(text, "#[anywarp::function]");
        let _ = writeln!(text, "fn {name}(a: {ty}, b: {ty}, n: u32) -> Results {{ [{body}] }}");
        let _ = write!(arms, "{arm} => {name}(a, b, n), ");
        let _ = write!(cases, "Case {{ plain: {name}, texts: &{results:?} }}, ");
    }
    let _ = writeln!(
        text,
        "#[test]\nfn {test}() {{ compare(&[{cases}], op!(|(case, a, b, n): Input<{ty}>| \
         match case {{ {arms} _ => [0; {RESULTS_PER_CASE}] }})) }}"
    );
}
