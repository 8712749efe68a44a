//! Estimates how long a body's machine code is. Kernels unroll a light closure, and keep one copy of
//! a heavy one: see `cost_of` in `kernels/base.h`.

/// About how many instructions a call of these takes. Any other takes one, or none.
const COSTS: &[(usize, &str)] = &[
    (8, "sqrt recip exp exp2 get"),
    (25, "checked_div checked_rem is_multiple_of ln log2 log10 ln_1p exp_m1 cbrt hypot"),
    (25, "asin acos atan sinh cosh tanh"),
    (50, "log atan2 asinh acosh atanh pow wrapping_pow powi isqrt sin cos tan sin_cos"),
    (80, "powf"),
    (0, "done assign cast range"),
];

/// A bounds check, a load, and the report of a fault.
const CAPTURED_INDEX: usize = 18;

const DIVISIONS: &str = "div rem div_euclid rem_euclid div_ceil wrapping_div wrapping_rem";

/// A loop whose length is not known is worth no unrolling around it.
const OPEN_LOOP: usize = 200;

/// More makes no difference.
const MOST: usize = 10_000;

/// The cost of `text`, as `op!` writes it, given that of each function that it may call.
pub(super) fn estimate(
    text: &str,
    can_fault: bool,
    function: impl Fn(&str) -> Option<usize>,
) -> usize {
    // The text has no types. But dividing integers by a variable, the long kind, can fault.
    let division = if can_fault { 45 } else { 10 };
    // How many copies there are of the code inside each brace that is open.
    let (mut copies, mut total, mut turns) = (vec![1], 0, None);
    for line in text.lines() {
        let mut here = *copies.last().unwrap_or(&1);
        if let Some((_, bounds)) = line.split_once("rust::range(") {
            turns = bounds.split_once(", ").and_then(|(a, b)| literal(b)?.checked_sub(literal(a)?));
        }
        let mut cost =
            calls(line).map(|(name, rest)| call_cost(name, rest, division, &function)).sum();
        if line.starts_with("for (") {
            match turns.take() {
                Some(turns) => here = turns.saturating_mul(here).min(MOST),
                None => cost = OPEN_LOOP,
            }
        }
        total = MOST.min(total + here * cost);
        for brace in line.matches(['{', '}']) {
            if brace == "{" { copies.push(here) } else { _ = copies.pop() }
        }
    }
    total
}

/// Each name that comes before a parenthesis, and what follows that.
fn calls(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.match_indices('(').filter_map(|(at, _)| {
        let name = line[..at].rsplit([' ', '(', '!', '{']).next()?;
        Some((name.split('<').next()?, &line[at + 1..]))
    })
}

fn call_cost(
    name: &str,
    arguments: &str,
    division: usize,
    function: impl Fn(&str) -> Option<usize>,
) -> usize {
    let Some(name) = name.strip_prefix("rust::") else {
        return name.strip_suffix("::run").and_then(function).unwrap_or(0);
    };
    let second = arguments.split_once(", ").map(|(_, second)| second);
    let lists = |names: &str| names.split(' ').any(|listed| listed == name);
    match name {
        "index" | "item_at" if arguments.starts_with('c') => CAPTURED_INDEX,
        _ if lists(DIVISIONS) => second.and_then(literal).map_or(division, |_| 4),
        _ => COSTS.iter().find(|(_, names)| lists(names)).map_or(1, |&(cost, _)| cost),
    }
}

/// The value of an integer at the start of `text`, which is written as `u64(7ull)` is.
fn literal(text: &str) -> Option<usize> {
    text.split_once('(')?.1.split_once("ull)")?.0.parse().ok()
}
