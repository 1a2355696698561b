// The attributes and types of the stencil dialect.
#include "dialects/stencil/Stencil.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stencil;

#include "dialects/stencil/StencilEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/stencil/StencilAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/stencil/StencilTypes.cpp.inc"

void StencilDialect::addAttributesAndTypes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/stencil/StencilAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/stencil/StencilTypes.cpp.inc"
      >();
}

LogicalResult GridAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<int64_t> axes,
                               ArrayRef<int64_t> origin) {
  if (axes.size() != kGridRank || origin.size() != kGridRank)
    return emitError() << "expected an axis and an origin for x and for y";
  if (llvm::min_element(axes)[0] < kReplicated ||
      llvm::min_element(origin)[0] < 0)
    return emitError() << "expected axes from -1 and origins from 0";
  if (axes[0] == axes[1] && axes[0] != kReplicated)
    return emitError() << "one axis cannot lie along both x and y";
  return success();
}

LogicalResult BoundsAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> lower,
                                 ArrayRef<int64_t> upper) {
  if (lower.empty() || lower.size() != upper.size())
    return emitError() << "expected a lower and an upper bound for each axis";
  for (auto [from, to] : llvm::zip(lower, upper)) {
    if (!llvm::isInt<32>(from) || !llvm::isInt<32>(to))
      return emitError() << "expected bounds that fit 32 bits";
    if (to <= from)
      return emitError() << "expected each upper bound above its lower bound";
  }
  return success();
}

SmallVector<int64_t> BoundsAttr::getShape() const {
  return llvm::map_to_vector(llvm::seq(getRank()), [&](unsigned axis) {
    return getUpper()[axis] - getLower()[axis];
  });
}

bool BoundsAttr::contains(BoundsAttr other) const {
  return getRank() == other.getRank() &&
         llvm::all_of(llvm::seq(getRank()), [&](unsigned axis) {
           return getLower()[axis] <= other.getLower()[axis] &&
                  other.getUpper()[axis] <= getUpper()[axis];
         });
}

template <typename BoxType> static Type parseBox(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<int64_t> lower, upper;
  unsigned rank = 0;
  if (parser.parseLess())
    return {};
  for (;; ++rank) {
    if (succeeded(parser.parseOptionalLSquare())) {
      if (parser.parseInteger(lower.emplace_back()) || parser.parseComma() ||
          parser.parseInteger(upper.emplace_back()) || parser.parseRSquare())
        return {};
    } else if (failed(parser.parseOptionalQuestion())) {
      break;
    }
    if (parser.parseXInDimensionList())
      return {};
  }
  if (rank == 0 || (!lower.empty() && lower.size() != rank)) {
    parser.emitError(start, "expected bounds on every axis, or '?' on every "
                            "axis");
    return {};
  }
  Type element;
  if (parser.parseType(element) || parser.parseGreater())
    return {};
  if (lower.empty())
    return BoxType::get(rank, element);
  auto bounds = parser.getChecked<BoundsAttr>(start, parser.getContext(),
                                              ArrayRef(lower), ArrayRef(upper));
  return bounds ? BoxType::get(bounds, element) : Type();
}

static void printBox(AsmPrinter &printer, unsigned rank, BoundsAttr bounds,
                     Type element) {
  printer << "<";
  for (unsigned axis = 0; axis < rank; ++axis) {
    if (bounds)
      printer << "[" << bounds.getLower()[axis] << ","
              << bounds.getUpper()[axis] << "]x";
    else
      printer << "?x";
  }
  printer << element << ">";
}

Type FieldType::parse(AsmParser &parser) { return parseBox<FieldType>(parser); }

void FieldType::print(AsmPrinter &printer) const {
  printBox(printer, getRank(), getBounds(), getElementType());
}

Type TempType::parse(AsmParser &parser) { return parseBox<TempType>(parser); }

void TempType::print(AsmPrinter &printer) const {
  printBox(printer, getRank(), getBounds(), getElementType());
}
