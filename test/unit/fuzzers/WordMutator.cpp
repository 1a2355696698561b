// Changing bytes mostly gives syntax errors. So most mutations put in place of
// a word, or of a line, another one that some input has had.
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/StringSaver.h"

#include <random>

using llvm::StringRef;
using Pieces = std::vector<StringRef>;

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

static Pieces wordsOf(StringRef text) {
  auto isInWord = [](char c) {
    return llvm::isAlnum(c) || StringRef("_@%").contains(c);
  };
  Pieces words;
  while (!(text = text.drop_until(isInWord)).empty())
    text =
        text.drop_front(words.emplace_back(text.take_while(isInWord)).size());
  return words;
}

static Pieces linesOf(StringRef text) {
  auto lines = llvm::split(text, '\n');
  return {lines.begin(), lines.end()};
}

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  static llvm::BumpPtrAllocator allocator;
  static llvm::UniqueStringSaver saver(allocator);
  static llvm::SetVector<StringRef> seenWords, seenLines;
  std::mt19937 random(seed);
  auto pick = [&](const auto &from) { return from[random() % from.size()]; };

  StringRef text(data, size);
  bool byLine = random() % 4 == 0;
  Pieces pieces = byLine ? linesOf(text) : wordsOf(text);
  if (pieces.empty() || random() % 3 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  llvm::SetVector<StringRef> &seen = byLine ? seenLines : seenWords;
  StringRef old = pick(pieces);
  seen.insert(saver.save(old));
  std::string changed(text);
  changed.replace(old.begin() - data, old.size(),
                  random() % 2 ? pick(pieces) : pick(seen));
  return changed.copy(data, maxSize);
}
