//! Tells names apart as rustc does: by their spelling, and by the `macro_rules!` that wrote them.

use std::collections::{BTreeMap, HashMap};

use proc_macro2::Ident;
use syn::{
    ExprClosure, ExprPath, Lifetime, PatIdent,
    ext::IdentExt,
    visit::{self, Visit},
};

use crate::ask::{Expansion, Stop};

/// Equal for two identifiers if a variable or a label that one declares is visible to the other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(usize);

/// The [`Name`] of each variable and label in one closure. Identifiers of one spelling compare equal
/// whatever their hygiene, so they are looked up by their address in the syntax tree.
pub struct Names(HashMap<*const Ident, Name>);

impl Names {
    /// Each round gives a new name to the first identifier of each spelling that has none, and to
    /// those with its hygiene. One round is enough unless a macro has reused a spelling.
    pub(super) fn resolve(closure: &ExprClosure, expansion: &mut Expansion) -> Result<Self, Stop> {
        let mut spellings = Spellings::default();
        spellings.visit_expr_closure(closure);
        let mut unnamed: Vec<Vec<&Ident>> = spellings.0.into_values().collect();
        let mut names = HashMap::new();
        while !unnamed.is_empty() {
            let spans: Vec<_> = (unnamed.iter().filter(|alike| alike.len() > 1))
                .map(|alike| (alike[0].span(), alike[1..].iter().map(|it| it.span()).collect()))
                .collect();
            let same =
                if spans.is_empty() { Vec::new() } else { expansion.same_hygiene(&spans)? };
            let mut same = same.into_iter();
            for alike in &mut unnamed {
                let (name, first) = (Name(names.len()), alike.remove(0));
                let visible = alike.extract_if(.., |_| same.next() == Some(true));
                names.extend(visible.chain([first]).map(|ident| (&raw const *ident, name)));
            }
            unnamed.retain(|alike| !alike.is_empty());
        }
        Ok(Self(names))
    }

    /// `ident` is in the closure itself, and not a copy.
    pub fn of(&self, ident: &Ident) -> Name {
        self.0[&&raw const *ident]
    }
}

/// Whatever can be a variable or a label, by spelling.
#[derive(Default)]
struct Spellings<'a>(BTreeMap<String, Vec<&'a Ident>>);

impl<'a> Spellings<'a> {
    fn add(&mut self, ident: &'a Ident) {
        self.0.entry(ident.unraw().to_string()).or_default().push(ident);
    }
}

impl<'a> Visit<'a> for Spellings<'a> {
    fn visit_pat_ident(&mut self, pattern: &'a PatIdent) {
        self.add(&pattern.ident);
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr_path(&mut self, expr: &'a ExprPath) {
        if let Some(ident) = expr.path.get_ident() {
            self.add(ident);
        }
    }

    fn visit_lifetime(&mut self, label: &'a Lifetime) {
        self.add(&label.ident);
    }
}
