// Looks each item up in a sorted haystack, as a step of `Adapt`. All searches take the same first
// steps, which the caches then serve.
#pragma once

#include "block/merge_path.h"
#include "iter/concept.h"

namespace anywarp::merge {

enum class Question { lower_bound, upper_bound, contains };

template <class Haystack, class Less, Question Asked>
struct SearchStep {
  using Item = typename Haystack::Item;
  static constexpr int cost = 60 + cost_of<Haystack>;

  Haystack haystack;
  Less less;
  u64 len;

  AW_DEVICE void open() {
    len = haystack.open();
    less.open();
  }

  template <class Answer>
  AW_DEVICE bool apply(u64, const Item& needle, Answer& answer) const {
    const u64 bound = partition_point(u64(0), len, [&](u64 i) {
      const Item item = read(haystack, i);
      return Asked == Question::upper_bound ? !less(needle, item) : less(item, needle);
    });
    if constexpr (Asked == Question::contains) {
      answer = bound < len && !less(needle, read(haystack, bound));
    } else {
      answer = bound;
    }
    return true;
  }
};

}  // namespace anywarp::merge
