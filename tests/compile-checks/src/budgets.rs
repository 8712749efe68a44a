//! How long each kernel's machine code may be. NVRTC takes about a second for 4000 instructions.

use anywarp_compile::Request;

use crate::{Result, family, image::Image};

pub const TARGET: &str = "sm_90";
const INSTRUCTION_BYTES: u64 = 16;

/// Instructions: about a tenth more than the longest kernel of each family that is checked.
const BUDGETS: &[(u64, &[&str])] = &[
    (9700, &["sort::Split"]),
    (5700, &["ReduceRuns"]),
    (4800, &["merge::SetOperation"]),
    (4500, &["sort::Finish"]),
    (4000, &["top_k::Select", "Compact"]),
    (3100, &["merge::Merge", "Scan"]),
    (2800, &["segments::Reduce", "ScanRuns"]),
    (2500, &["segments::SortShort", "merge::SortTiles"]),
    (2000, &["sort::MoveRows"]),
    (1650, &["Reduce", "CountThroughCache"]),
    (1100, &["sort::StoreParts", "top_k::FindCandidates"]),
    (900, &["CountInShared"]),
    (700, &["Copy"]),
    (600, &["merge::CutMany", "Find"]),
];

/// That of every other family.
const SHORT: u64 = 280;

/// The recipes of the suite's closures that are too long to unroll.
pub fn heavy(recorded: &[Request]) -> impl Iterator<Item = &Request> {
    recorded.iter().filter(|it| it.closures.iter().any(|place| place.contains("heavy_closures.rs")))
}

pub fn check(request: &Request, image: &Image) -> Result<Vec<String>> {
    let (family, length) = (family(request), image.code_bytes()? / INSTRUCTION_BYTES);
    let listed = BUDGETS.iter().find(|(_, families)| families.contains(&&*family));
    let budget = listed.map_or(SHORT, |&(budget, _)| budget);
    let flaw = format!("{family} has {length} instructions, and a budget of {budget}");
    Ok(Vec::from_iter((length > budget).then_some(flaw)))
}
