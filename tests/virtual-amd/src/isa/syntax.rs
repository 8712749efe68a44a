//! An instruction's text, as `MNEMONIC OPERAND, OPERAND MODIFIER MODIFIER:VALUE`.

use std::collections::VecDeque;

use super::operand::Operand;
use crate::Fault;

#[derive(Clone)]
pub struct Instruction<'a> {
    /// The mnemonic, less the suffix that only names an encoding.
    pub name: &'a str,
    /// The low half of the first word: a branch's distance, or a swizzle's pattern.
    pub immediate: u16,
    operands: VecDeque<&'a str>,
    modifiers: Vec<(&'a str, &'a str)>,
}

impl<'a> Instruction<'a> {
    pub fn parse(text: &'a str, encoding: &[u8]) -> Self {
        let mut words = text.split_whitespace();
        let mnemonic = words.next().unwrap_or_default();
        let suffixes = ["_dpp", "_sdwa", "_e32", "_e64"];
        let name = suffixes.iter().fold(mnemonic, |name, suffix| name.trim_end_matches(suffix));
        let mut operands = VecDeque::new();
        for word in words.by_ref() {
            operands.push_back(word.trim_end_matches(','));
            if !word.ends_with(',') {
                break;
            }
        }
        let modifiers = words.map(|word| word.split_once(':').unwrap_or((word, ""))).collect();
        let immediate = encoding.first_chunk().map_or(0, |&bytes| u16::from_le_bytes(bytes));
        Instruction { name, immediate, operands, modifiers }
    }

    pub fn operands_left(&self) -> usize {
        self.operands.len()
    }

    /// Takes the next operand as text.
    pub fn word(&mut self) -> Result<&'a str, Fault> {
        self.operands.pop_front().ok_or_else(|| format!("{} lacks an operand", self.name))
    }

    pub fn operand(&mut self) -> Result<Operand, Fault> {
        Operand::parse(self.word()?)
    }

    /// Makes the destination a source too, at this place among the operands.
    pub fn repeat_destination(&mut self, place: usize) {
        self.operands.insert(place, self.operands[0]);
    }

    /// Takes a modifier and returns its value, which is empty for a flag.
    pub fn modifier(&mut self, name: &str) -> Option<&'a str> {
        let index = self.modifiers.iter().position(|&(key, _)| key == name)?;
        Some(self.modifiers.remove(index).1)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    pub fn number(&mut self, name: &str) -> Result<Option<i64>, Fault> {
        self.modifier(name).map(|text| number(text).ok_or_else(|| bad(name, text))).transpose()
    }

    /// Takes a modifier such as `op_sel:[0,1]`.
    pub fn list(&mut self, name: &str) -> Result<Option<Vec<u8>>, Fault> {
        let items = |text: &str| -> Result<Vec<u8>, Fault> {
            let items = text.trim_matches(['[', ']']).split(',');
            items.map(|item| item.parse().map_err(|_| bad(name, text))).collect()
        };
        self.modifier(name).map(items).transpose()
    }

    /// For instructions whose operands only concern timing or caches.
    pub fn discard_rest(&mut self) {
        self.operands.clear();
        self.modifiers.clear();
    }

    pub fn finish(&self) -> Result<(), Fault> {
        match (self.operands.front(), self.modifiers.first()) {
            (Some(operand), _) => Err(format!("unknown operand {operand}")),
            (_, Some((modifier, _))) => Err(format!("unknown modifier {modifier}")),
            _ => Ok(()),
        }
    }

    pub fn unknown(&self) -> Fault {
        format!("unknown instruction {}", self.name)
    }
}

pub fn bad(modifier: &str, value: &str) -> Fault {
    format!("unknown modifier {modifier}:{value}")
}

pub fn number(text: &str) -> Option<i64> {
    match (text.strip_prefix('-'), text.strip_prefix("0x")) {
        (Some(magnitude), _) => number(magnitude).map(|value| -value),
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok().map(|value| value as i64),
        _ => text.parse().ok(),
    }
}
