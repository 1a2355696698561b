#include "lowering/lower/Identifiers.h"

#include "dialects/csl/Csl.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;
using namespace stencil;

/// Empty for any other letter.
static std::string greekNameOf(UTF16 letter) {
  constexpr StringLiteral kLetters[] = {
      "alpha",   "beta", "gamma", "delta",  "epsilon", "zeta", "eta",
      "theta",   "iota", "kappa", "lambda", "mu",      "nu",   "xi",
      "omicron", "pi",   "rho",   "sigma",  "sigma",   "tau",  "upsilon",
      "phi",     "chi",  "psi",   "omega"};
  if (letter >= u'α' && letter <= u'ω')
    return kLetters[letter - u'α'].str();
  if (letter < u'Α' || letter > u'Ω')
    return "";
  std::string name = kLetters[letter - u'Α'].str();
  name[0] = toUpper(name[0]);
  return name;
}

std::string stencil::identifierOf(StringRef name) {
  constexpr size_t kLongest = 40;
  SmallVector<UTF16> letters;
  convertUTF8ToUTF16String(name, letters);
  std::string identifier;
  auto separate = [&] {
    if (!identifier.empty() && identifier.back() != '_')
      identifier += '_';
  };
  for (UTF16 letter : ArrayRef(letters).take_front(kLongest)) {
    char ascii = letter < 128 ? char(letter) : '?';
    if (isAlpha(ascii) || (isDigit(ascii) && !identifier.empty())) {
      identifier += ascii;
      continue;
    }
    separate();
    identifier += greekNameOf(letter);
    separate();
  }
  return identifier.empty() ? "v" : StringRef(identifier).rtrim('_').str();
}

std::string VisibleNames::claim(StringRef name, StringRef suffix) {
  std::string stem = identifierOf(name), identifier;
  unsigned &count = tried[stem];
  unsigned before = count;
  do {
    identifier = ++count == 1 ? stem : stem + "_" + std::to_string(count);
    if (!csl::isFreeName(identifier))
      identifier += '_';
  } while (taken.contains(identifier) ||
           taken.contains(identifier + suffix.str()));
  for (const std::string &claimed : {identifier, identifier + suffix.str()})
    if (taken.insert(claimed).second)
      claims.push_back({stem, claimed, before});
  return identifier;
}

VisibleNames::Block::~Block() {
  for (; names.claims.size() > depth; names.claims.pop_back()) {
    const Claim &claim = names.claims.back();
    names.taken.erase(claim.identifier);
    names.tried[claim.stem] = claim.triedBefore;
  }
}
