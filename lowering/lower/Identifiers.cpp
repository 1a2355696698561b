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

std::string stencil::asciiOf(StringRef text) {
  SmallVector<UTF16> letters;
  // Text in another encoding is taken byte by byte.
  if (!convertUTF8ToUTF16String(text, letters))
    letters.assign(text.bytes_begin(), text.bytes_end());
  std::string ascii;
  for (UTF16 letter : letters) {
    std::string greek = greekNameOf(letter);
    ascii += letter == '\t' ? " "
             : letter < 128 && isPrint(char(letter))
                 ? std::string(1, char(letter))
             : greek.empty() ? "?"
                             : greek;
  }
  return ascii;
}

std::string stencil::identifierOf(StringRef name) {
  constexpr size_t kLongest = 40;
  std::string identifier;
  for (char letter : asciiOf(name).substr(0, kLongest))
    if (isAlpha(letter) || (isDigit(letter) && !identifier.empty()))
      identifier += letter;
    else if (!identifier.empty() && identifier.back() != '_')
      identifier += '_';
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
