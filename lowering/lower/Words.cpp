#include "lowering/lower/Words.h"

#include "lowering/lower/Memory.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace stencil;

int64_t stencil::wordsOf(TypeRange types) {
  return std::ssize(types) + llvm::count_if(types, llvm::IsaPred<Float64Type>);
}

SmallVector<Value, 2> stencil::toWords(LibraryBuilder &builder, Value scalar) {
  Type type = scalar.getType();
  if (isa<FloatType>(type))
    scalar = arith::BitcastOp::create(
        builder, builder.getIntegerType(type.getIntOrFloatBitWidth()), scalar);
  auto lowWordOf = [&](Value bits) {
    return resize(builder, builder.getLoc(), bits, builder.getI32Type());
  };
  if (!type.isF64())
    return {lowWordOf(scalar)};
  Value high = arith::ShRUIOp::create(
      builder, scalar, arith::ConstantIntOp::create(builder, 32, 64));
  return {lowWordOf(scalar), lowWordOf(high)};
}

Value stencil::loadScalar(LibraryBuilder &builder, Value words, int64_t first,
                          Type type) {
  Value value = memref::LoadOp::create(builder, words, builder.index(first));
  if (type.isF64()) {
    Type wide = builder.getI64Type();
    Value high = arith::ExtUIOp::create(
        builder, wide,
        memref::LoadOp::create(builder, words, builder.index(first + 1)));
    high = arith::ShLIOp::create(builder, high,
                                 arith::ConstantIntOp::create(builder, 32, 64));
    value = arith::OrIOp::create(builder, high,
                                 arith::ExtUIOp::create(builder, wide, value));
  }
  if (!isa<FloatType>(type))
    return resize(builder, builder.getLoc(), value, type);
  return arith::BitcastOp::create(
      builder, type,
      resize(builder, builder.getLoc(), value,
             builder.getIntegerType(type.getIntOrFloatBitWidth())));
}

memref::GlobalOp stencil::addExportedArray(Operation *function, StringRef name,
                                           int64_t count, unsigned bits) {
  OpBuilder builder(function);
  memref::GlobalOp array = addGlobal(
      function, name, MemRefType::get({count}, builder.getIntegerType(bits)));
  csl::ExportOp::create(builder, function->getLoc(), array.getSymName(), name);
  return array;
}

DictionaryAttr
stencil::objectOf(MLIRContext *context,
                  ArrayRef<std::pair<StringRef, Attribute>> members) {
  NamedAttrList list;
  for (auto [key, value] : members)
    list.set(key, value ? value : UnitAttr::get(context));
  return list.getDictionary(context);
}

DictionaryAttr stencil::describeScalar(Type type, NamedAttrList members) {
  Builder builder(type.getContext());
  if (wordsOf(type) > 1)
    members.set("words", builder.getI64IntegerAttr(wordsOf(type)));
  return members.getDictionary(builder.getContext());
}

std::string stencil::positionOf(Location loc) {
  auto file = loc->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "";
  return llvm::formatv("{0}:{1}:{2}",
                       llvm::sys::path::filename(file.getFilename()),
                       file.getLine(), file.getColumn());
}
