// Makes names of the source into identifiers of CSL.
#ifndef STENCIL_LOWERING_LOWER_IDENTIFIERS_H
#define STENCIL_LOWERING_LOWER_IDENTIFIERS_H

#include "llvm/ADT/StringSet.h"

#include <string>
#include <vector>

namespace stencil {

/// On a DSD operation or a call: what to call the DSD at each of its operands.
/// Equal DSDs are merged, although they may stand for different things.
constexpr llvm::StringLiteral kOperandNamesAttr = "csl.operand_names";

/// `text` as one line of ASCII: Greek letters by name, and '?' for the rest.
std::string asciiOf(llvm::StringRef text);
/// An identifier that resembles `name`, but is no keyword once it has a suffix.
std::string identifierOf(llvm::StringRef name);

/// The identifiers that are visible at one place. CSL lets none hide another.
class VisibleNames {
public:
  /// A free identifier like `name`, which is also free with `suffix` added.
  std::string claim(llvm::StringRef name, llvm::StringRef suffix = "");

  /// Frees, when it ends, what has been claimed since it began.
  class Block {
  public:
    explicit Block(VisibleNames &names)
        : names(names), depth(names.claims.size()) {}
    ~Block();

  private:
    VisibleNames &names;
    size_t depth;
  };

private:
  llvm::StringSet<> taken;
  /// How many identifiers of each stem are taken, so that none is tried twice.
  llvm::StringMap<unsigned> tried;
  struct Claim {
    std::string stem, identifier;
    unsigned triedBefore;
  };
  std::vector<Claim> claims;
};

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_IDENTIFIERS_H
