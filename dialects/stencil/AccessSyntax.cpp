#include "dialects/stencil/AccessSyntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

void stencil::printAccess(OpAsmPrinter &printer, Operation *access,
                          IndexAttr offset, IndexAttr mapping, unsigned rank) {
  SmallVector<std::string> entries;
  for (auto [axis, distance] : llvm::enumerate(offset.getValues())) {
    if (mapping)
      entries.resize(mapping.getValues()[axis], "_");
    entries.push_back(std::to_string(distance));
  }
  entries.resize(std::max<size_t>(entries.size(), rank), "_");
  Value source = access->getOperand(0);
  printer << " " << source << "[" << llvm::join(entries, ", ") << "]";
  printer.printOptionalAttrDictWithKeyword(access->getAttrs(),
                                           {"offset", "offset_mapping"});
  printer << " : " << source.getType();
}

ParseResult stencil::parseAccess(OpAsmParser &parser, OperationState &state,
                                 IndexAttr &offset, IndexAttr &mapping) {
  SmallVector<int64_t> distances, places;
  unsigned entries = 0;
  auto parseEntry = [&]() -> ParseResult {
    ++entries;
    if (succeeded(parser.parseOptionalKeyword("_")))
      return success();
    places.push_back(entries - 1);
    return parser.parseInteger(distances.emplace_back());
  };
  OpAsmParser::UnresolvedOperand source;
  Type type;
  if (parser.parseOperand(source) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     parseEntry) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperand(source, type, state.operands))
    return failure();
  offset = IndexAttr::get(parser.getContext(), distances);
  if (places.size() != entries)
    mapping = IndexAttr::get(parser.getContext(), places);
  return success();
}
