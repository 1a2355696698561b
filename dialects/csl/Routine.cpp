#include "dialects/csl/Routine.h"

#include "dialects/csl/library/Exchanges.h"
#include "dialects/csl/library/Numbers.h"
#include "dialects/csl/library/PairRoutines.h"
#include "dialects/csl/library/Rounds.h"
#include "dialects/csl/library/Stops.h"
#include "dialects/csl/library/Transfers.h"

#include "mlir/IR/Matchers.h"

#include <set>

using namespace mlir;
using namespace csl;

ArrayRef<const Routine *> csl::allRoutines() {
  static const SmallVector<const Routine *> all = [] {
    SmallVector<const Routine *> routines;
    llvm::append_range(routines, library::kExchanges);
    llvm::append_range(routines, library::kRounds);
    llvm::append_range(routines, library::kTransfers);
    llvm::append_range(routines, library::kNumbers);
    llvm::append_range(routines, library::kStops);
    llvm::append_range(routines, library::pairs::kAll);
    return routines;
  }();
  return all;
}

const Routine *csl::findRoutine(StringRef name) {
  for (const Routine *routine : allRoutines())
    if (routine->name == name)
      return routine;
  return nullptr;
}

StringRef csl::spellingOf(ValueKind kind) {
  using enum ValueKind;
  switch (kind) {
  case Heading:
    return "heading";
  case U16:
    return "u16";
  case Bool:
    return "bool";
  case I16:
    return "i16";
  case I32:
    return "i32";
  case F64:
    return "u64";
  case Pair:
    return "i64";
  case F16:
    return "f16";
  case F32:
    return "f32";
  case I16Vector:
  case F32Vector:
    return "mem1d_dsd";
  case Elements:
    return "anytype";
  case I16Table:
    return "[*]i16";
  case F32Table:
    return "[*]f32";
  case Callback:
    return "*const fn(i16) void";
  case Continuation:
    return "*const fn() void";
  }
  llvm_unreachable("every kind has a spelling");
}

Type csl::scalarTypeOf(ValueKind kind, MLIRContext *context) {
  using enum ValueKind;
  Builder builder(context);
  switch (kind) {
  case Heading:
  case U16:
    return builder.getIndexType();
  case Bool:
    return builder.getI1Type();
  case I16:
    return builder.getI16Type();
  case I32:
    return builder.getI32Type();
  case F64:
    return builder.getF64Type();
  case Pair:
    return builder.getI64Type();
  case F16:
    return builder.getF16Type();
  case F32:
    return builder.getF32Type();
  default:
    return nullptr;
  }
}

unsigned Routine::positionOf(StringRef parameter) const {
  const Parameter *found = llvm::find_if(
      parameters, [&](const Parameter &own) { return own.name == parameter; });
  assert(found != parameters.end() && "the routine has no such parameter");
  return found - parameters.begin();
}

void Routine::measure(Meter &meter) const {
  meter.spend(Meter::Instruction, cycles);
  if (cost)
    cost(meter);
}

Services csl::servicesOf(Operation *root) {
  Services services;
  root->walk([&](CallOp call) {
    const Routine &routine = call.getRoutine();
    services |= routine.services;
    for (auto [parameter, argument] :
         llvm::zip(routine.parameters, call.getArguments()))
      if (parameter.needs && !matchPattern(argument, m_Zero()))
        services.set(*parameter.needs);
  });
  return services;
}

int64_t csl::libraryBytesOf(Operation *root) {
  int64_t bytes = 0;
  std::set<std::pair<StringRef, SmallVector<int64_t>>> copies;
  root->walk([&](CallOp call) {
    const Routine &routine = call.getRoutine();
    SmallVector<int64_t> fixed;
    for (auto [parameter, argument] :
         llvm::zip(routine.parameters, call.getArguments()))
      if (APInt value;
          parameter.isComptime && matchPattern(argument, m_ConstantInt(&value)))
        fixed.push_back(value.getSExtValue());
    if (copies.emplace(routine.name, fixed).second)
      bytes += routine.codeBytes;
  });
  return bytes;
}
