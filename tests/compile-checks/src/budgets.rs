//! How long each kernel's machine code may be. NVRTC takes about a second for 4000 instructions.

use anywarp_compile::{Request, includes};

use crate::{Result, family, image::Image};

pub const TARGET: &str = "sm_90";
const INSTRUCTION_BYTES: u64 = 16;

/// Instructions: about a tenth more than the longest kernel of each family that is checked.
const BUDGETS: &[(u64, &[&str])] = &[
    (9700, &["sort::Split"]),
    (5700, &["ReduceRuns", "top_k::SelectInSegments"]),
    (4800, &["merge::SetOperation"]),
    (4500, &["sort::Finish"]),
    (4000, &["top_k::Select", "Compact", "RunLengths"]),
    (3400, &["Scan"]),
    (3100, &["merge::Merge", "ScanRuns", "groups::Condense"]),
    (2800, &["segments::Reduce"]),
    (2500, &["sort::Narrow", "segments::SortShort", "merge::SortTiles", "Transpose"]),
    (2000, &["sort::MoveRows", "groups::CondenseParts"]),
    (1650, &["Reduce", "CountThroughCache", "CopyRanges", "ScanDown"]),
    (1100, &["sort::StoreParts", "top_k::FindCandidates"]),
    (900, &["sort::FindPivots", "CountInShared"]),
    (700, &["Copy"]),
    (
        600,
        &[
            "top_k::FindMinima",
            "merge::CutMany",
            "Rolling",
            "Find",
            "groups::DrawSample",
            "groups::ListAll",
        ],
    ),
    (340, &["merge::CutTwo"]),
];

/// That of every other family.
const SHORT: u64 = 280;

/// `unrolled_cost` in `kernels/iter/concept.h`.
const UNROLLED: u64 = 2600;

/// What a kernel gets more if it has one of the iterators that do much of its work.
const BUSY_ITERATOR: u64 = 500;
const BUSY_HEADERS: [&str; 4] =
    ["iter/bands.h", "iter/lines.h", "iter/copies.h", "device/merge/search.h"];

/// The files whose closures divide, and are still light enough to unroll.
const UNROLLED_FILES: [&str; 2] = ["light_closures.rs", "top_k/chunks.rs"];

fn is_from(request: &Request, file: &str) -> bool {
    request.closures.iter().any(|place| place.contains(file))
}

/// The recipes of the suite's closures that are too long to unroll, or nearly so.
pub fn heavy(recorded: &[Request]) -> impl Iterator<Item = &Request> {
    recorded
        .iter()
        .filter(|it| is_from(it, "heavy_closures.rs") || is_from(it, "light_closures.rs"))
}

pub fn check(request: &Request, image: &Image) -> Result<Vec<String>> {
    let (family, length) = (family(request), image.code_bytes()? / INSTRUCTION_BYTES);
    let listed = BUDGETS.iter().find(|(_, families)| families.contains(&&*family));
    let unrolled =
        if UNROLLED_FILES.iter().any(|file| is_from(request, file)) { UNROLLED } else { 0 };
    let is_busy = includes(&request.source).any(|name| BUSY_HEADERS.contains(&&*name));
    let more = unrolled + if is_busy { BUSY_ITERATOR } else { 0 };
    let budget = listed.map_or(SHORT, |&(budget, _)| budget) + more;
    let flaw = format!("{family} has {length} instructions, and a budget of {budget}");
    Ok(Vec::from_iter((length > budget).then_some(flaw)))
}
